"""The team's tmux session: a window for each seat. Panes are found by a tag, since their ids are reused."""

import os
import re
import subprocess
from collections.abc import Mapping

from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import gist

_TAG = "@team_seat"


class Tmux:
    def __init__(self, project: str, team_key: str, environ: Mapping[str, str]) -> None:
        self.session = "team-" + re.sub(r"[^A-Za-z0-9_-]+", "-", project)[:40].strip("-")
        self._team_key = team_key
        # A server that starts now keeps this environment for every pane that the user opens later.
        self._environ = {name: value for name, value in environ.items() if not name.startswith("TEAM_")}

    def _run(self, *words: str, check: bool = True) -> subprocess.CompletedProcess[str]:
        try:
            done = subprocess.run(
                ["tmux", *words], env=self._environ, stdin=subprocess.DEVNULL, capture_output=True, text=True
            )
        except OSError as error:
            if not check:
                return subprocess.CompletedProcess(words, 1, "", "")
            repair = "install tmux, or run `team up SEAT --here` in a terminal for each seat"
            raise Refusal("up.tmux", f"tmux could not be started: {error.strerror}", repair) from None
        if check and done.returncode:
            raise Refusal("up.tmux", f"tmux {words[0]} failed: {gist(done.stderr, 300)}", "team up SEAT --here")
        return done

    def require(self) -> None:
        self._run("-V")

    def panes(self, seat: str) -> dict[str, bool]:
        """The seat's panes, each with whether its command still runs."""
        listed = self._run("list-panes", "-a", "-F", f"#{{pane_id}} #{{pane_dead}} #{{{_TAG}}}", check=False).stdout
        rows = [line.split(" ") for line in listed.splitlines()]
        return {row[0]: row[1] == "0" for row in rows if row[2:] == [self._tag(seat)]}

    def _tag(self, seat: str) -> str:
        return f"{self._team_key}:{seat.lower()}"

    def start(self, seat: str, command: list[str]) -> None:
        """Run `command` in the seat's pane, which stays to show the last screen when the command ends."""
        if dead := next(iter(self.panes(seat)), None):
            self._run("respawn-pane", "-t", dead, *command)
            return
        exists = not self._run("has-session", "-t", f"={self.session}", check=False).returncode
        place = ["new-window", "-t", f"={self.session}:"] if exists else ["new-session", "-s", self.session]
        # The pane begins with a command that waits, so that it cannot end before it has its options.
        pane = self._run(*place, "-d", "-n", seat, "-P", "-F", "#{pane_id}", "cat", "-").stdout.strip()
        option = ["set-option", "-p", "-t", pane]
        options = [*option, _TAG, self._tag(seat), ";", *option, "remain-on-exit", "on", ";"]
        self._run(*options, "respawn-pane", "-k", "-t", pane, *command)

    def stop(self, pane: str) -> None:
        self._run("kill-pane", "-t", pane, check=False)  # It may have gone by itself in the meantime.

    def attach_command(self) -> str:
        return f"tmux {'switch-client' if os.environ.get('TMUX') else 'attach'} -t {self.session}"
