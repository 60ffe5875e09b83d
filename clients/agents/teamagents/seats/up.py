"""`team up`: giving each seat an identity, and starting its launch under it."""

import os
from typing import TYPE_CHECKING, Annotated, TypedDict

from teamagents import hosts
from teamagents.seats import host_setup, launches, pane, places, processes, trial
from teamagents.seats.seating import Row, Seating, owners_environ
from teamagents.seats.starting import SEE_PANE
from teamagents.seats.tmux import LANDER, Tmux
from teamrpc.protocol.params.sessions import Home
from teamrpc.protocol.refusal import Invalid, Refusal
from teamshell.shell import Shell
from teamshell.worktrees import consent

if TYPE_CHECKING:
    from teamrpc.protocol import results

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
    if params.get("here") and (params.get("no_launch") or shell.as_json):
        raise Invalid("up.invocation", "--here is used with neither --no-launch nor --json")
    for flag in ("agent", "land"):
        if params.get(flag) and (params.get("here") or params.get("no_launch")):
            raise Invalid("up.invocation", f"--{flag} is used with neither --here nor --no-launch")
    shell.team.seat(home=params.get("home", False), step="look")  # Anybody but the owner is refused here.
    if agent := params.get("agent"):
        from teamagents.seats import declaring

        declaring.declare(shell, agent, " ".join(params.get("seats", [])))
        return _launch(shell, {**params, "seats": [], "land": True})
    has_seats = bool(shell.team.health()["seats"])
    if has_seats and not params.get("no_launch"):
        return _launch(shell, params)
    if params.get("home") and not has_seats:
        shell.report({"seats": []}, lambda: [f"the home checkout is now {shell.checkout.root}"])
        return 0
    # This records the identities, for --no-launch. If there are no seats, it is the board that refuses.
    seats = [_row(seat) for seat in shell.team.seat(seats=params.get("seats", []))["seats"]]
    shell.report({"seats": seats}, lambda: [f"{seat['name']}  TEAM_ID={seat['identity']}" for seat in seats])
    return 0


def _launch(shell: Shell, params: UpParams) -> int:
    here, land, record = params.get("here"), params.get("land", False), consent.Consent(shell.checkout, "up")
    with record.exclusively():
        team, workspace = shell.team.seat(seats=params.get("seats", []), step="look"), shell.team.workspace()
        tmux, home = Tmux(team["project"], record.team_key, owners_environ(team)), launches.require_home(team)
        for seat in team["seats"]:
            # A pane outlives its connection if a shared store restarts, and is not to be killed for that.
            seat["running"] = seat["running"] or tmux.is_running(seat["name"])
        due = [seat for seat in team["seats"] if launches.launch_of(seat) and not seat["running"]]
        if here:
            _require_one(team)
        elif due or land:
            tmux.require()
        consent.require(shell, _commands(team, workspace, due, land), yes=params.get("yes", False))
        for seat in [] if team["worktrees"] else due:
            launches.require_folder(team, seat)
        if due and "agent" in params:
            commit = places.start_commit(home, team["base"], workspace["branch"])
            trial.try_base(shell, home, commit, workspace, "start with `team up --land`")
        warnings = _ready_hosts(shell, params, due, home)
        # An agent can outlive a pane that was killed, and would work on beside its successor.
        if left := processes.end([tmux.tag(seat["name"]) for seat in due]):
            raise Refusal("up.running", f"an earlier launch still runs, as {processes.listed(left)}", "end it yourself")
        places.adopt_worktrees(home, shell.team.health()["seats"])
        with places.preparing(home, team, workspace, [seat["name"] for seat in due]) as place_of:
            seating = Seating(shell, team, workspace, place_of)
            if not here:
                return _report(shell, team, tmux, seating.start_all(tmux, due, land), warnings)
            launch = seating.launch(due[0])
    shell.warn(warnings)
    shell.close()
    return pane.run(launch)


def _ready_hosts(shell: Shell, params: UpParams, due: "list[results.Seat]", home: str) -> list[str]:
    """`--yes` alone approves commands. A host's settings change only with `--agent` too, or after a question."""
    used = [hosts.load(name) for name in dict.fromkeys(filter(None, map(launches.host_of, due)))]
    yes = params.get("yes", False)
    can_ask = not yes and os.isatty(0) and not shell.as_json
    if can_ask or (yes and "agent" in params):
        return host_setup.offer(shell, used, home, ask=can_ask)
    return host_setup.warnings_for(used)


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
