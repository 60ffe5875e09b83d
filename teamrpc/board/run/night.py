"""What a run has come to: the cards that landed, and why each of the others did not."""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamrpc.board.cards import cards, ordering, signatures, usage
from teamrpc.board.members import members
from teamrpc.board.model import Card, Mail, Member
from teamrpc.board.run import records
from teamrpc.board.tx import Tx
from teamrpc.board.work import leftovers, merge_queue, takeable
from teamrpc.protocol import limits
from teamrpc.protocol.remedies import call, mention
from teamrpc.protocol.text import card_list, gist

if TYPE_CHECKING:
    from teamrpc.protocol import results
    from teamrpc.protocol.params.unattended import NightParams


def night(tx: Tx, params: NightParams) -> results.Night:
    """A card that a seat could take has no reason here, since only the runner knows why none did."""
    since, unanswered = limits.since(params["since"], tx.now), leftovers.unanswered(tx)
    crew = [member for member, _ in records.seats(tx)]
    return {
        "landed": tx.store.values("attempts.landed", since=since),
        "left": [
            {"card": card.id, "reason": why_left(tx, card, unanswered.get(card.id), crew)}
            for card in cards.select(tx, "attempts.left")
        ],
        "usage": usage.since(tx, since),
    }


def why_left(tx: Tx, card: Card, question: Mail | None, crew: list[Member]) -> str:
    holder = cards.holder_of(tx, card)
    if card.is_parked or card.stage == "waiting":
        return f"it waits for {cards.awaited(card)}"
    if card.block:
        return f"blocked: {card.block['note']}"
    if card.lane == "done":
        return f"done, but {_why_unlanded(tx, card)}"
    if card.lane == "review":
        return f"its work awaits review: {mention(call('review', card=card.id))}"
    if signatures.awaits_approval(card):
        return f"its contract awaits a signature: {mention(call('approve', card=card.id))}"
    if question:
        answer = mention(call("answer", re=question.id, text=...))
        return f"it awaits an answer from {members.name_of(tx, question.recipient)} ({answer}): {gist(question.text)}"
    if holder:
        stop = next((seat.stopped for member, seat in records.seats(tx) if member.id == holder.id), None)
        return f"{holder.name} holds it" + (f", and has stopped: {stop['reason']}" if stop else "")
    if crew and not any(takeable.suits(tx, seat, ordering.pool(card.fields), mine=False) for seat in crew):
        return "no seat of this run may take it (assignee, needs or repos)"
    return ""


def _why_unlanded(tx: Tx, card: Card) -> str:
    assert card.work
    faults = [check for check in merge_queue.checks(tx) if check["state"] != "running"]
    if why := merge_queue.held_back(tx, card) or card.work.get("waiting"):
        return why
    if faults:
        return f"{faults[0]['base']} {'is red' if faults[0]['state'] == 'red-base' else 'cannot be set up'}"
    if first := merge_queue.must_follow(tx, card):
        return f"it lands after {card_list([each.id for each in first])}"
    return f"not landed yet: {mention(merge_queue.LAND)}"
