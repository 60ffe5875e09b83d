"""The parent of a command, which ends all that the command started as soon as the command or its caller has ended.

The caller holds the other end of a pipe, so even a caller that was killed is noticed. This file is run by its path,
and imports nothing of ours, so that it starts quickly.
"""

import ctypes
import marshal
import os
import select
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
else:
    import _signal as signal  # `signal` only adds enums to this, and a third to the time that this file takes to start.

_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """Have a descendant whose parent ends become this process's child, so that it stays in the tree. Linux only."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def main(lifeline: int) -> int:
    os.set_inheritable(lifeline, False)
    with open(lifeline, "rb", closefd=False) as file:
        command, folder, environ = marshal.load(file)
    signals, write_end = os.pipe()
    os.set_blocking(write_end, False)
    signal.set_wakeup_fd(write_end, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    adopt_orphans()
    try:
        os.chdir(folder)
        ignored_by_python = (signal.SIGPIPE, signal.SIGXFSZ)
        shell = os.posix_spawn("/bin/sh", ["/bin/sh", "-c", command], environ, setpgroup=0, setsigdef=ignored_by_python)
    except (OSError, ValueError) as error:
        print(f"the command could not be started: {error}", file=sys.stderr)
        return 126
    try:
        while lifeline not in select.select([lifeline, signals], [], [])[0]:
            if set(os.read(signals, 512)) != {signal.SIGCHLD}:
                break
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == shell:
                    code = os.waitstatus_to_exitcode(ended[1])
                    return code if code >= 0 else 128 - code
        return 128 + signal.SIGKILL
    finally:
        _end_all(shell)


def _end_all(group: int) -> None:
    _kill(-group)
    # Those that left the group become our children, one generation after another.
    while sys.platform == "linux" and (killed := [pid for pid in _children() if _kill(pid)]):
        for pid in killed:
            os.waitpid(pid, 0)


def _kill(pid: int) -> bool:
    try:
        os.kill(pid, signal.SIGKILL)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def _children() -> list[int]:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:  # There are none, which saves a look at every process.
        return []
    found = []
    for pid in map(int, filter(str.isdecimal, os.listdir("/proc"))):
        try:
            os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        except ChildProcessError:
            continue
        found.append(pid)
    return found


if __name__ == "__main__":
    os._exit(main(int(sys.argv[1])))  # The caller is waiting, and there is nothing to tear down.
