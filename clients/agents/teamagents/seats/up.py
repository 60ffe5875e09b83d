"""`team up`: giving each seat an identity, and starting its launch under it."""

import os
import shutil
from typing import TYPE_CHECKING, Annotated, TypedDict

from teamagents import hosts
from teamagents.seats import host_setup, launches, pane, places, processes
from teamagents.seats.seating import Row, Seating, owners_environ
from teamagents.seats.starting import SEE_PANE
from teamagents.seats.tmux import LANDER, Tmux
from teamrpc.protocol.params.sessions import Home
from teamrpc.protocol.refusal import Invalid, Refusal
from teamrpc.protocol.text import counted
from teamrpc.workspace.checkout import TEAM_FILE
from teamshell.shell import Shell
from teamshell.worktrees import consent

if TYPE_CHECKING:
    from teamrpc.protocol import results

_USUAL_SEATS, _MOST_SEATS = 3, 64
_WORDING = {
    "started": "started",
    "running": "running already",
    "failed": "failed to start; {reason}",
    "recorded": "has no launch; start its agent with TEAM_ID={identity}",
}


class UpParams(TypedDict, total=False):
    seats: Annotated[list[str], "seats' names; left out, all that are not stopped. With --agent, how many"]
    agent: Annotated[hosts.HostName, "declare a lead and seats of this host, in worktrees; implies --land"]
    yes: Annotated[bool, "run new or changed commands without asking"]
    land: Annotated[bool, "also keep `team land --watch` running, in a window of its own"]
    here: Annotated[bool, "run one seat's launch in this terminal"]
    no_launch: Annotated[bool, "only record each seat's identity, and print it"]
    home: Home


def up(shell: Shell, params: UpParams) -> int:
    chosen, here, agent = params.get("seats", []), params.get("here"), params.get("agent")
    land, yes = bool(params.get("land") or agent), params.get("yes", False)
    if here and (params.get("no_launch") or shell.as_json):
        raise Invalid("up.invocation", "--here is used with neither --no-launch nor --json")
    if land and (here or params.get("no_launch")):
        raise Invalid("up.invocation", f"--{'agent' if agent else 'land'} is used with neither --here nor --no-launch")
    if params.get("home") and not shell.team.seat(home=True, step="look")["seats"] and not agent:
        shell.report({"seats": []}, lambda: [f"the home checkout is now {shell.checkout.root}"])
        return 0
    if agent:
        _declare(shell, agent, chosen)
        chosen = []
    if params.get("no_launch"):
        seats = [_row(seat) for seat in shell.team.seat(seats=chosen)["seats"]]
        shell.report({"seats": seats}, lambda: [f"{seat['name']}  TEAM_ID={seat['identity']}" for seat in seats])
        return 0
    record = consent.Consent(shell.checkout, "up")
    shell.team.seat(seats=chosen, step="look")  # Anybody but the owner is refused before a file is written.
    with record.exclusively():
        team, workspace = shell.team.seat(seats=chosen, step="look"), shell.team.workspace()
        tmux = Tmux(team["project"], record.team_key, owners_environ(team))
        for seat in team["seats"]:
            # A pane outlives its connection if a shared store restarts, and is not to be killed for that.
            seat["running"] = seat["running"] or tmux.is_running(seat["name"])
        due = [seat for seat in team["seats"] if launches.launch_of(seat) and not seat["running"]]
        home = launches.require_home(team)
        if here:
            _require_one(team)
        elif due or land:
            tmux.require()
        consent.require(shell, _commands(team, workspace, due, land), yes=yes)
        # `--yes` alone approves commands. It changes a host's settings only together with `--agent`.
        agreed = bool(agent) if yes else None if os.isatty(0) and not shell.as_json else False
        warnings = host_setup.offer(shell, dict.fromkeys(filter(None, map(launches.host_of, due))), home, agreed)
        for seat in [] if team["worktrees"] else due:
            launches.require_folder(team, seat)
        # An agent can outlive a pane that was killed, and would work on beside its successor.
        if left := processes.end([tmux.tag(seat["name"]) for seat in due]):
            raise Refusal("up.running", f"an earlier launch still runs, as {processes.listed(left)}", "end it yourself")
        with places.preparing(home, team, workspace, [seat["name"] for seat in due]) as place_of:
            seating = Seating(shell, team, workspace, place_of)
            if not here:
                return _report(shell, team, tmux, seating.start_all(tmux, due, land), warnings)
            launch = seating.launch(due[0])
    shell.warn(warnings)
    shell.close()
    return pane.run(launch)


