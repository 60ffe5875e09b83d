"""`team up`: giving each seat an identity, and starting its launch under it."""

import json
import os
import sys
import tempfile
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, TypedDict

from teamagents import hosts
from teamagents.seats import enter, launches, pane, processes, worktrees
from teamagents.seats.tmux import Tmux
from teamagents.setup.installation import Installation
from teamrpc.protocol.params.sessions import Home, Seats
from teamrpc.protocol.refusal import Invalid, Refusal
from teamrpc.workspace.environment import without_repository, without_tokens
from teamshell.shell import Shell
from teamshell.worktrees import consent

if TYPE_CHECKING:
    from teamrpc.protocol import results

_SECONDS_TO_START = 60


class UpParams(TypedDict, total=False):
    seats: Seats
    yes: Annotated[bool, "run new or changed launches without asking"]
    here: Annotated[bool, "run one seat's launch in this terminal"]
    no_launch: Annotated[bool, "only record each seat's identity, and print it"]
    home: Home


def up(shell: Shell, params: UpParams) -> int:
    chosen = params.get("seats", [])
    if params.get("here") and (params.get("no_launch") or shell.as_json):
        raise Invalid("up.invocation", "--here is used with neither --no-launch nor --json")
    if params.get("home") and not shell.team.seat(home=True, step="look")["seats"]:
        shell.report({"seats": []}, lambda: [f"the home checkout is now {shell.checkout.root}"])
        return 0
    if params.get("no_launch"):
        seats = [_row(seat) for seat in shell.team.seat(seats=chosen)["seats"]]
        shell.report({"seats": seats}, lambda: [f"{seat['name']}  TEAM_ID={seat['identity']}" for seat in seats])
        return 0
    record = consent.Consent(shell.checkout, "up")
    shell.team.seat(seats=chosen, step="look")  # Anybody but the owner is refused before a file is written.
    with record.exclusively():
        team = shell.team.seat(seats=chosen, step="look")
        tmux = Tmux(team["project"], record.team_key, _environ(team))
        for seat in team["seats"]:
            # A pane outlives its connection if a shared store restarts, and is not to be killed for that.
            seat["running"] = seat["running"] or any(each.pid for each in tmux.panes(seat["name"]))
        due = [seat for seat in team["seats"] if seat["launch"] and not seat["running"]]
        if params.get("here"):
            _require_one(team)
        elif due:
            tmux.require()
        planned = {seat["name"]: (launches.command_of(seat), launches.folder_of(team, seat)) for seat in due}
        consent.require(
            shell, [consent.launch(name, *each) for name, each in planned.items()], yes=params.get("yes", False)
        )
        # An agent can outlive a pane that was killed, and would work on beside its successor.
        if left := processes.end([tmux.tag(name) for name in planned]):
            raise Refusal("up.running", f"an earlier launch still runs, as {processes.listed(left)}", "end it yourself")
        ready = _prepare(shell, team, planned)
        if not params.get("here"):
            return _start_all(shell, team, tmux, ready, _not_set_up(due))
    shell.warn(_not_set_up(due))
    shell.close()
    return pane.run(ready[due[0]["name"]])


def _row(seat: "results.Seat") -> dict[str, str | None]:
    return {"name": seat["name"], "identity": seat["identity"]}


def _require_one(team: "results.Seats") -> None:
    if len(team["seats"]) != 1:
        raise Invalid("up.invocation", "--here runs one seat; name it")
    [seat] = team["seats"]
    if seat["running"]:
        raise Refusal("up.running", f"{seat['name']} is running already", f"team down {seat['name']}")
    if not seat["launch"]:
        raise Refusal("up.launch", f"seat {seat['name']} has no launch", "give it one in the team file")


def _environ(team: "results.Seats") -> dict[str, str]:
    """The owner's environment without the tracker's token, which only the broker may have."""
    environ = without_repository(without_tokens(os.environ, team["source"]))
    environ.pop(processes.MARK, None)  # A launch is no part of the seat from whose pane it was started.
    return environ


