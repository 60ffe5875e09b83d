"""The process that `initialize` names as `processId`. LSP has a server end when that process does."""

import os
from collections.abc import Iterator

LOOK_EVERY = 2.0


def to_watch(pid: object) -> int | None:
    """The id, if that process started this one or shares its session.

    A client over ssh or in another pid namespace gives a number that here means nothing, or a stranger.
    """
    if type(pid) is not int or not 1 < pid < 2**31:
        return None
    try:
        return pid if os.getsid(pid) == os.getsid(0) or pid in _ancestors() else None
    except OSError:
        return None


def has_ended(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return _status(pid)[:1] == [b"Z"]  # It has ended, and its parent has yet to collect it.


def _status(pid: int) -> list[bytes]:
    """On Linux, the process's state and then its parent's id."""
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            return file.read().rpartition(b") ")[2].split()[:2]
    except OSError:
        return []


def _ancestors() -> Iterator[int]:
    pid = os.getppid()
    while pid > 1:
        yield pid
        if not (status := _status(pid)):
            import subprocess

            asked = ["ps", "-o", "state=", "-o", "ppid=", "-p", str(pid)]
            status = subprocess.run(asked, stdin=subprocess.DEVNULL, capture_output=True).stdout.split()
        pid = int(status[-1]) if status else 0
