"""Finding and ending all that a seat's launch has started, however it has detached itself."""

import os
import signal
import time
from collections.abc import Collection
from contextlib import suppress

import psutil

from teamrpc.workspace.checkout import inside

MARK = "TEAM_PANE"
"""The variable that a seat's pane hands down to its processes. It finds them even after the pane has been killed."""

# Each signal, and the seconds that it is given to work. A suspended process acts on a signal only once it continues.
_STEPS = ((signal.SIGHUP, 0), (signal.SIGCONT, 2), (signal.SIGTERM, 3), (signal.SIGKILL, 5))


def find(marks: Collection[str], pids: Collection[int] = ()) -> set[psutil.Process]:
    """The processes that carry one of the marks or have one of the ids, with their descendants."""
    roots = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):  # It has just ended, or is another user's.
            if process.pid in pids or (marks and process.environ().get(MARK) in marks):
                roots.add(process)
    return _with_descendants(roots)


def _with_descendants(roots: set[psutil.Process]) -> set[psutil.Process]:
    found: set[psutil.Process] = set()
    for root in roots:
        if root not in found:
            with suppress(psutil.NoSuchProcess):
                found |= {root, *root.children(recursive=True)}
    return {each for each in found if each.pid != os.getpid() and _runs(each)}


def _runs(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def end(marks: Collection[str], pids: Collection[int] = ()) -> set[psutil.Process]:
    """End what `find` finds, gently at first, and whatever that starts meanwhile. Return those that are left."""
    left = find(marks, pids)
    for number, seconds in _STEPS:
        deadline = time.monotonic() + seconds
        told: set[psutil.Process] = set()
        while left:
            # A program may start another to tidy up, so only the last signal goes to newcomers too.
            for process in left - told if number == signal.SIGKILL or not told else ():
                with suppress(psutil.Error):
                    process.send_signal(number)
            told |= left
            if time.monotonic() >= deadline:
                break
            time.sleep(0.05)
            left = _with_descendants(left) | find(marks, [os.getpid()] if os.getpid() in pids else [])
    return left


def working_in(folder: str) -> list[psutil.Process]:
    """The processes whose working folder is `folder`, or is under it."""
    found, folder = [], os.path.realpath(folder)
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if (cwd := process.cwd()) and inside(folder, cwd):
                found.append(process)
    return found


def listed(processes: Collection[psutil.Process]) -> str:
    return "process " + ", ".join(str(pid) for pid in sorted(each.pid for each in processes)[:10])
