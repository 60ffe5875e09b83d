"""Which card each free seat of a run takes next."""

from collections.abc import Collection, Iterator
from functools import cached_property

from teamrpc.board import worktrees
from teamrpc.board.cards import cards, moves, ordering, preconditions, signatures
from teamrpc.board.members import members
from teamrpc.board.model import Attempt, Card, Member
from teamrpc.board.run import chains, records
from teamrpc.board.tx import Tx
from teamrpc.board.work import leftovers, takeable

_MOST_PASSED = 20


class Offers:
    """Every attempt has a new agent, so a card that one seat of a run has begun need not wait for that seat."""

    def __init__(self, tx: Tx) -> None:
        self._tx = tx
        self.retried = [Attempt(row) for row in tx.store.rows("attempts.retried")]
        self._resting = {each.card for each in self.retried if (each.retry_at or 0) > tx.now}
        self._resting |= {each.card for each in records.open_attempts(tx)} | set(leftovers.unanswered(tx))

    def share_out(self, seats: list[Member]) -> dict[int, Card]:
        """A card on which an agent was silent comes last until the agent has worked again: it may be the cause."""
        tx, found = self._tx, dict[int, Card]()
        failing = {seat.agent for _, seat in records.seats(tx) if seat.outages} if seats and self.retried else ()
        silent = [each.card for each in self.retried if each.outcome == "silent" and each.agent in failing]
        held = sorted(cards.select(tx, "cards.watched"), key=lambda card: card.sort_key) if seats else []
        held = [card for card in held if card.holder is not None and card.id not in silent]

        def offer(seat: Member, candidates: Iterator[Card]) -> None:
            fitting = (card for card in candidates if card not in found.values() and self.may_take(seat, card))
            if seat.id not in found and (card := next(fitting, None)):
                found[seat.id] = card

        for seat in seats:
            offer(seat, (card for card in held if card.holder == seat.id))
        for seat in seats:
            offer(seat, (card for card in held if members.get(tx, card.holder or 0).is_run_seat))
            offer(seat, self._pulled(seat, [*self._resting, *silent, *(card.id for card in found.values())]))
            offer(seat, (cards.require(tx, id) for id in silent))
        return found

    def _pulled(self, seat: Member, skip: Collection[str]) -> Iterator[Card]:
        """In pull order; but a card that heads a long chain goes before others of its priority."""
        passed: list[str] = []
        while len(passed) < _MOST_PASSED and (card := takeable.best(self._tx, seat, False, [*skip, *passed])):
            if not card.holder:
                pressing = (cards.require(self._tx, id) for id in self._pressing if id not in skip)
                yield from (other for other in pressing if _priority(other) == _priority(card))
            yield card
            passed.append(card.id)

    @cached_property
    def _pressing(self) -> list[str]:
        return chains.pressing(self._tx, sum(not seat.stopped for _, seat in records.seats(self._tx)))

    def may_take(self, seat: Member, card: Card) -> bool:
        tx, holder = self._tx, cards.holder_of(self._tx, card)
        if card.id in self._resting or card.waits_on or card.stage not in ("ready", "plan", "execute"):
            return False
        if holder and signatures.awaits_approval(card):
            return False
        lane = "execute" if signatures.is_approved(card) else moves.lane_when_pulled(tx, card)
        if card.lane != lane and preconditions.full_lane(tx, lane):
            return False
        if holder is seat:
            return True
        if not takeable.suits(tx, seat, ordering.pool(card.fields), mine=False):
            return False
        if not holder:
            return True
        return (holder.is_run_seat and _is_begun_here(tx, card)) or takeable.is_abandoned(tx, card)


def _priority(card: Card) -> str:
    return ordering.priority_rank(card.fields.get("priority"))


def _is_begun_here(tx: Tx, card: Card) -> bool:
    """A card that was handed to a seat is that seat's to begin, and work on another machine cannot be resumed."""
    work = card.work
    return bool(work and work.get("by") == card.holder and worktrees.for_caller(tx, work["worktree"]).startswith("/"))
