"""A seat's worktree is on the branch of the card that the seat works on."""

from __future__ import annotations

import json
import os
from functools import partial
from typing import TYPE_CHECKING, cast

from teamrpc.board import home, worktrees
from teamrpc.board.cards import cards, moves, views
from teamrpc.board.model import Card
from teamrpc.board.tx import Tx
from teamrpc.board.work import assignment
from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace import branches
from teamrpc.workspace.checkout import Checkout
from teamrpc.workspace.worktrees import switching

if TYPE_CHECKING:
    from teamrpc.board import stored
    from teamrpc.protocol import results


def put_on(tx: Tx, id: str) -> results.Card | Refusal:
    """Switch the caller's worktree to the card's branch, or else give the card back.

    The refusal is returned and not raised, so that giving the card back is committed.
    """
    card, checkout = cards.require(tx, id, even_hidden=True), tx.connection.checkout
    here, known = worktrees.address(tx, checkout), _branch_of(card.work)
    old: stored.Work = card.work or {"worktree": "", "branch": None}
    is_there = known and old["worktree"] == here and not old.get("left") and checkout.branch()
    if is_there or not tx.is_caller(card.holder) or card.lane not in ("plan", "execute"):
        return views.card(tx, card)
    branch, base = known or branches.of_card(tx.settings.branch, id), home.base_of(tx, card)
    if not base:
        return _give_back(tx, card, no_base())
    switched = tx.outside(f"switch to {branch}", partial(_switch, checkout, branch, base, anew=not known))
    if isinstance(switched, Refusal):
        return _give_back(tx, card, switched)
    work: stored.Work = {**old, "worktree": here, "base": base, "by": tx.me.id, "left": False, "home": False}
    work["branch"] = work["seat_branch"] = switched["branch"]
    if switched["is_new"]:
        work["start"], work["tip"] = switched["commit"], None
    if not switched["is_new"] or home.in_another_clone(tx):  # Another clone's base may be behind.
        assignment.warn_if_behind(tx, card)
    cards.change(tx, card, work=work)
    for warning in switched["warnings"]:
        tx.warn(warning)
    return views.card(tx, card)


def _switch(checkout: Checkout, branch: str, base: str, anew: bool) -> switching.Switched | Refusal:
    if checkout.is_remote:
        answer = checkout.ask(f"switch {json.dumps([branch, base, anew])}")
        error = answer.get("error") if isinstance(answer, dict) else None
        return Refusal.from_error(error) if error else cast(switching.Switched, answer)
    try:
        return switching.switch(checkout, branch, base, anew)
    except Refusal as refusal:
        return refusal


def no_base() -> Refusal:
    message = "there is no base for cards to land on, since the home checkout has not been on a branch"
    return Refusal("base.unknown", message, "check a branch out there", "set workspace.base in the team file")


def _branch_of(work: stored.Work | None) -> str | None:
    """The branch that a seat has begun the card on. On a board upgraded from format 1, that may be `team/SEAT`."""
    if not work:
        return None
    folder, seat = os.path.split(work["worktree"])
    on_seats_own = folder.endswith("/.worktrees") and work["branch"] == f"team/{seat}"
    return work.get("seat_branch") or (work["branch"] if on_seats_own else None)


def _give_back(tx: Tx, card: Card, refusal: Refusal) -> Refusal:
    if tx.connection.just_took == card.id:
        moves.move(tx, card, "put back", refusal.message, holder=None)
    else:
        cards.change(tx, card, leased=0)
    return Refusal(refusal.id, f"#{card.id} was not taken: {refusal.message}", *refusal.remedies)
