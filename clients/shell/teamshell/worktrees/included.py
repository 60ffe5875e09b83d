"""The ignored files that `.worktreeinclude` names, such as `.env`, copied from the home checkout."""

import os
import shutil
import tempfile
import zlib

from teamshell.worktrees import listing, notes
from teamshell.worktrees.making import FOLDER, Worktree

_LIST = ".worktreeinclude"


def copy(worktree: Worktree) -> None:
    """Bring the copies up to date. In a seat's worktree, one that has been changed there stays as it is."""
    home, git_dir = worktree.home, worktree.checkout.git_dir
    if not os.path.isfile(f"{home}/{_LIST}"):
        return
    named = listing.files(home, "--others", "--ignored", f"--exclude-from={_LIST}", "--", f":(exclude){FOLDER}")
    wanted = [name for name in listing.ignored(home, named) if name[-1] != "/" and _has_room(worktree.path, name)]
    before, now = set(notes.read(git_dir, notes.COPIED).split()), []
    # A file that this worktree's branch does not ignore would be committed, secrets and all.
    for name in listing.ignored(worktree.path, wanted):
        source, target = _stamp(home, name), _stamp(worktree.path, name)
        if source != target and (not target or target in before or not worktree.checkout.is_a_seats):
            _replace(f"{home}/{name}", f"{worktree.path}/{name}")
            target = source = _stamp(worktree.path, name)
        if target and source == target:
            now.append(target)
    notes.write(git_dir, notes.COPIED, " ".join(now))


def _has_room(top: str, name: str) -> bool:
    """Whether the file would be inside the worktree: a card may have made a link of its folder."""
    folder = os.path.dirname(f"{top}/{name}")
    return os.path.realpath(folder) == folder


def _stamp(top: str, name: str) -> str | None:
    """A copy has its original's stamp until one of them is changed."""
    try:
        status = os.lstat(f"{top}/{name}")
    except FileNotFoundError:
        return None
    return f"{zlib.crc32(os.fsencode(name))}.{status.st_size}.{status.st_mtime_ns}"


def _replace(source: str, target: str) -> None:
    os.makedirs(os.path.dirname(target), exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".team-", dir=os.path.dirname(target)) as scratch:
        os.replace(shutil.copy2(source, f"{scratch}/copy", follow_symlinks=False), target)
