"""A run's seats and attempts as they are stored, and where the card of an attempt stands."""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamrpc.board.cards import cards, signatures
from teamrpc.board.members import members
from teamrpc.board.model import Attempt, Member, RunSeat
from teamrpc.board.tx import Tx
from teamrpc.board.work import leftovers

if TYPE_CHECKING:
    from teamrpc.protocol import results
    from teamrpc.protocol.vocabulary import Standing


def settings(tx: Tx) -> results.RunSettings:
    given = tx.settings
    return {
        "attempts": given.attempts,
        "back_off": given.back_off,
        "card_limit": given.card_limit,
        "stall": given.stall,
        "grace": given.grace,
        "allow": given.allow or [],
    }


def seats(tx: Tx) -> list[tuple[Member, RunSeat]]:
    """Those of the last run, less any that `team up` has started since."""
    found = [(members.get(tx, row["id"]), RunSeat(row)) for row in tx.store.rows("attempts.seats")]
    return [(member, seat) for member, seat in found if member.is_run_seat]


def open_attempts(tx: Tx) -> list[Attempt]:
    return [Attempt(row) for row in tx.store.rows("attempts.open")]


def standing(tx: Tx, seat: Member, attempt: Attempt) -> Standing:
    card = cards.require(tx, attempt.card, even_hidden=True)
    # Before its agent's turn is over, the lander may send a card back, or land what it waits for.
    is_back = card.returned and card.moved_at > attempt.began_at and card.holder == seat.id
    if card.lane in ("review", "done") or (is_back and not card.came_back):
        return "submitted"
    if card.is_parked or card.waits_on or is_back:
        return "waits"
    if card.lane == "blocked":
        return "blocked"
    if card.holder != seat.id:
        return "released" if seat.released == card.id else "taken"
    if signatures.awaits_approval(card):
        return "contracted"
    return "asked" if card.id in leftovers.unanswered(tx) else "open"
