"""Removing a seat's worktree, but only if git can give back all that is in it.

`git status` cannot tell: it trusts the index and the user's settings, and skips ignored files. So the files themselves
are compared with the commit, and whatever is not understood keeps the worktree.
"""

import filecmp
import hashlib
import os
import re
import stat
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from teamagents.seats import processes
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import gist
from teamrpc.workspace import git
from teamrpc.workspace.checkout import SEAT_MARK, Checkout
from teamrpc.workspace.worktrees import leaving
from teamshell.worktrees import notes, submodules

_AT_ONCE, _SHARE = 32, 100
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
        files = sorted(_files(path))
        # Git is asked last, for a file that has been edited while the others were being compared.
        if names := _uncommitted(path, files) or git.uncommitted(path):
            return git.readable(_not_committed(names))
        _side_by_side(lambda name: os.unlink(f"{path}/{name}"), files)
        if names := list(_files(path)):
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


def _uncommitted(path: str, files: list[str]) -> list[str]:
    """The files that a new checkout of HEAD would lack, or would write differently. The index must equal HEAD."""
    entries = (each.split("\t", 1) for each in git.output(path, "ls-tree", "-rz", "HEAD").split("\0") if each)
    committed = {name: entry for entry, name in entries}
    if new := next((name for name in files if name not in committed), None):
        return [new]
    unlike = _side_by_side(lambda name: not _is_blob(f"{path}/{name}", committed[name]), files)
    if not unlike:
        return []
    # A checkout may convert line ends or run a filter, so git is asked to write these out again.
    with tempfile.TemporaryDirectory(prefix=".check-", dir=os.path.dirname(path)) as fresh:
        git.run(path, "checkout-index", f"--prefix={fresh}/", "-z", "--stdin", input="\0".join(unlike))
        return [name for name in unlike if not _are_alike(f"{path}/{name}", f"{fresh}/{name}")]


def _files(top: str, folder: str = "") -> Iterator[str]:
    for entry in list(os.scandir(f"{top}/{folder}")):
        if entry.is_dir(follow_symlinks=False):
            yield from _files(top, f"{folder}{entry.name}/")
        elif folder or entry.name != ".git":
            yield folder + entry.name


def _side_by_side(work: Callable[[str], bool | None], names: list[str]) -> list[str]:
    """The names for which `work` is true. Reading waits for the disk, and on some filesystems so does deleting."""
    shares = [names[first : first + _SHARE] for first in range(0, len(names), _SHARE)]
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        return [name for found in pool.map(lambda share: [*filter(work, share)], shares) for name in found]


def _git_mode(path: str) -> str | None:
    mode = os.lstat(path).st_mode
    if stat.S_ISREG(mode):
        return "100755" if mode & stat.S_IXUSR else "100644"
    return "120000" if stat.S_ISLNK(mode) else None


def _is_blob(path: str, entry: str) -> bool:
    """Whether the file is, byte for byte, what this entry of `git ls-tree` names."""
    mode, _, id = entry.split()
    if mode != _git_mode(path):
        return False
    digest = hashlib.new("sha1" if len(id) == 40 else "sha256", b"blob %d\0" % os.lstat(path).st_size)
    if os.path.islink(path):
        digest.update(os.fsencode(os.readlink(path)))
    else:
        with open(path, "rb", buffering=0) as file:
            while data := file.read(65536):
                digest.update(data)
    return digest.hexdigest() == id


def _are_alike(ours: str, fresh: str) -> bool:
    if not os.path.isfile(fresh) or os.path.islink(fresh) or _git_mode(ours) != _git_mode(fresh):
        return False
    return filecmp.cmp(ours, fresh, shallow=False)