def _prepare(shell: Shell, team: "results.Seats", planned: dict[str, tuple[str, str]]) -> dict[str, pane.Launch]:
    home = launches.require_home(team)
    for name, (_, folder) in planned.items():
        if team["worktrees"]:
            worktrees.ensure(home, name, team["base"])
        if not os.path.isdir(folder):
            raise Refusal("up.cwd", f"seat {name} would start in {folder}, which is not there", "mend its `cwd`")
    due = [seat for seat in team["seats"] if seat["name"] in planned]
    commands = {seat["name"]: launches.with_commit_access(team, seat, *planned[seat["name"]]) for seat in due}
    seats = shell.team.seat(seats=list(planned), step="launch")["seats"] if planned else []
    return {
        seat["name"]: {
            "command": commands[seat["name"]],
            "folder": folder,
            "home": home,
            "environ": {**_environ(team), "TEAM_ID": seat["identity"] or "", "PWD": folder},
        }
        for seat, (_, folder) in zip(seats, planned.values(), strict=True)
    }


def _not_set_up(seats: "list[results.Seat]") -> list[str]:
    warnings = []
    for host in dict.fromkeys(filter(None, map(launches.host_of, seats))):
        try:
            if Installation(hosts.load(host), store=None).parts:
                warnings.append(f"{host} is not set up, so it will not hear its mail: team setup {host}")
        except Refusal as refusal:
            warnings.append(refusal.message)
    return warnings


def _start(tmux: Tmux, ready: dict[str, pane.Launch]) -> dict[str, str]:
    """Start the seats, and say why each that failed did. A pane removes its file on success, and else empties it."""
    failed = {}
    with tempfile.TemporaryDirectory(prefix="team-up-") as private:
        for name, launch in ready.items():
            with open(f"{private}/{name}", "w") as file:
                json.dump({**launch, "environ": {**launch["environ"], processes.MARK: tmux.tag(name)}}, file)
            try:
                tmux.start(name, [sys.executable, "-I", "-S", enter.__file__, f"{private}/{name}"])
            except Refusal as refusal:  # The seats before it have yet to read their files.
                failed[name] = refusal.message
        deadline = time.monotonic() + _SECONDS_TO_START
        for name in ready.keys() - failed:
            with suppress(FileNotFoundError):
                while os.path.getsize(f"{private}/{name}") and time.monotonic() < deadline:
                    time.sleep(0.02)
        return dict.fromkeys(os.listdir(private), "its pane shows why") | failed


def _start_all(
    shell: Shell, team: "results.Seats", tmux: Tmux, ready: dict[str, pane.Launch], warnings: list[str]
) -> int:
    failed = _start(tmux, ready)
    if by_hand := [seat["name"] for seat in team["seats"] if not seat["launch"] and not seat["running"]]:
        identities = {seat["name"]: seat["identity"] for seat in shell.team.seat(seats=by_hand)["seats"]}
    rows: list[dict[str, str | None]] = []
    for seat in team["seats"]:
        if (name := seat["name"]) in ready:
            outcome = {"status": "failed", "reason": failed[name]} if name in failed else {"status": "started"}
            rows.append({"name": name, "identity": ready[name]["environ"]["TEAM_ID"], **outcome})
        elif name in by_hand:
            rows.append({"name": name, "identity": identities[name], "status": "recorded"})
        else:
            rows.append({**_row(seat), "status": "running"})
    wording: dict[str | None, str] = {
        "started": "started",
        "running": "running already",
        "failed": "failed to start; {reason}",
        "recorded": "has no launch; start its agent with TEAM_ID={identity}",
    }
    lines = [f"{row['name']}  {wording[row['status']].format(**row)}" for row in rows]
    lines += [f"Watch them with: {tmux.attach_command()}"] if ready else []
    shell.report(
        {"seats": rows, "session": tmux.session, **({"warnings": warnings} if warnings else {})}, lambda: lines
    )
    return int(bool(failed))
