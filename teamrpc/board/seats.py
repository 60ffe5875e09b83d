"""Seats: the members that the team file declares, and the identities minted for their panes."""

import os
from typing import TYPE_CHECKING, Literal, TypedDict

from teamrpc.board import arrival, cards, home, members, presence, pulling
from teamrpc.board.rows import OWNER_ID, Member
from teamrpc.board.turn import Turn
from teamrpc.refusal import Refusal, did_you_mean
from teamrpc.text import quoted

if TYPE_CHECKING:
    from teamrpc import shapes


def declare(turn: Turn) -> None:
    """Give each seat a row, so that cards and mail can wait for it."""
    for seat in turn.settings.seats.values():
        if not members.named(turn, seat["name"]):
            members.create(turn, seat["name"], joined=False)


class SeatParams(TypedDict, total=False):
    seats: list[str]
    home: bool
    step: Literal["look", "launch", "down"]


def record_panes(turn: Turn, params: SeatParams) -> "shapes.Seats":
    if not turn.is_caller(OWNER_ID):
        who = turn.caller_name or turn.line.identity or "nobody (no terminal, and no TEAM_ID)"
        raise Refusal("up.caller", f"only the owner starts and stops seats; this call is {who}", "run it at a terminal")
    pulling.require_team_file(turn, "up")
    declared = turn.settings.seats
    if params.get("home"):
        if turn.line.checkout.is_far:
            raise Refusal("up.home", "the server cannot read this checkout's files", "run it on the server's machine")
        home.record(turn, turn.line.checkout.root, chosen=True)
    elif not declared:
        raise Refusal("up.seats", "the team file declares no seats", "add `seats:` to .agents/team.yaml")
    for name in params.get("seats", []):
        if name.lower() not in declared:
            raise Refusal("up.seat", f"{quoted(name)} is not a seat{did_you_mean(name, declared)}", "team round")
    chosen = [name.lower() for name in params.get("seats", [])] or [
        key for key, seat in declared.items() if not seat.get("stopped") or params.get("step") == "down"
    ]
    chosen, step = list(dict.fromkeys(chosen)), params.get("step")
    if step == "down":
        for seat in (members.require(turn, key) for key in chosen):
            if seat.pane and not presence.of(turn, seat).connected and presence.of(turn, seat).state != "gone":
                members.change(turn, seat, gone_at=turn.now, idle=None, nudged=None, busy=0, paused_until=None)
                turn.log("unseated", detail=seat.name)
    result = seating(turn, chosen)
    if step in (None, "launch"):
        for view in result["seats"]:
            # An identity that was only recorded may be in use by hand, so only a launch replaces it.
            if not view["running"] and (step or not view["identity"] or view["state"] == "gone"):
                view["identity"] = _mint_pane(turn, members.require(turn, view["name"]))
                view["state"] = "live"
    return result


def seating(turn: Turn, keys: list[str]) -> "shapes.Seats":
    settings, caller = turn.settings, turn.line.checkout
    return {
        "project": home.project(turn),
        "home": caller.main or caller.root if home.in_another_clone(turn) else home.folder(turn),
        "base": home.base(turn),
        "worktrees": settings.workspace_mode == "worktree",
        "trust": settings.trust,
        "source": settings.source,
        "seats": [_view(turn, members.require(turn, key)) for key in keys],
    }


def _view(turn: Turn, seat: Member) -> "shapes.Seat":
    standing, declared = presence.of(turn, seat), turn.settings.seats[seat.name_key]
    at_work = standing.state == "live" and bool(standing.open or cards.leased_by(turn, seat))
    return {
        "name": seat.name,
        "identity": seat.pane if turn.is_caller(OWNER_ID) else None,
        "running": bool(seat.pane) and (standing.connected or at_work),
        "connected": standing.connected,
        "state": standing.state,
        "listening": standing.listening,
        "launch": declared.get("launch") or None,
        "cli": declared.get("cli"),
        "cwd": declared.get("cwd"),
    }


def _mint_pane(turn: Turn, seat: Member) -> str:
    pane = f"{arrival.PANE_PREFIX}{seat.name}:{os.urandom(8).hex()}"
    turn.store.run("members.forget_identities", member=seat.id)
    turn.store.run("links.forget", member=seat.id)
    turn.store.insert("identities", {"id": pane, "member": seat.id})
    members.change(turn, seat, pane=pane, joined=1, called_at=turn.now, gone_at=None, busy=0, planning_until=None)
    turn.log("seated", detail=seat.name)
    return pane