def _declare(shell: Shell, host: str, number: list[str]) -> None:
    from teamagents.seats import declaring

    count = " ".join(number) or str(_USUAL_SEATS)
    if count not in map(str, range(1, _MOST_SEATS + 1)):
        raise Invalid("up.invocation", f"with --agent, --seats is a number from 1 to {_MOST_SEATS}")
    try:
        shell.team.seat(step="look")  # Anybody but the owner is refused before a file is written.
    except Refusal as refusal:
        if refusal.id != "up.seats":
            raise
    if not shutil.which(host):
        raise Refusal("up.agent", f"{host} is not on PATH", "install it, and sign in")
    if not shell.team.workspace()["verify"]:
        message = "the team file has no tasks.verify, so whatever an agent calls done would land"
        raise Refusal("up.unchecked", message, "set it to the command that runs the tests")
    if declaring.declare(launches.require_home(shell.team.health()), host, int(count)) and not shell.as_json:
        shell.say([f"added a lead and {counted(int(count), 'seat')} to {TEAM_FILE}"])


def _row(seat: "results.Seat") -> Row:
    return {"name": seat["name"], "identity": seat["identity"]}


def _require_one(team: "results.Seats") -> None:
    if len(team["seats"]) != 1:
        raise Invalid("up.invocation", "--here runs one seat; name it")
    [seat] = team["seats"]
    if seat["running"]:
        raise Refusal("up.running", f"{seat['name']} is running already", f"team down {seat['name']}")
    if not launches.launch_of(seat):
        raise Refusal("up.launch", f"seat {seat['name']} has no launch", "give it one in the team file")


def _commands(
    team: "results.Seats", workspace: "results.Workspace", due: "list[results.Seat]", land: bool
) -> list[consent.Commands]:
    """All that this `team up` would run."""
    found = [consent.launch(seat["name"], launches.command_of(seat), launches.folder_of(team, seat)) for seat in due]
    if land:
        return found + consent.setup_and_verify(workspace)
    return found + (consent.setup(workspace) if due and team["worktrees"] else [])


def _report(shell: Shell, team: "results.Seats", tmux: Tmux, outcomes: dict[str, Row], warnings: list[str]) -> int:
    if by_hand := [seat["name"] for seat in team["seats"] if not launches.launch_of(seat) and not seat["running"]]:
        for seat in shell.team.seat(seats=by_hand)["seats"]:
            outcomes[seat["name"]] = {"identity": seat["identity"], "status": "recorded"}
    rows = [{**_row(seat), **outcomes.get(seat["name"], {"status": "running"})} for seat in team["seats"]]
    result: dict[str, object] = {"seats": rows, "session": tmux.session}
    if LANDER in outcomes:
        result["lander"] = outcomes[LANDER]
        rows = [*rows, {"name": "the lander", **outcomes[LANDER]}]
    lines = [f"{row['name']}  {_WORDING[row['status'] or ''].format(**row)}" for row in rows]
    has_panes = any(row["status"] == "started" or row.get("reason") == SEE_PANE for row in rows)
    lines += [f"Watch them with: {tmux.attach_command()}"] if has_panes else []
    if team["worktrees"] and LANDER not in outcomes and not tmux.is_running(LANDER):
        lines.append("To have finished cards merged as well: team up --land")
    shell.report({**result, **({"warnings": warnings} if warnings else {})}, lambda: lines)
    return int(any(row["status"] == "failed" for row in rows))
