"""Seats: the members that the team file declares, and the identities minted for their panes."""

import os
from typing import TYPE_CHECKING, TypedDict

from teamrpc.board import arrival, home, members, presence, pulling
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


def record_panes(turn: Turn, params: SeatParams) -> "shapes.Seats":
    if not turn.is_caller(OWNER_ID):
        who = turn.caller_name or turn.line.identity or "nobody (no terminal, and no TEAM_ID)"
        raise Refusal("up.caller", f"only the owner starts seats; this call is {who}", "run it at a terminal")
    pulling.require_team_file(turn, "up")
    declared = turn.settings.seats
    if params.get("home"):
        home.record(turn, turn.line.checkout.root, chosen=True)
    elif not declared:
        raise Refusal("up.seats", "the team file declares no seats", "add `seats:` to .agents/team.yaml")
    for name in params.get("seats", []):
        if name.lower() not in declared:
            raise Refusal("up.seat", f"{quoted(name)} is not a seat{did_you_mean(name, declared)}", "team round")
    chosen = [name.lower() for name in params.get("seats", [])] or [
        key for key, seat in declared.items() if not seat.get("stopped")
    ]
    return {"seats": [_record_pane(turn, members.require(turn, name)) for name in dict.fromkeys(chosen)]}


def _record_pane(turn: Turn, seat: Member) -> "shapes.Seat":
    if seat.pane and presence.of(turn, seat).state != "gone":
        return {"name": seat.name, "identity": seat.pane, "running": True}
    pane = f"{arrival.PANE_PREFIX}{seat.name}:{os.urandom(8).hex()}"
    turn.store.run("members.forget_identities", member=seat.id)
    turn.store.run("links.forget", member=seat.id)
    turn.store.insert("identities", {"id": pane, "member": seat.id})
    members.change(turn, seat, pane=pane, joined=1, called_at=turn.now, gone_at=None, busy=0)
    turn.log("seated", detail=seat.name)
    return {"name": seat.name, "identity": pane, "running": False}
