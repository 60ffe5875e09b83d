"""Who holds a card: claim, assign, offer and reclaim."""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamrpc.board import home, worktrees
from teamrpc.board.cards import cards, moves, preconditions, views
from teamrpc.board.mail import mail
from teamrpc.board.members import members, presence
from teamrpc.board.model import Card, Member
from teamrpc.board.tx import Tx
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.remedies import call
from teamrpc.protocol.text import counted

if TYPE_CHECKING:
    from teamrpc.board import stored
    from teamrpc.protocol import results
    from teamrpc.protocol.params import ActParams, MoveParams
    from teamrpc.protocol.params.work import AssignParams


def claim(tx: Tx, params: ActParams) -> results.CardResult:
    card = cards.require(tx, params["card"])
    if tx.is_caller(card.holder):
        if card.is_parked:
            raise preconditions.waits(card)
        resume(tx, card)
    else:
        moves.require(tx, "claim", card.id)
        take(tx, card, "claim", leased=0)
        mail.set_idle(tx, tx.me, None)
    return {"card": views.card(tx, card)}


def take(tx: Tx, card: Card, move: str, leased: int, former: Member | None = None) -> None:
    """Make the caller the holder. `former` is the holder whose lease has run out."""
    _require_own_attempt(tx, card)
    _make_way(tx, card)
    if former:
        _tell_trail(tx, card, f"was held by {former.name}, whose lease ran out")
    else:
        _tell_past(tx, card)
        if card.note_count:
            tx.warn(f"#{card.id} has {counted(card.note_count, 'note')} from before", call("show", card=card.id))
    changes: stored.CardChanges = {"holder": tx.me.id, "leased": leased}
    if not tx.connection.checkout.is_a_seats:
        changes["work"] = worktrees.work_in(tx, tx.connection.checkout, card)
        warn_if_behind(tx, card)
    moves.move(tx, card, move, f"from {former.name}" if former else "", **changes)
    tx.connection.just_took = card.id


def retake(tx: Tx, card: Card, former: Member) -> None:
    ousted = [id for id in [*(card.ousted or ()), former.id] if id != tx.me.id]
    take(tx, card, "retake", leased=1, former=former)
    cards.change(tx, card, ousted=ousted, lost_leases=card.lost_leases + 1)
    mail.tell(tx, former.id, card, f"Your lease on #{card.id} ran out, and {tx.me.name} has taken it. Leave it be.")


def resume(tx: Tx, card: Card) -> None:
    """The caller turns to a card that it holds already."""
    _require_own_attempt(tx, card)
    checkout, work = tx.connection.checkout, card.work
    if card.lane not in ("plan", "execute"):
        return
    is_its_own = work is not None and work.get("by", card.holder) == tx.me.id
    if is_its_own and work and checkout.root == checkout.main and not worktrees.is_callers(tx, work["worktree"]):
        return  # It calls from the main worktree in passing.
    _make_way(tx, card)
    if not is_its_own or (work and work.get("returned") and not card.leased):
        _tell_past(tx, card)
    if not checkout.is_a_seats:
        cards.change(tx, card, work=worktrees.work_in(tx, checkout, card))


def _require_own_attempt(tx: Tx, card: Card) -> None:
    if tx.attempt and tx.attempt.card != card.id:
        message = f"`team run` has started you for #{tx.attempt.card} alone"
        raise Refusal("attempt.card", message, "finish that and end your turn; other cards get agents of their own")


def _make_way(tx: Tx, card: Card) -> None:
    if card.unrecorded or not home.is_on_base(tx, tx.connection.checkout, home.base_of(tx, card)):
        from teamrpc.board.work import trail

        trail.make_way(tx, card)


def _tell_past(tx: Tx, card: Card) -> None:
    """Tell the caller where another member worked on the card, and why it came back if it did."""
    if card.work and card.work.get("by") != tx.me.id and not card.work.get("home"):
        _tell_trail(tx, card, "was begun before")
    if card.work and card.work.get("returned"):
        tx.warn(f"#{card.id} was submitted before, and came back; its card says why", call("show", card=card.id))


def _tell_trail(tx: Tx, card: Card, what: str) -> None:
    from teamrpc.board.work import trail

    tx.warn(f"#{card.id} {what}: {trail.describe(tx, card)}")


def warn_if_behind(tx: Tx, card: Card) -> None:
    """Warn if the caller's branch lacks the commits by which the card's blockers landed."""
    blockers = filter(None, (cards.find(tx, id) for id in card.all_blockers))
    if commits := {commit: each.id for each in blockers if each.work and (commit := each.work.get("landed"))}:
        tx.afterwards.append(lambda: tx.connection.checkout.lacking(commits))


def assign(tx: Tx, params: AssignParams) -> results.Handoff:
    card = moves.require(tx, "assign", params["card"])
    receiver = members.require(tx, params["to"])
    note = params.get("note", "")
    moves.move(tx, card, "assign", f"to {receiver.name}", note, holder=receiver.id)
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
