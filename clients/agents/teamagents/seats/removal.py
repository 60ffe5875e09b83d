"""Removing a seat's worktree, but only if git can give back all that is in it. Any doubt keeps it."""

import os
import re
from collections.abc import Iterator

from teamagents.seats import files, processes
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import gist
from teamrpc.workspace import git
from teamrpc.workspace.checkout import SEAT_MARK, Checkout
from teamrpc.workspace.worktrees import leaving
from teamshell.worktrees import notes, submodules

_OWN_NOTES = (SEAT_MARK, notes.PORT, notes.SET_UP, notes.COPIED, leaving.NOTE)
# What git keeps for a worktree in which nothing is under way. A rebase, a merge, a lock or a submodule adds to it.
_ORDINARY_STATE = (
    r"HEAD|commondir|gitdir|index|sharedindex\.\w+|logs|refs|reftable"
    r"|ORIG_HEAD|FETCH_HEAD|REBASE_HEAD|AUTO_MERGE|MERGE_RR|COMMIT_EDITMSG"
)


def remove(home: str, path: str) -> str | None:
    """Remove the worktree at `path`, never its branch; or else say why it is kept."""
    if not os.path.exists(f"{path}/.git"):
        return None
    try:
        if why := next(_reasons_to_keep(home, path), None):
            return git.readable(why)
        names = sorted(files.under(path))
        unlike = files.unlike_head(path, names)
        # Git is asked last, for a file that has been edited while the others were being compared.
        if changed := git.uncommitted(path):
            return git.readable(_not_committed(changed))
        if unlike:
            return git.readable(f"it has files that are ignored, or hidden from git status ({gist(', '.join(unlike))})")
        # `git worktree remove` deletes one file at a time, which takes several times as long.
        files.side_by_side(lambda name: os.unlink(f"{path}/{name}"), names)
        if names := list(files.under(path)):
            git.run(path, "checkout-index", "--all")  # It brings back the deleted ones, and overwrites none.
            return git.readable(_not_committed(names))
        git.output(home, "worktree", "remove", "--force", path)
    except Refusal as refusal:
        return gist(refusal.message, 300)
    except OSError as error:
        return f"it could not be checked: {error}"
    return None


def _reasons_to_keep(home: str, path: str) -> Iterator[str]:
    checkout, repository = Checkout.require(path), Checkout.require(home).common_dir
    if os.path.islink(path) or checkout.root != os.path.realpath(path) or checkout.common_dir != repository:
        yield "it is not a worktree that `team up` made"
    if users := processes.working_in(path):
        yield f"it is in use by {processes.listed(users)}"
    if state := sorted(name for name in os.listdir(checkout.git_dir) if not _is_ordinary(checkout.git_dir, name)):
        yield f"git keeps state for it that would be lost ({gist(', '.join(state))})"
    if commit := git.output(path, "rev-list", "--max-count=1", "HEAD", "--not", "--glob=refs/*", "--"):
        yield f"no branch has its commit {commit[:12]}"
    if ref := git.output(path, "for-each-ref", "--count=1", "--format=%(refname)", "refs/worktree", "refs/rewritten"):
        yield f"it has a ref of its own ({ref})"
    if commit := _stray_commit(path):
        yield f"only its own reflog has the commit {commit[:12]}"
    if any(notes.read(checkout.git_dir, name) for name in (notes.SET_UP, notes.COPIED)) or any(submodules.of(path)):
        changed = git.uncommitted(path)
        yield _not_committed(changed) if changed else "it is set up, and the next `team up` reuses it"
    staged = git.output(path, "diff-index", "--cached", "--name-only", "--ignore-submodules=none", "HEAD", "--")
    if names := staged.splitlines():
        yield _not_committed(names)


def _not_committed(names: list[str]) -> str:
    return f"it has files that are not committed ({gist(', '.join(names))})"


def _is_ordinary(git_dir: str, name: str) -> bool:
    if name in _OWN_NOTES or re.fullmatch(_ORDINARY_STATE, name):
        return True
    # A sandbox can close only a path that exists, so these are made empty, by `team up` or by Claude Code.
    path = f"{git_dir}/{name}"
    return not os.listdir(path) if os.path.isdir(path) else name == "config.worktree" and not os.path.getsize(path)


def _stray_commit(path: str) -> str:
    """A commit that HEAD has been on, which no ref or branch's reflog leads to, such as one made while detached."""
    visited = git.output(path, "rev-list", "--walk-reflogs", "HEAD", "--").split()
    logged = git.output(path, "rev-list", "--walk-reflogs", "--branches").split()
    revisions = "".join(f"{each}\n" for each in [*visited, *(f"^{commit}" for commit in logged)])
    return git.output(path, "rev-list", "--max-count=1", "--stdin", "--not", "--glob=refs/*", input=revisions)
