"""Who holds a card: claim, assign, offer and reclaim."""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamrpc.board import worktrees
from teamrpc.board.cards import cards, moves, views
from teamrpc.board.mail import mail
from teamrpc.board.members import members, presence
from teamrpc.board.model import Card
from teamrpc.board.tx import Tx

if TYPE_CHECKING:
    from teamrpc.protocol import results
    from teamrpc.protocol.params import ActParams, MoveParams
    from teamrpc.protocol.params.work import AssignParams


def claim(tx: Tx, params: ActParams) -> results.CardResult:
    card = cards.require(tx, params["card"])
    if not tx.is_caller(card.holder):
        moves.require(tx, "claim", card.id)
        take(tx, card, "claim", leased=0)
        mail.set_idle(tx, tx.me, None)
    return {"card": views.card(tx, card)}


def take(tx: Tx, card: Card, move: str, leased: int, detail: str = "") -> None:
    """Make the caller the holder, at work in its own worktree."""
    checkout = tx.connection.checkout
    moves.move(tx, card, move, detail, holder=tx.me.id, leased=leased, work=worktrees.work_in(tx, checkout))
    # Its blockers have landed on the base, which this worktree may not have caught up with.
    blockers = filter(None, (cards.find(tx, id) for id in card.fields.get("blocked_by", ())))
    if commits := {commit: each.id for each in blockers if each.work and (commit := each.work.get("landed"))}:
        tx.afterwards.append(lambda: checkout.lacking(commits))


def assign(tx: Tx, params: AssignParams) -> results.Handoff:
    card = moves.require(tx, "assign", params["card"])
    receiver = members.require(tx, params["to"])
    note = params.get("note", "")
    moves.move(tx, card, "assign", f"to {receiver.name}", note, holder=receiver.id, work=None)
    mail.set_idle(tx, receiver, None)
    if receiver is tx.me:
        return {"card": views.card(tx, card), "told": []}
    mail.post(tx, receiver, "handoff", note or card.title, card=card, passing=True)
    mail.warn_if_unheard(tx, receiver)
    return {"card": views.card(tx, card), "told": [receiver.name]}


def offer(tx: Tx, params: MoveParams) -> results.Handoff:
    card = moves.require(tx, "offer", params["card"])
    note = params.get("note", "")
    moves.move(tx, card, "offer", note=note, offered_at=tx.now)
    peers = presence.live_peers(tx)
    for peer in peers:
        tx.store.prefetch("cards.any_held_by", holder=peer.id)
    for peer in peers:
        free = not tx.store.row("cards.any_held_by", holder=peer.id)
        mail.post(tx, peer, "offer", note or card.title, card=card, wakes=free, expires=True, passing=True)
    if not peers:
        tx.warn("no other member is live, so nobody was told; the offer stands in the round")
    return {"card": views.card(tx, card), "told": [peer.name for peer in peers]}


def reclaim(tx: Tx, params: ActParams) -> results.Reclaimed:
    card = moves.require(tx, "reclaim", params["card"])
    holder = cards.holder_of(tx, card)
    return_to_backlog(tx, card, "reclaim", f"from {holder.name}" if holder else "")
    paths = []
    if holder:
        mail.tell(tx, holder.id, card, f"{tx.me.name} has taken #{card.id} back. Stop working on it.")
        paths = [] if presence.has_stopped(tx, holder) else tx.store.values("holds.of_member", member=holder.id)
    return {"card": views.card(tx, card), "former_holder": holder.name if holder else None, "paths_held": paths}


def return_to_backlog(tx: Tx, card: Card, move: str, detail: str = "") -> None:
    """Notes, contract and approval stay. So does a review, unless the caller is the one who signed it."""
    review = None if card.review and tx.is_caller(card.review["member"]) else card.review
    moves.move(tx, card, move, detail, holder=None, block=None, review=review)
