"""Telling the board when a seat's permission prompt has left its tmux pane.

A host reports the prompt, but not the answer: its next event comes when the allowed command has ended, if then. So
the hook leaves this program behind, which only ever reads the screen.
"""

import re
import subprocess
import sys
import time

from teamagents.hosts import detached
from teamclient import Client

_FIRST_CHOICE = r"\b1\. (Yes|Allow)\b"
_SECONDS_BETWEEN_LOOKS = 1
_LOOKS_TO_APPEAR = 10


def watch(client: Client, pane: int, asked: str) -> None:
    detached.start([sys.executable, "-P", "-m", __name__, client.root, client.identity or "", f"%{pane}", asked])


def _is_shown(pane: str) -> bool:
    """Raises, and so ends this program, if the pane has gone."""
    command = ["tmux", "capture-pane", "-p", "-t", pane, ";", "display-message", "-p", "-t", pane, "#{pane_dead}"]
    screen = subprocess.run(command, capture_output=True, errors="replace", check=True).stdout
    if screen.endswith("1\n"):
        sys.exit()
    return bool(re.search(_FIRST_CHOICE, screen))


def main(folder: str, identity: str, pane: str, asked: str) -> None:
    for _ in range(_LOOKS_TO_APPEAR):
        if _is_shown(pane):
            break
        time.sleep(_SECONDS_BETWEEN_LOOKS)
    else:
        return  # A prompt of a shape that is not known keeps its row until the host's next event.
    while _is_shown(pane):
        time.sleep(_SECONDS_BETWEEN_LOOKS)
    with Client(folder, identity, transient=True) as client:
        client.typed.turn(event="answered", detail=asked)


if __name__ == "__main__":
    main(*sys.argv[1:])
