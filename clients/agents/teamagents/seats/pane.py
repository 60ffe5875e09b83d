"""What runs in a seat's pane: its launch, and a connection that tells the board at once when the launch has ended.

The connection is never polled, so it sends no heartbeat, and an agent that falls silent is still shown as quiet.
"""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import TypedDict

from teamclient import Client, Refusal
from teamrpc.protocol.identity import OWNER
from teamshell.worktrees import watcher

_SECONDS_TO_FAIL = 0.3
_STOP_SIGNALS = (signal.SIGHUP, signal.SIGTERM)


class Launch(TypedDict):
    command: str
    folder: str
    home: str
    environ: dict[str, str]


class _Stopped(BaseException):
    """Raised by a signal that tells the pane to end. Its argument is the signal's number."""


def run(launch: Launch, on_started: Callable[[], None] = lambda: None) -> int:
    """Run the launch, and return its exit code. A hang-up or SIGTERM ends it, with all that it has started."""
    environ = launch["environ"]
    with ExitStack() as connection:
        if environ["TEAM_ID"] != OWNER:  # The lander has a connection of its own.
            client = connection.enter_context(Client(launch["home"], environ["TEAM_ID"], environ=environ))
            client.typed.listen(mode="off")
        watcher.adopt_orphans()
        try:
            for number in _STOP_SIGNALS:
                signal.signal(number, _stop)
            child = subprocess.Popen(launch["command"], shell=True, cwd=launch["folder"], env=environ)
            for number in (signal.SIGINT, signal.SIGQUIT):  # The terminal sends these to the launch too.
                signal.signal(number, signal.SIG_IGN)
            with suppress(subprocess.TimeoutExpired):
                child.wait(_SECONDS_TO_FAIL)
            if not child.returncode:
                on_started()
            code = _wait(child)
        except _Stopped as stopped:
            from teamagents.seats import processes  # Its psutil would add a tenth to each idle pane's memory.

            mark = environ.get(processes.MARK)
            processes.end([mark] if mark else [], [os.getpid()])
            code = -stopped.args[0]
        finally:
            _ignore_stops()
    return code if code >= 0 else 128 - code


def _stop(number: int, frame: object) -> None:
    _ignore_stops()
    raise _Stopped(number)


def _ignore_stops() -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def _wait(child: "subprocess.Popen[bytes]") -> int:
    """Wait for the launch. Adopted orphans that end meanwhile are collected, or they would stay as zombies."""
    while child.returncode is None:
        pid, status = os.wait()
        if pid == child.pid:
            child.returncode = os.waitstatus_to_exitcode(status)
    return child.returncode


def main(path: str) -> int:
    """Run the launch in the file at `path`. It comes in a private file because its environment has secrets."""
    with open(path) as file:
        launch: Launch = json.load(file)

    def on_started() -> None:
        with suppress(FileNotFoundError):  # `team up` has been interrupted
            os.unlink(path)

    try:
        return run({**launch, "environ": dict(os.environ)}, on_started)  # as enter.py has set it
    except (Refusal, OSError) as fault:
        print(f"team up: {fault}", file=sys.stderr)
        return 1
    finally:
        with suppress(FileNotFoundError):
            os.truncate(path, 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
