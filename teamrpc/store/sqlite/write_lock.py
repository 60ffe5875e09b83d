"""The lock on which writers queue. SQLite's busy handler sleeps and retries, which starves some of many writers."""

import _thread
import fcntl
import os
import time

from teamrpc.store.base import Busy

_timed_out: dict[str, _thread.LockType] = {}


def enter(path: str, timeout: float) -> int:
    """Lock the file at `path`. Closing the descriptor, or dying, lets the next writer in."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if not timeout or not _queue(path, descriptor, timeout):
                raise Busy from None
    except BaseException:
        os.close(descriptor)
        raise
    return descriptor


def _queue(path: str, descriptor: int, timeout: float) -> bool:
    """flock has no time limit, so a thread waits on a copy; a lock that it gets too late closes with that copy."""
    deadline = time.monotonic() + timeout
    # Behind a writer that is stopped for hours, threads would otherwise pile up.
    if earlier := _timed_out.get(path):
        if not earlier.acquire(timeout=timeout):
            return False
        earlier.release()
    granted = _thread.allocate_lock()
    granted.acquire()

    def wait(copy: int) -> None:
        fcntl.flock(copy, fcntl.LOCK_EX)
        os.close(copy)
        granted.release()

    _thread.start_new_thread(wait, (os.dup(descriptor),))
    if granted.acquire(timeout=max(0.0, deadline - time.monotonic())):
        return True
    _timed_out[path] = granted
    return False
