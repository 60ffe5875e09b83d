"""`team down`: ending seats' launches. Their cards, mail, branches and uncommitted work all stay."""

import os
import time
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple, TypedDict

from teamagents.seats import launches, processes, removal
from teamagents.seats.tmux import LANDER, Pane, Tmux
from teamrpc.protocol.times import moment
from teamshell.shell import Shell
from teamshell.worktrees import making
from teamshell.worktrees.consent import Consent

if TYPE_CHECKING:
    from teamrpc.protocol import results

_SECONDS_TO_DISCONNECT = 10


class DownParams(TypedDict, total=False):
    seats: Annotated[list[str], "seats' names; left out, all"]


class Outcome(NamedTuple):
    status: Literal["stopped", "down", "running"]
    warning: str | None = None


def down(shell: Shell, params: DownParams) -> int:
    chosen = params.get("seats", [])
    shell.team.seat(seats=chosen, step="look")  # Anybody but the owner is refused before anything is ended.
    consent = Consent(shell.checkout, "down")
    with consent.exclusively():  # Otherwise `team up` could start a seat in a worktree that is about to be removed.
        # With no names, `seat` would leave out those that are marked `stopped`, and they may still be running.
        team = shell.team.seat(seats=chosen, step="look") if chosen else shell.team.health()
        tmux = Tmux(team["project"], consent.team_key, os.environ)
        panes = {seat["name"]: tmux.panes(seat["name"]) for seat in team["seats"]}
        if in_tmux := [name for name in panes if panes[name]]:
            shell.team.seat(seats=in_tmux, step="stopping")
        # The others are the lander, and seats that are no longer declared.
        others = set() if chosen else {pane.seat for pane in tmux.all_panes()} - {name.lower() for name in panes}
        panes |= {name: tmux.panes(name) for name in sorted(others)}
        ended, outcomes = _end_launches(tmux, panes), {}
        for name in panes:
            if left := processes.find([tmux.tag(name)]):
                outcomes[name] = Outcome("running", f"{name} could not be ended: it is {processes.listed(left)}")
            elif name in others:
                outcomes[name] = Outcome("stopped")
            else:
                outcomes[name] = _vacate(shell, launches.require_home(team), name, panes[name], name in ended)
    return _report(shell, outcomes)


def _report(shell: Shell, outcomes: dict[str, Outcome]) -> int:
    result: dict[str, object] = {
        "seats": [{"name": name, "status": outcome.status} for name, outcome in outcomes.items() if name != LANDER]
    }
    if LANDER in outcomes:
        result["lander"] = {"status": outcomes[LANDER].status}
    if warnings := [outcome.warning for outcome in outcomes.values() if outcome.warning]:
        result["warnings"] = warnings
    lines = [f"{'the lander' if name == LANDER else name}  {outcome.status}" for name, outcome in outcomes.items()]
    shell.report(result, lambda: lines)
    return int(any(outcome.status == "running" for outcome in outcomes.values()))


def _end_launches(tmux: Tmux, panes: dict[str, list[Pane]]) -> set[str]:
    """End all that the seats' panes have started, and close the panes. Return the seats that had anything running."""
    pids = {name: [pane.pid for pane in panes[name] if pane.pid] for name in panes}
    running = {name for name in panes if processes.find([tmux.tag(name)], pids[name])}
    processes.end([tmux.tag(name) for name in running], [pid for name in running for pid in pids[name]])
    for each in panes.values():
        for pane in each:
            tmux.close(pane)
    return running


def _vacate(shell: Shell, home: str, name: str, panes: list[Pane], was_ended: bool) -> Outcome:
    """Mark the seat as gone and remove its worktree, unless an agent that was started by hand may be on it."""
    deadline = time.monotonic() + _SECONDS_TO_DISCONNECT
    while (seat := shell.team.seat(seats=[name], step="look")["seats"][0])["connected"]:
        if not was_ended or time.monotonic() > deadline:
            return Outcome("running", f"{name} runs outside tmux; end it in its own terminal")
        time.sleep(0.05)
    if not was_ended and _is_at_work(shell, seat):
        leave = f"if it has ended, run: TEAM_ID={seat['identity']} team leave"
        return Outcome("running", f"{name} is at work outside tmux; end it in its own terminal, or {leave}")
    shell.team.seat(seats=[name], step="down")
    path = making.path_of(home, name)
    if seat["state"] in ("live", "quiet") and not any(pane.pid for pane in panes) and os.path.exists(path):
        why: str | None = f"{name} was {seat['state']} with no pane running, so an agent may be using it"
    else:
        why = removal.remove(home, path)
    return Outcome("stopped" if panes or was_ended else "down", why and f"kept {path}: {why}")


def _is_at_work(shell: Shell, seat: "results.Seat") -> bool:
    """Whether an agent with no connection seems to be on the seat: live with a card, or quiet with a lease running."""
    if seat["running"] or seat["state"] not in ("live", "quiet"):
        return seat["running"]
    cards = [card for card in shell.team.list(holder=seat["name"])["cards"] if card["lane"] != "done"]
    leases = [moment(until) for card in cards if (until := card["lease_until"])]
    return bool(cards) if seat["state"] == "live" else max(leases, default=0) > time.time()
