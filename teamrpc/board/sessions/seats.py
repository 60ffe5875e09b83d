"""Seats: the members that the team file declares, and the identities that `team up` gives them."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from teamrpc.board import home, source_status
from teamrpc.board.cards import cards
from teamrpc.board.members import admission, members, presence
from teamrpc.board.model import OWNER_ID, Member
from teamrpc.board.sessions import troubles
from teamrpc.board.tx import Tx
from teamrpc.protocol.refusal import Refusal, did_you_mean
from teamrpc.protocol.remedies import call, run
from teamrpc.protocol.text import quoted

if TYPE_CHECKING:
    from teamrpc.protocol import results
    from teamrpc.protocol.params.sessions import SeatParams


def declare(tx: Tx) -> None:
    """Give each seat a row, so that cards and mail can wait for it."""
    for seat in tx.settings.seats.values():
        if not members.named(tx, seat["name"]):
            members.create(tx, seat["name"], joined=False)


def record_panes(tx: Tx, params: SeatParams) -> results.Seats:
    if not tx.is_caller(OWNER_ID):
        who = tx.caller_name or tx.connection.identity or "nobody (no terminal, and no TEAM_ID)"
        raise Refusal("up.caller", f"only the owner starts and stops seats; this call is {who}", "run it at a terminal")
    source_status.require_team_file(tx, "up")
    step = params.get("step")
    if params.get("home"):
        if tx.connection.checkout.is_remote:
            raise Refusal("up.home", "the server cannot read this checkout's files", "run it on the server's machine")
        home.record(tx, tx.connection.checkout.root, chosen=True)
    elif not tx.settings.seats and step != "look":
        start = run("team up --agent claude --seats 3")
        raise Refusal("up.seats", "the team file declares no seats", start, "add `seats:` to .agents/team.yaml")
    is_ending = step in ("stopping", "down")
    chosen = _chosen(tx, params.get("seats", []), even_stopped=is_ending)
    for key in chosen if is_ending else ():
        _end(tx, members.require(tx, key), has_ended=step == "down")
    result = seating(tx, chosen)
    for view in result["seats"]:
        # An identity that was only recorded may be in use by hand, so only a launch replaces it.
        lacks_one = step is None and (not view["identity"] or view["state"] == "gone")
        if not view["running"] and (step == "launch" or lacks_one):
            view["identity"] = _new_identity(tx, members.require(tx, view["name"]))
            view["state"] = "live"
    return result


def _chosen(tx: Tx, names: list[str], even_stopped: bool) -> list[str]:
    declared = tx.settings.seats
    for name in names:
        if name.lower() not in declared:
            raise Refusal("up.seat", f"{quoted(name)} is not a seat{did_you_mean(name, declared)}", call("round"))
    every = [key for key, seat in declared.items() if even_stopped or not seat.get("stopped")]
    return list(dict.fromkeys(name.lower() for name in names)) or every


def _end(tx: Tx, seat: Member, has_ended: bool) -> None:
    """The owner means the seat to end, so the lead is not told that it has died."""
    members.change(tx, seat, end_known=1)
    if has_ended and seat.pane and not (found := presence.of(tx, seat)).connected and found.state != "gone":
        members.mark_gone(tx, seat)
        members.change(tx, seat, paused_until=None)
        tx.log("unseated", detail=seat.name)


def seating(tx: Tx, keys: list[str]) -> results.Seats:
    settings, caller = tx.settings, tx.connection.checkout
    return {
        "project": home.project(tx),
        "home": caller.main or caller.root if home.in_another_clone(tx) else home.folder(tx),
        "base": home.base(tx) or "HEAD",
        "worktrees": settings.workspace_mode == "worktree",
        "trust": settings.trust,
        "source": settings.source,
        "seats": [_view(tx, members.require(tx, key)) for key in keys],
    }


def _view(tx: Tx, seat: Member) -> results.Seat:
    found, declared = presence.of(tx, seat), tx.settings.seats[seat.name_key]
    at_work = found.state == "live" and bool(found.open or cards.leased_by(tx, seat))
    return {
        "name": seat.name,
        "identity": seat.pane if tx.is_caller(OWNER_ID) else None,
        "running": bool(seat.pane) and (found.connected or at_work),
        "connected": found.connected,
        "state": found.state,
        "listening": found.listening,
        "agent": declared.get("agent"),
        "launch": declared.get("launch") or None,
        "cli": declared.get("cli"),
        "cwd": declared.get("cwd"),
    }


def _new_identity(tx: Tx, seat: Member) -> str:
    pane = f"{admission.PANE_PREFIX}{seat.name}:{os.urandom(8).hex()}"
    members.cut_off(tx, seat)
    members.add_identity(tx, seat, pane)
    members.change(tx, seat, pane=pane, joined=1, called_at=tx.now, gone_at=None, busy=0, planning_until=None)
    members.change(tx, seat, tmux_pane=None, reminded=None, end_known=None)
    troubles.clear(tx, seat)
    for card in cards.held_by(tx, seat):
        if card.lane == "execute":  # The time for which the seat was down is no stall, or the lead would reclaim it.
            cards.change(tx, card, written_at=tx.now)
    tx.log("seated", detail=seat.name)
    return pane
