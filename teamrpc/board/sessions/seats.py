"""Seats: the members that the team file declares, and the identities minted for their panes."""

import os
from typing import TYPE_CHECKING, Literal, TypedDict

from teamrpc.board import home
from teamrpc.board.cards import cards
from teamrpc.board.members import admission, members, presence
from teamrpc.board.model import OWNER_ID, Member
from teamrpc.board.tx import Tx
from teamrpc.board.work import pulling
from teamrpc.protocol.refusal import Refusal, did_you_mean
from teamrpc.protocol.text import quoted

if TYPE_CHECKING:
    from teamrpc.protocol import results


def declare(tx: Tx) -> None:
    """Give each seat a row, so that cards and mail can wait for it."""
    for seat in tx.settings.seats.values():
        if not members.named(tx, seat["name"]):
            members.create(tx, seat["name"], joined=False)


class SeatParams(TypedDict, total=False):
    seats: list[str]
    home: bool
    step: Literal["look", "launch", "down"]


def record_panes(tx: Tx, params: SeatParams) -> "results.Seats":
    if not tx.is_caller(OWNER_ID):
        who = tx.caller_name or tx.connection.identity or "nobody (no terminal, and no TEAM_ID)"
        raise Refusal("up.caller", f"only the owner starts and stops seats; this call is {who}", "run it at a terminal")
    pulling.require_team_file(tx, "up")
    declared = tx.settings.seats
    if params.get("home"):
        if tx.connection.checkout.is_remote:
            raise Refusal("up.home", "the server cannot read this checkout's files", "run it on the server's machine")
        home.record(tx, tx.connection.checkout.root, chosen=True)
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
        for seat in (members.require(tx, key) for key in chosen):
            if seat.pane and not presence.of(tx, seat).connected and presence.of(tx, seat).state != "gone":
                members.change(tx, seat, gone_at=tx.now, idle=None, nudged=None, busy=0, paused_until=None)
                tx.log("unseated", detail=seat.name)
    result = seating(tx, chosen)
    if step in (None, "launch"):
        for view in result["seats"]:
            # An identity that was only recorded may be in use by hand, so only a launch replaces it.
            if not view["running"] and (step or not view["identity"] or view["state"] == "gone"):
                view["identity"] = _mint_pane(tx, members.require(tx, view["name"]))
                view["state"] = "live"
    return result


def seating(tx: Tx, keys: list[str]) -> "results.Seats":
    settings, caller = tx.settings, tx.connection.checkout
    return {
        "project": home.project(tx),
        "home": caller.main or caller.root if home.in_another_clone(tx) else home.folder(tx),
        "base": home.base(tx),
        "worktrees": settings.workspace_mode == "worktree",
        "trust": settings.trust,
        "source": settings.source,
        "seats": [_view(tx, members.require(tx, key)) for key in keys],
    }


def _view(tx: Tx, seat: Member) -> "results.Seat":
    standing, declared = presence.of(tx, seat), tx.settings.seats[seat.name_key]
    at_work = standing.state == "live" and bool(standing.open or cards.leased_by(tx, seat))
    return {
        "name": seat.name,
        "identity": seat.pane if tx.is_caller(OWNER_ID) else None,
        "running": bool(seat.pane) and (standing.connected or at_work),
        "connected": standing.connected,
        "state": standing.state,
        "listening": standing.listening,
        "launch": declared.get("launch") or None,
        "cli": declared.get("cli"),
        "cwd": declared.get("cwd"),
    }


def _mint_pane(tx: Tx, seat: Member) -> str:
    pane = f"{admission.PANE_PREFIX}{seat.name}:{os.urandom(8).hex()}"
    tx.store.run("members.forget_identities", member=seat.id)
    tx.store.run("links.forget", member=seat.id)
    tx.store.insert("identities", {"id": pane, "member": seat.id})
    members.change(tx, seat, pane=pane, joined=1, called_at=tx.now, gone_at=None, busy=0, planning_until=None)
    tx.log("seated", detail=seat.name)
    return pane
