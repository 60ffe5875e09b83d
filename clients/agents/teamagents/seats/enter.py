"""The first program of a seat's pane, which starts pane.py in the environment of the shell that ran `team up`.

A pane begins with the tmux server's environment, which may be days old, and Python and libpq read theirs for
themselves. This file is run by its path, and imports nothing of ours, since `PYTHONPATH` may be among what has changed.
"""

import json
import os
import sys

_TERMINAL_VARIABLES = ("TMUX", "TMUX_PANE", "TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "COLORTERM")


def main(path: str) -> None:
    with open(path) as file:
        environ = {name: value for name, value in json.load(file)["environ"].items() if name not in _TERMINAL_VARIABLES}
    environ |= {name: os.environ[name] for name in _TERMINAL_VARIABLES if name in os.environ}
    os.execve(sys.executable, [sys.executable, "-P", "-m", "teamagents.seats.pane", path], environ)


if __name__ == "__main__":
    main(sys.argv[1])
