"""Starting each seat as soon as its own worktree is ready, and then the lander."""

import os
import shlex
import sys
import tempfile
from collections.abc import Callable
from typing import TYPE_CHECKING

from teamagents.hosts.settings import Access
from teamagents.seats import launches, pane, processes, sandbox
from teamagents.seats.places import Place
from teamagents.seats.starting import Starter
from teamagents.seats.tmux import LANDER, Tmux
from teamrpc.protocol.identity import OWNER
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import gist
from teamrpc.workspace.environment import without_repository, without_tokens
from teamshell.shell import Shell

if TYPE_CHECKING:
    from teamrpc.protocol import results

Row = dict[str, str | None]


def owners_environ(team: "results.Seats") -> dict[str, str]:
    """The owner's environment without the tracker's token, which only the broker may have."""
    environ = without_repository(without_tokens(os.environ, team["source"]))
    environ.pop(processes.MARK, None)  # A launch is no part of the seat from whose pane it was started.
    return environ


class Seating:
    def __init__(
        self, shell: Shell, team: "results.Seats", workspace: "results.Workspace", place_of: Callable[[str], Place]
    ) -> None:
        self._shell, self._team, self._workspace, self._place_of = shell, team, workspace, place_of
        self._home = launches.require_home(team)

    def launch(self, seat: "results.Seat") -> pane.Launch:
        """Wait for the seat's worktree, and give the seat a new identity."""
        shell, team, name = self._shell, self._team, seat["name"]
        if team["worktrees"] and self._workspace["setup"] and os.isatty(2):
            shell.warn([f"getting the worktree of {name} ready"])
        worktree, failed = self._place_of(name)
        if failed:
            *output, last = failed.tail.splitlines()
            shell.warn(f"{name}: {line}" for line in output[-15:])
            message = f"{worktree.path} could not be set up: {gist(failed.tail[-400:] if shell.as_json else last, 400)}"
            raise Refusal("up.setup", message, f"mend that, then: team up {name}")
        command, folder = launches.command_of(seat), launches.require_folder(team, seat)
        if team["worktrees"]:

            def access() -> Access:
                folders = sandbox.branch_folders(self._workspace, shell.team.works())
                return sandbox.commit_access(worktree, team["base"], folders)

            command = launches.with_sandbox_options(command, folder, access)
        [seated] = shell.team.seat(seats=[name], step="launch")["seats"]
        environ = {**owners_environ(team), **worktree.variables, "TEAM_ID": seated["identity"] or "", "PWD": folder}
        return {
            "command": launches.in_place_of_shell(command),
            "folder": folder,
            "home": self._home,
            "environ": environ,
        }

    def start_all(self, tmux: Tmux, seats: "list[results.Seat]", land: bool) -> dict[str, Row]:
        """How it went for each seat, and for the lander."""
        rows: dict[str, Row] = {}
        with tempfile.TemporaryDirectory(prefix="team-up-") as private:
            starter = Starter(tmux, private)
            for seat in seats:
                try:
                    launch = self.launch(seat)
                except Refusal as refusal:
                    if not rows and refusal.id != "up.setup":  # Nothing has started, so all of `team up` is refused.
                        raise
                    rows[seat["name"]] = {"status": "failed", "reason": f"{refusal.message}; {refusal.repair}"}
                else:
                    starter.start(seat["name"], launch)
                    rows[seat["name"]] = {"identity": launch["environ"]["TEAM_ID"], "status": "started"}
            if land and tmux.is_running(LANDER):
                rows[LANDER] = {"status": "running"}
            elif land:
                starter.start(LANDER, self._lander())
                rows[LANDER] = {"status": "started"}
            for name, reason in starter.failures().items():
                rows[name] |= {"status": "failed", "reason": reason}
        return rows

    def _lander(self) -> pane.Launch:
        command = shlex.join(["exec", sys.executable, "-P", "-m", "teamshell", "land", "--watch"])
        environ = {**owners_environ(self._team), "TEAM_ID": OWNER, "PWD": self._home}
        return {"command": command, "folder": self._home, "home": self._home, "environ": environ}
