"""Taking a seat's worktree off its branch, with its files as they are and its work safe under `refs/team/`.

A switch can be killed at any point, so it goes by one rule. On a branch, a worktree's files are that branch's work.
Detached, they are no card's: they are kept, unless they equal one of the commits in the worktree's note, each of which
is safe elsewhere. A worktree is detached before any of its files change, and put on a branch only when all have.
"""

import os
import tempfile
from contextlib import suppress

from teamrpc.workspace import git
from teamrpc.workspace.checkout import Checkout
from teamrpc.workspace.file_stamp import text_of
from teamrpc.workspace.unfinished import saved, snapshot
from teamrpc.workspace.worktrees.worktree_list import branch_of

NOTE = "team-switch"
"""A file in the worktree's git directory. It lists commits whose files are saved, and so may be overwritten."""


def can_be_detached(checkout: Checkout) -> bool:
    """Whether we may write its HEAD. From another seat's sandbox we may not, and only trying a write shows that."""
    try:
        tempfile.TemporaryFile(dir=checkout.git_dir).close()
    except OSError:
        return False
    return not os.path.exists(f"{checkout.git_dir}/HEAD.lock")


def noted(checkout: Checkout) -> list[str]:
    return text_of(f"{checkout.git_dir}/{NOTE}").split()


def note(checkout: Checkout, *commits: str) -> None:
    with open(f"{checkout.git_dir}/{NOTE}", "a") as file:
        file.write(f"\n{' '.join(commits)}\n")


def settle(checkout: Checkout) -> None:
    """Finish a switch, once the worktree is on a branch, by deleting the note.

    Saved work that the note names is now in the files, so it is marked as given back and is not restored twice.
    """
    if os.path.exists(path := f"{checkout.git_dir}/{NOTE}") and (branch := branch_of(checkout)):
        if (work := saved.saved_work(checkout.git_dir, branch)) and work in noted(checkout):
            saved.mark_given_back(checkout.git_dir, branch, work)
        os.unlink(path)


def look(checkout: Checkout, index: str | None = None) -> snapshot.Snapshot:
    """A snapshot that also has the files which git has been told not to look at."""
    root = checkout.root
    if not os.path.exists(f"{root}/.git"):
        return snapshot.of_index(checkout)
    listed = git.output(root, "ls-files", "-z", "-v", env=snapshot.environment(checkout)).split("\0")
    # `h` is assume-unchanged. `S` is skip-worktree, which is also how a sparse checkout marks its absent files.
    marked = [(line[0], line[2:]) for line in listed if line.startswith(("h", "S", "s"))]
    paths = [path for mark, path in marked if mark == "h" or os.path.lexists(f"{root}/{path}")]
    for commit in set(noted(checkout)):  # A switch that was cut short may have written files that are ignored here.
        added = git.run(
            checkout.git_dir, "diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", "HEAD", commit
        ).stdout
        paths += [path for path in added.split("\0")[:-1] if _is_file_inside(root, path)]
    return snapshot.take(checkout, index, paths)


def _is_file_inside(root: str, path: str) -> bool:
    whole = f"{root}/{path}"
    return os.path.isfile(whole) and os.path.realpath(os.path.dirname(whole)) == os.path.dirname(whole)


def leave(checkout: Checkout, seen: snapshot.Snapshot) -> list[str]:
    """Make what was seen in the worktree safe, and detach it. Returns warnings."""
    folder, warnings = checkout.git_dir, []
    if seen.head and (branch := branch_of(checkout)):
        note(checkout, seen.commit)
        if seen.commit != seen.head:
            warnings = saved.save(folder, branch, seen.commit)
    else:
        if stray := _stray(checkout, seen):
            warnings = [f"work on no branch in {checkout.root} is kept in {saved.keep(folder, stray)}"]
        note(checkout, seen.commit)
    # With the old value given, this fails if the worktree's agent has committed meanwhile.
    git.output(
        folder, "update-ref", "--no-deref", "-m", "team: leave", "HEAD", seen.head or seen.commit, seen.head or ""
    )
    return warnings


def _stray(checkout: Checkout, seen: snapshot.Snapshot) -> str | None:
    """The commit to keep, if the detached worktree has files or commits that nothing else has."""
    folder = checkout.git_dir
    if seen.commit != seen.head:
        asked = "".join(f"{commit}^{{tree}}\n" for commit in (seen.commit, *noted(checkout)))
        tree, *safe = git.output(folder, "cat-file", "--batch-check", input=asked).splitlines()
        if tree not in safe:
            return seen.commit
    lasting = ["refs/heads", "refs/tags", "refs/remotes", "refs/team/kept"]
    is_held = git.output(folder, "for-each-ref", "--count=1", f"--contains={seen.head or seen.commit}", *lasting)
    return None if is_held else seen.head or seen.commit


def give_up(checkout: Checkout, command: str) -> None:
    """Forget the command under way, which could otherwise move the branch under its new holder. No file changes."""
    if command == "bisect":  # It has no --quit.
        for name in ("BISECT_START", "BISECT_LOG"):
            with suppress(FileNotFoundError):
                os.unlink(f"{checkout.git_dir}/{name}")
    else:
        env = {"GIT_DIR": checkout.git_dir, "GIT_WORK_TREE": ".", **snapshot.IDENTITY}  # `git am` wants a name.
        git.output(checkout.git_dir, command, "--quit", env=env)
