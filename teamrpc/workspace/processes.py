"""What can be seen of another process on this machine."""

import os
from collections.abc import Iterator


def started(pid: int) -> str | None:
    """When the process began, which tells it from a later one with its id. None if it has ended.

    It is empty for a running process whose start cannot be read, as on macOS.
    """
    try:
        os.kill(pid, 0)
    except PermissionError:
        pass  # It is there, and is another user's or outside this sandbox.
    except (ProcessLookupError, OverflowError):
        return None
    status = _status(pid)
    return "" if not status else None if status[0] == "Z" else status[19]


def _status(pid: int | str) -> list[str]:
    """On Linux, the fields of its `stat` that follow the name: its state, its parent's id, and so on."""
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            return file.read().rpartition(b")")[2].decode().split()
    except OSError:
        return []


def is_running(pid: int, since: str | None = None) -> bool:
    """`since` is what `started` gave for the process that is meant."""
    now = started(pid)
    return now is not None and (not now or not since or now == since)


def arguments(pid: int) -> list[str]:
    """The words of its command line; none if they cannot be read."""
    try:
        with open(f"/proc/{pid}/cmdline", "rb") as file:
            return os.fsdecode(file.read()).split("\0")
    except OSError:
        return _printed_by("ps", "-ww", "-o", "args=", "-p", str(pid))


def children(pid: int) -> list[int]:
    if not _status(pid):
        return [int(each) for each in _printed_by("pgrep", "-P", str(pid))]
    return [int(each) for each in os.listdir("/proc") if each.isdecimal() and _status(each)[1:2] == [str(pid)]]


def ancestors() -> Iterator[int]:
    """This process's parent, and so on upwards."""
    pid = os.getppid()
    while pid > 1:
        yield pid
        parent = _status(pid)[1:2] or _printed_by("ps", "-o", "ppid=", "-p", str(pid))
        pid = int(parent[0]) if parent else 0


def _printed_by(*command: str) -> list[str]:
    import subprocess

    try:
        return os.fsdecode(subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).stdout).split()
    except OSError:
        return []
