"""`--notify COMMAND`: the owner's command, run for each new row in NEEDS YOU and at the end."""

import json
import os
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from teamrpc.protocol.calls import Calls
from teamrpc.protocol.text import gist
from teamshell.worktrees import commands

if TYPE_CHECKING:
    from teamrpc.protocol import results

_PATIENCE = 30
_GLANCE_EVERY = 5
_ROWS = 1000


def _key(row: "results.Need") -> tuple[object, ...]:
    """What tells one row from another. Its reason is left out, since that changes as minutes pass."""
    return row["cause"], row["card"], row["member"], row["mail"]


class Notifier:
    """Runs the command for rows that appear after it was made. A command that fails is reported, and stops nothing."""

    def __init__(self, command: str, team: Calls, folder: str, warn: Callable[[str], None]) -> None:
        self._command = command
        self._team = team
        self._folder = folder
        self._warn = warn
        round = team.round(limit=_ROWS)
        self._project = round["project"]
        self._known = {_key(row) for row in round["needs_you"]}
        self._next_glance = 0.0

    def look(self) -> None:
        """Announce the new rows. A row that has gone is forgotten, and so is announced again if it comes back."""
        self._known = self._announce()

    def glance(self) -> None:
        """Like `look`, but at most every few seconds, and forgetting nothing: during work, rows vanish for moments."""
        if time.monotonic() > self._next_glance:
            self._known |= self._announce()

    def end(self, command: str, result: Mapping[str, object]) -> None:
        """`result` is what the command's `--json` gives."""
        try:
            self.look()
        finally:
            self._send("end", f"team {command} has ended", {"command": command, "result": result})

    def _announce(self) -> set[tuple[object, ...]]:
        # Every card is unheld between becoming ready and being pulled, which is nothing to wake a person for.
        rows = {_key(row): row for row in self._team.round(limit=_ROWS)["needs_you"] if row["cause"] != "unheld"}
        for key, row in rows.items():
            if key not in self._known:
                self._send(
                    "needs-you", f"#{row['card']} {row['reason']}" if row["card"] else row["reason"], {"row": row}
                )
        self._next_glance = time.monotonic() + _GLANCE_EVERY
        return set(rows)

    def _send(self, event: str, text: str, body: Mapping[str, object]) -> None:
        head = {"schema": {"name": "team.notify", "version": 1}, "event": event, "project": self._project}
        document = json.dumps({**head, "text": f"{self._project}: {gist(text, 300)}", **body})
        code, tail = commands.run(self._command, self._folder, os.environ, _PATIENCE, stdin=f"{document}\n")
        if code == commands.TIMED_OUT:
            self._warn(f"the --notify command was ended after {_PATIENCE}s")
        elif code:
            self._warn(f"the --notify command failed with exit {code}: {gist(tail[-200:], 200)}".removesuffix(": "))
