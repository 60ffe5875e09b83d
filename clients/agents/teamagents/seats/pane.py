"""What runs in a seat's pane: its launch, and a connection that tells the board at once when the launch has ended.

The connection is never polled, so it sends no heartbeat, and an agent that falls silent is still shown as quiet.
"""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TypedDict

from teamclient import Client, Refusal

_TERMINAL_VARIABLES = ("TMUX", "TMUX_PANE", "TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "COLORTERM")
_SECONDS_TO_FAIL = 0.3
_SECONDS_TO_EXIT = 5


class Launch(TypedDict):
    command: str
    folder: str
    home: str
    environ: dict[str, str]


def run(launch: Launch, on_started: Callable[[], None] = lambda: None) -> int:
    environ = {name: value for name, value in launch["environ"].items() if name not in _TERMINAL_VARIABLES}
    environ |= {name: os.environ[name] for name in _TERMINAL_VARIABLES if name in os.environ}
    with Client(launch["home"], environ["TEAM_ID"], environ=environ) as client:
        client.typed.listen(mode="off")
        child = subprocess.Popen(launch["command"], shell=True, cwd=launch["folder"], env=environ)
        _pass_signals_on(child)
        with suppress(subprocess.TimeoutExpired):
            child.wait(_SECONDS_TO_FAIL)
        if not child.returncode:
            on_started()
        code = child.wait()
    return code if code >= 0 else 128 - code


def _pass_signals_on(child: "subprocess.Popen[bytes]") -> None:
    """Forward hang-up and terminate, which reach only this process. Ctrl-C reaches the child by itself."""
    owns_terminal = os.getsid(0) == os.getpid()

    def stop(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_IGN)
        signal.alarm(_SECONDS_TO_EXIT)
        with suppress(ProcessLookupError):
            os.kill(0 if owns_terminal else child.pid, number)

    for number in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, stop)
    for number in (signal.SIGINT, signal.SIGQUIT):
        signal.signal(number, signal.SIG_IGN)
    signal.signal(signal.SIGALRM, lambda *_: child.kill())


def main(path: str) -> int:
    """Run the launch in the file at `path`. It comes in a private file because its environment has secrets."""
    with open(path) as file:
        launch: Launch = json.load(file)

    def on_started() -> None:
        with suppress(FileNotFoundError):  # `team up` has been interrupted
            os.unlink(path)

    try:
        return run(launch, on_started)
    except (Refusal, OSError) as fault:
        print(f"team up: {fault}", file=sys.stderr)
        return 1
    finally:
        with suppress(FileNotFoundError):
            os.truncate(path, 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
