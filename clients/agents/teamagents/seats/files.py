"""Comparing a worktree's files with its commit, byte for byte.

`git status` would not do: it trusts the index and the user's settings, and skips ignored files.
"""

import filecmp
import hashlib
import os
import stat
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from teamrpc.workspace import git

_AT_ONCE, _SHARE = 32, 100


def unlike_head(path: str, files: list[str]) -> list[str]:
    """The files that a new checkout of HEAD would lack, or would write differently. The index must equal HEAD."""
    entries = (each.split("\t", 1) for each in git.output(path, "ls-tree", "-rz", "HEAD").split("\0") if each)
    committed = {name: entry for entry, name in entries}
    if new := next((name for name in files if name not in committed), None):
        return [new]
    unlike = side_by_side(lambda name: not _is_blob(f"{path}/{name}", committed[name]), files)
    if not unlike:
        return []
    # A checkout may convert line ends or run a filter, so git is asked to write these out again.
    with tempfile.TemporaryDirectory(prefix=".check-", dir=os.path.dirname(path)) as fresh:
        git.run(path, "checkout-index", f"--prefix={fresh}/", "-z", "--stdin", input="\0".join(unlike))
        return [name for name in unlike if not _are_alike(f"{path}/{name}", f"{fresh}/{name}")]


def under(top: str, folder: str = "") -> Iterator[str]:
    """Every file of the worktree at `top`, whether git knows it or not."""
    for entry in list(os.scandir(f"{top}/{folder}")):
        if entry.is_dir(follow_symlinks=False):
            yield from under(top, f"{folder}{entry.name}/")
        elif folder or entry.name != ".git":
            yield folder + entry.name


def side_by_side(work: Callable[[str], bool | None], names: list[str]) -> list[str]:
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
