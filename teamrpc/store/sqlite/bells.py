"""Bells on one machine. Unlike a socket, a FIFO works in agents' sandboxes, and one with no reader shows a death."""

import fcntl
import os
import stat
from collections.abc import Collection

from teamrpc.store.base import Bell


class Fifo(Bell):
    def __init__(self, path: str) -> None:
        self._path = path
        try:
            os.mkfifo(path, 0o600)
        except OSError:
            pass  # On a filesystem without FIFOs, a locked plain file shows presence and the recheck brings mail.
        # Opened for writing too, or it would read as ended each time that a writer closes it.
        self._descriptor = os.open(path, os.O_RDWR | os.O_NONBLOCK | os.O_CREAT, 0o600)
        self._rings = stat.S_ISFIFO(os.fstat(self._descriptor).st_mode)
        if not self._rings:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX)

    def fileno(self) -> int | None:
        return self._descriptor if self._rings else None

    def drain(self) -> None:
        try:
            os.read(self._descriptor, 65536)
        except BlockingIOError:
            pass

    def close(self) -> None:
        _remove(self._path)
        os.close(self._descriptor)


def _remove(path: str) -> None:
    try:
        os.unlink(path)
    except OSError:
        pass


def reach(path: str, ring: bool = False) -> bool:
    """Whether somebody listens at `path`. It never blocks."""
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_NONBLOCK)
    except OSError:
        return False
    try:
        if not stat.S_ISFIFO(os.fstat(descriptor).st_mode):
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
            return False
        if ring:
            os.write(descriptor, b"!")
    except BlockingIOError:
        pass  # a FIFO that is full of rings, or a plain file that is locked
    except OSError:
        return False
    finally:
        os.close(descriptor)
    return True


def discard_dead(folder: str, keep: Collection[str]) -> None:
    for name in os.listdir(folder):
        if name not in keep and not reach(f"{folder}/{name}"):
            _remove(f"{folder}/{name}")
