"""Taking a card off the board, and bringing a dropped or finished one back."""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamrpc.board.cards import blockers, cards, moves, views
from teamrpc.board.mail import mail
from teamrpc.board.tx import Tx
from teamrpc.protocol.remedies import call
from teamrpc.protocol.text import card_list

if TYPE_CHECKING:
    from teamrpc.protocol import results
    from teamrpc.protocol.params import MoveParams


def drop(tx: Tx, params: MoveParams) -> results.CardResult:
    card = moves.require(tx, "drop", params["card"])
    mail.tell(tx, card.holder, card, f"{tx.me.name} has dropped #{card.id}. Stop working on it.")
    moves.move(tx, card, "drop", note=params.get("note"), holder=None, block=None, blocked_on=None)
    blockers.follow(tx)
    if card.landed_at is None and (waiting := tx.store.values("blockers.dependent_ids", blocker=card.id, limit=9)):
        tx.warn(f"#{card.id} is still a blocker of {card_list(waiting)}, which will wait until that is changed")
    if card.open_children:
        tx.warn(f"the children of #{card.id} stay on the board", call("list", parent=card.id))
    parent = cards.find(tx, card.parent) if card.parent else None
    if parent and parent.stage == "ready" and not parent.landed_children:
        tx.warn(f"#{parent.id} has no child left, and can be pulled like any card", call("show", card=parent.id))
    return {"card": views.card(tx, card)}


def reopen(tx: Tx, params: MoveParams) -> results.CardResult:
    card = moves.require(tx, "reopen", params["card"])
    moves.move(
        tx,
        card,
        "reopen",
        note=params.get("note"),
        landed_at=None,
        done_by=None,
        approval=None,
        review=None,
        work=None if card.landed_at or not card.work else {**card.work, "returns": 0, "returned": None},
        lost_leases=0,
        blocked_on=None,
    )
    tx.edges_changed = True
    blockers.follow(tx)
    return {"card": views.card(tx, card)}
