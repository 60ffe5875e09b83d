"""Starting launches in tmux, and learning which of them failed straight away."""

import json
import os
import sys
import time
from contextlib import suppress

from teamagents.seats import enter, pane, processes
from teamagents.seats.tmux import Tmux
from teamrpc.protocol.refusal import Refusal

SEE_PANE = "its pane shows why"
_SECONDS_TO_START = 60


class Starter:
    """Each launch goes to its pane in a file of the private folder. The pane removes it on success, or empties it."""

    def __init__(self, tmux: Tmux, private: str) -> None:
        self._tmux, self._private = tmux, private
        self._refused: dict[str, str] = {}

    def start(self, name: str, launch: pane.Launch) -> None:
        with open(path := f"{self._private}/{name}", "w") as file:
            json.dump({**launch, "environ": {**launch["environ"], processes.MARK: self._tmux.tag(name)}}, file)
        try:
            self._tmux.start(name, [sys.executable, "-I", "-S", enter.__file__, path])
        except Refusal as refusal:  # The panes before it have yet to read their files.
            self._refused[name] = refusal.message

    def failures(self) -> dict[str, str]:
        """Wait for the panes, and say why each that failed did."""
        deadline = time.monotonic() + _SECONDS_TO_START
        for name in set(os.listdir(self._private)) - self._refused.keys():
            with suppress(FileNotFoundError):
                while os.path.getsize(f"{self._private}/{name}") and time.monotonic() < deadline:
                    time.sleep(0.02)
        return dict.fromkeys(os.listdir(self._private), SEE_PANE) | self._refused
