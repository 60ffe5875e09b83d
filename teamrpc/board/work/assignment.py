"""Who holds a card: claim, assign, offer and reclaim."""

from typing import TYPE_CHECKING, Any, NotRequired, TypedDict

from teamrpc.board import worktrees
from teamrpc.board.cards import blockers, cards, moves, signatures, views
from teamrpc.board.mail import mail
from teamrpc.board.members import members, presence
from teamrpc.board.model import Card, Member
from teamrpc.board.tx import Tx
from teamrpc.protocol import card_fields
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.times import span

if TYPE_CHECKING:
    from teamrpc.protocol import results


class CardParams(TypedDict):
    card: str | int


def here(tx: Tx) -> dict[str, Any]:
    return worktrees.work_in(tx, tx.connection.checkout)


def _free_card(tx: Tx, action: str, id: object) -> Card:
    card = moves.require(tx, action, id)
    blockers.refuse_while_waiting(card)
    if action != "offer":
        moves.refuse_full_lane(tx, "plan")
    return card


def claim(tx: Tx, params: CardParams) -> "results.CardResult":
    card = cards.require(tx, params["card"])
    if not tx.is_caller(card.holder):
        _free_card(tx, "claim", card.id)
        cards.write(tx, card, "claimed", holder=tx.me.id, lane="plan", work=here(tx))
        mail.set_idle(tx, tx.me, None)
        warn_of_missing_commits(tx, card)
    return {"card": views.card(tx, card)}


class AssignParams(TypedDict):
    card: str | int
    to: str
    note: NotRequired[str]
    key: NotRequired[str]


def assign(tx: Tx, params: AssignParams) -> "results.Handoff":
    card = _free_card(tx, "assign", params["card"])
    receiver = members.require(tx, params["to"])
    note = params.get("note", "")
    cards.write(tx, card, "assigned", f"to {receiver.name}", note, holder=receiver.id, lane="plan", work=None)
    mail.set_idle(tx, receiver, None)
    if receiver is tx.me:
        return {"card": views.card(tx, card), "told": []}
    mail.post(tx, receiver, "handoff", note or card.title, card=card, passing=True)
    mail.warn_if_unheard(tx, receiver)
    return {"card": views.card(tx, card), "told": [receiver.name]}


class OfferParams(TypedDict):
    card: str | int
    note: NotRequired[str]
    key: NotRequired[str]


def offer(tx: Tx, params: OfferParams) -> "results.Handoff":
    from teamrpc.board.mail.messages import live_peers

    card = _free_card(tx, "offer", params["card"])
    note = params.get("note", "")
    cards.write(tx, card, "offered", note=note, offered_at=tx.now)
    peers = live_peers(tx)
    for peer in peers:
        tx.store.prefetch("cards.any_held_by", holder=peer.id)
    for peer in peers:
        free = not tx.store.row("cards.any_held_by", holder=peer.id)
        mail.post(tx, peer, "offer", note or card.title, card=card, wakes=free, by_name=False, passing=True)
    if not peers:
        tx.warn("no other member is live, so nobody was told; the offer stands in the round")
    return {"card": views.card(tx, card), "told": [peer.name for peer in peers]}


def reclaim(tx: Tx, params: CardParams) -> "results.Reclaimed":
    card = moves.require(tx, "reclaim", params["card"])
    holder = None if card.holder is None else members.get(tx, card.holder)
    if holder and holder is not tx.me and not tx.leads:
        _refuse_unless_stopped(tx, card, holder)
    return_to_backlog(tx, card, "reclaimed", f"from {holder.name}" if holder else "")
    paths = []
    if holder:
        mail.tell(tx, holder.id, card, f"{tx.me.name} has taken #{card.id} back. Stop working on it.")
        paths = [] if presence.has_stopped(tx, holder) else tx.store.values("holds.of_member", member=holder.id)
    return {"card": views.card(tx, card), "former_holder": holder.name if holder else None, "paths_held": paths}


def _refuse_unless_stopped(tx: Tx, card: Card, holder: Member) -> None:
    standing, ask_lead = presence.of(tx, holder), f"team ask to {tx.settings.lead}"
    if standing.state == "absent":
        message = f"#{card.id} is held by {holder.name}, who is not on the bus, so only the lead can take it back"
        raise Refusal("reclaim.holder-absent", message, ask_lead)
    if presence.has_stopped(tx, holder):
        return
    if presence.is_paused(tx, holder):
        state = "paused"
    elif standing.gone_at is not None:
        state = f"gone, but has {span(tx.settings.grace)} to come back"
    else:
        state = "live" if standing.state == "live" else "quiet, with a lease that still runs"
    raise Refusal("reclaim.holder-live", f"#{card.id} is held by {holder.name}, who is {state}", ask_lead)


def return_to_backlog(tx: Tx, card: Card, event: str, detail: str = "") -> None:
    """Notes, contract and signatures stay; a spot-check goes only with its own signer."""
    review = None if card.review and tx.is_caller(card.review["member"]) else card.review
    cards.write(tx, card, event, detail, lane="backlog", holder=None, block=None, review=review)


def warn_of_missing_commits(tx: Tx, card: Card) -> None:
    """A blocker has landed on the base, which the taker's worktree may not have caught up with."""
    found = [cards.find(tx, card_fields.card_id(id)) for id in card.fields.get("blocked_by", ())]
    commits = {each.work["landed"]: each.id for each in found if each and each.work and each.work.get("landed")}
    if commits:
        tx.afterwards.append(lambda: tx.connection.checkout.lacking(commits))


def next_step(tx: Tx, card: Card) -> str:
    """What the holder does next with a card."""
    if card.lane == "blocked":
        return f"team unblock {card.id}"
    if not signatures.is_gated(card, tx.settings) or card.lane == "execute":
        return f"team done {card.id}"
    if card.lane == "review" or signatures.awaits_approval(card):
        return "team wait"
    if signatures.is_approved(card):
        return f"team start {card.id}"
    return signatures.completing_command(card)
