"""Who holds a card: claim, assign, offer and reclaim."""

from typing import TYPE_CHECKING, Any, NotRequired, TypedDict

from teamrpc.board import blockers, cards, mail, members, moves, places, presence, records, signatures, views
from teamrpc.board.rows import Card, Member
from teamrpc.board.turn import Turn
from teamrpc.refusal import Refusal
from teamrpc.times import span

if TYPE_CHECKING:
    from teamrpc import shapes


class CardParams(TypedDict):
    card: str | int


def here(turn: Turn) -> dict[str, Any]:
    return places.work_in(turn, turn.line.checkout)


def _free_card(turn: Turn, action: str, id: object) -> Card:
    card = moves.require(turn, action, id)
    blockers.refuse_while_waiting(card)
    if action != "offer":
        moves.refuse_full_lane(turn, "plan")
    return card


def claim(turn: Turn, params: CardParams) -> "shapes.CardResult":
    card = cards.require(turn, params["card"])
    if not turn.is_caller(card.holder):
        _free_card(turn, "claim", card.id)
        cards.write(turn, card, "claimed", holder=turn.me.id, lane="plan", work=here(turn))
        mail.set_idle(turn, turn.me, None)
        warn_of_missing_commits(turn, card)
    return {"card": views.card(turn, card)}


class AssignParams(TypedDict):
    card: str | int
    to: str
    note: NotRequired[str]
    key: NotRequired[str]


def assign(turn: Turn, params: AssignParams) -> "shapes.Handoff":
    card = _free_card(turn, "assign", params["card"])
    receiver = members.require(turn, params["to"])
    note = params.get("note", "")
    cards.write(turn, card, "assigned", f"to {receiver.name}", note, holder=receiver.id, lane="plan", work=None)
    mail.set_idle(turn, receiver, None)
    if receiver is turn.me:
        return {"card": views.card(turn, card), "told": []}
    mail.post(turn, receiver, "handoff", note or card.title, card=card, passing=True)
    mail.warn_if_unheard(turn, receiver)
    return {"card": views.card(turn, card), "told": [receiver.name]}


class OfferParams(TypedDict):
    card: str | int
    note: NotRequired[str]
    key: NotRequired[str]


def offer(turn: Turn, params: OfferParams) -> "shapes.Handoff":
    from teamrpc.board.messages import live_peers

    card = _free_card(turn, "offer", params["card"])
    note = params.get("note", "")
    cards.write(turn, card, "offered", note=note, offered_at=turn.now)
    peers = live_peers(turn)
    for peer in peers:
        turn.store.expect("cards.any_held_by", holder=peer.id)
    for peer in peers:
        free = not turn.store.row("cards.any_held_by", holder=peer.id)
        mail.post(turn, peer, "offer", note or card.title, card=card, wakes=free, by_name=False, passing=True)
    if not peers:
        turn.warn("no other member is live, so nobody was told; the offer stands in the round")
    return {"card": views.card(turn, card), "told": [peer.name for peer in peers]}


def reclaim(turn: Turn, params: CardParams) -> "shapes.Reclaimed":
    card = moves.require(turn, "reclaim", params["card"])
    holder = None if card.holder is None else members.get(turn, card.holder)
    if holder and holder is not turn.me and not turn.leads:
        _refuse_unless_stopped(turn, card, holder)
    return_to_backlog(turn, card, "reclaimed", f"from {holder.name}" if holder else "")
    paths = []
    if holder:
        mail.tell(turn, holder.id, card, f"{turn.me.name} has taken #{card.id} back. Stop working on it.")
        paths = [] if presence.has_stopped(turn, holder) else turn.store.values("holds.of_member", member=holder.id)
    return {"card": views.card(turn, card), "former_holder": holder.name if holder else None, "paths_held": paths}


def _refuse_unless_stopped(turn: Turn, card: Card, holder: Member) -> None:
    standing, ask_lead = presence.of(turn, holder), f"team ask to {turn.settings.lead}"
    if standing.state == "absent":
        message = f"#{card.id} is held by {holder.name}, who is not on the bus, so only the lead can take it back"
        raise Refusal("reclaim.holder-absent", message, ask_lead)
    if presence.has_stopped(turn, holder):
        return
    if presence.is_paused(turn, holder):
        state = "paused"
    elif standing.gone_at is not None:
        state = f"gone, but has {span(turn.settings.grace)} to come back"
    else:
        state = "live" if standing.state == "live" else "quiet, with a lease that still runs"
    raise Refusal("reclaim.holder-live", f"#{card.id} is held by {holder.name}, who is {state}", ask_lead)


def return_to_backlog(turn: Turn, card: Card, event: str, detail: str = "") -> None:
    """Notes, contract and signatures stay; a spot-check goes only with its own signer."""
    review = None if card.review and turn.is_caller(card.review["member"]) else card.review
    cards.write(turn, card, event, detail, lane="backlog", holder=None, block=None, review=review)


def warn_of_missing_commits(turn: Turn, card: Card) -> None:
    """A blocker has landed on the base, which the taker's worktree may not have caught up with."""
    found = [cards.find(turn, records.card_id(id)) for id in card.fields.get("blocked_by", ())]
    commits = {each.work["landed"]: each.id for each in found if each and each.work and each.work.get("landed")}
    if commits:
        turn.afterwards.append(lambda: turn.line.checkout.lacking(commits))


def next_step(turn: Turn, card: Card) -> str:
    """What the holder does next with a card."""
    if card.lane == "blocked":
        return f"team unblock {card.id}"
    if not signatures.is_gated(card, turn.settings) or card.lane == "execute":
        return f"team done {card.id}"
    if card.lane == "review" or signatures.awaits_approval(card):
        return "team wait"
    if signatures.is_approved(card):
        return f"team start {card.id}"
    return signatures.completing_command(card)
