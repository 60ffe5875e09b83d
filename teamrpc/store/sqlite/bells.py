"""Bells on one machine: a file for each listener. Unlike a socket, a file works in agents' sandboxes.

A bell is a plain file that its listener locks and watches, or else a FIFO. Either shows at once that its listener has
died. The plain file comes first, since Claude Code's sandbox on Linux renames any FIFO that appears in `.git`.
"""

import fcntl
import os
import stat
import sys
from collections.abc import Collection

from teamrpc.store.base import Bell

_IN_MODIFY = 2


class FileBell(Bell):
    def __init__(self, path: str) -> None:
        self._path = path
        # Opened for writing too, or a FIFO would read as ended each time that a writer closes it.
        flags = os.O_RDWR | os.O_NONBLOCK | os.O_CREAT
        self._descriptor = os.open(path, flags, 0o600)
        self._rings = _watch(path)
        if self._rings is None and _become_fifo(path):
            os.close(self._descriptor)
            self._descriptor = self._rings = os.open(path, flags, 0o600)
        else:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX)

    def fileno(self) -> int | None:
        """None on a filesystem that can do neither. The recheck then brings mail."""
        return self._rings

    def drain(self) -> None:
        try:
            if self._rings is not None:
                os.read(self._rings, 65536)
        except BlockingIOError:
            pass

    def close(self) -> None:
        _remove(self._path)
        os.close(self._descriptor)
        if self._rings is not None and self._rings != self._descriptor:
            os.close(self._rings)


def _watch(path: str) -> int | None:
    """A descriptor that becomes readable when the file is written; None if inotify is missing or used up."""
    if sys.platform != "linux":
        return None
    try:
        import ctypes
    except ImportError:
        return None
    libc = ctypes.CDLL(None)
    descriptor: int = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
    if descriptor < 0:
        return None
    if libc.inotify_add_watch(descriptor, os.fsencode(path), _IN_MODIFY) < 0:
        os.close(descriptor)
        return None
    return descriptor


def _become_fifo(path: str) -> bool:
    try:
        os.mkfifo(f"{path}.new", 0o600)
        os.replace(f"{path}.new", path)
    except OSError:
        return False
    return True


def _remove(path: str) -> None:
    try:
        os.unlink(path)
    except OSError:
        pass


def _is_locked(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    return False


def reach(path: str, ring: bool = False) -> bool:
    """Whether somebody listens at `path`. It never blocks."""
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_NONBLOCK)
    except OSError:
        return False
    try:
        if not stat.S_ISFIFO(os.fstat(descriptor).st_mode) and not _is_locked(descriptor):
            return False
        if ring:
            os.write(descriptor, b"!")
    except BrokenPipeError:
        return False
    except OSError:
        pass  # A full FIFO or a full disk takes no ring, and the listener is still there.
    finally:
        os.close(descriptor)
    return True


def discard_dead(folder: str, keep: Collection[str]) -> None:
    for name in os.listdir(folder):
        if name not in keep and not reach(f"{folder}/{name}"):
            _remove(f"{folder}/{name}")
