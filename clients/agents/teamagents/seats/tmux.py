"""The team's tmux session: a window for each seat. Panes are found by a tag, since their ids are reused."""

import os
import re
import subprocess
from collections.abc import Mapping
from typing import NamedTuple

from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import gist

LANDER = "_land"
"""The name of the lander's window, which no seat can have."""
_TAG = "@team_seat"


class Pane(NamedTuple):
    id: str
    seat: str
    """In lower case."""
    pid: int | None
    """None once its command has ended."""


class Tmux:
    def __init__(self, project: str, team_key: str, environ: Mapping[str, str]) -> None:
        self.session = "team-" + re.sub(r"[^A-Za-z0-9_-]+", "-", project)[:40].strip("-")
        self._team_key = team_key
        # A server that starts now keeps this environment for every pane that the user opens later.
        self._environ = {name: value for name, value in environ.items() if not name.startswith("TEAM_")}

    def _run(self, *words: str, check: bool = True) -> subprocess.CompletedProcess[str]:
        try:
            done = subprocess.run(
                ["tmux", *words], env=self._environ, stdin=subprocess.DEVNULL, capture_output=True, errors="replace"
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

    def panes(self, seat: str) -> list[Pane]:
        return [pane for pane in self.all_panes() if pane.seat == seat.lower()]

    def is_running(self, seat: str) -> bool:
        return any(pane.pid for pane in self.panes(seat))

    def all_panes(self) -> list[Pane]:
        """The panes of this team's seats, in whichever session they now are."""
        columns = f"#{{pane_id}} #{{pane_dead}} #{{pane_pid}} #{{{_TAG}}}"
        listed = self._run("list-panes", "-a", "-F", columns, check=False).stdout
        rows = re.findall(rf"(?m)^(%\d+) ([01]) (\S*) {self.tag('')}(\S+)$", listed)
        return [Pane(id, seat, int(pid) if dead == "0" else None) for id, dead, pid, seat in rows]

    def tag(self, seat: str) -> str:
        """A name for the seat that no seat of another team has."""
        return f"{self._team_key}:{seat.lower()}"

    def start(self, seat: str, command: list[str]) -> None:
        """Run `command` in the seat's pane, which stays to show the last screen when the command ends."""
        pane = next((each.id for each in self.panes(seat)), None) or self._open(seat)
        # Some builds of Python cannot start without this variable. It is no secret, so it may be on a command line.
        libraries = self._environ.get("LD_LIBRARY_PATH")
        variables = ["-e", f"LD_LIBRARY_PATH={libraries}"] if libraries else []
        self._run("respawn-pane", "-k", *variables, "-t", pane, *command)

    def _open(self, seat: str) -> str:
        """Open the seat's window. Its pane begins with a command that waits, so it cannot end before it has options."""
        session = f"={self.session}:"
        exists = not self._run("has-session", "-t", session, check=False).returncode
        place = ["new-window", "-t", session] if exists else ["new-session", "-s", self.session]
        opened = self._run(
            *(*place, "-d", "-n", seat.replace(".", "_"), "-P", "-F", "opened #{pane_id}", "cat", "-", ";"),
            # If tmux.conf turns either of these on, the seats end as soon as this call does.
            *("set-option", "-t", session, "destroy-unattached", "off", ";"),
            *("set-option", "-s", "exit-unattached", "off"),
        )
        if not (found := re.search(r"(?m)^opened (%\d+)$", opened.stdout)):  # The user's hooks may print too.
            raise Refusal("up.tmux", f"tmux opened no window: {gist(opened.stderr, 300)}", "team up SEAT --here")
        option = ["set-option", "-p", "-t", found[1]]
        self._run(*option, _TAG, self.tag(seat), ";", *option, "remain-on-exit", "on")
        if "." in seat:
            self._run("rename-window", "-t", found[1], seat, check=False)  # tmux 3.7 refuses a name with a dot.
        return found[1]

    def screen(self, pane: Pane, history: int) -> str:
        """What the pane shows, after this many of the lines that have scrolled off it."""
        return self._run("capture-pane", "-p", "-J", "-S", f"-{history}", "-t", pane.id).stdout

    def close(self, pane: Pane) -> None:
        self._run("kill-pane", "-t", pane.id, check=False)  # It may have gone by itself in the meantime.

    def attach_command(self) -> str:
        return f"tmux {'switch-client' if os.environ.get('TMUX') else 'attach'} -t {self.session}"
