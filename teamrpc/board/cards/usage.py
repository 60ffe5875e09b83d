"""The attempts that `team run` has made at cards, and what they used. What no agent reported is unknown, and not 0."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from teamrpc.board.model import Attempt
from teamrpc.board.tx import Tx
from teamrpc.protocol.times import rfc3339

if TYPE_CHECKING:
    from teamrpc.protocol import results


def attempts_of(tx: Tx, card: str) -> list[Attempt]:
    return [Attempt(row) for row in tx.store.rows("attempts.of_card", card=card)]


def view(attempt: Attempt) -> results.Attempt:
    return {
        "card": attempt.card,
        "seat": attempt.seat,
        "agent": attempt.agent,
        "began_at": rfc3339(attempt.began_at),
        "ended_at": rfc3339(attempt.ended_at),
        "outcome": attempt.outcome,
        "reason": attempt.reason,
        "gave_up": bool(attempt.gave_up),
        "usage": total([attempt]),
    }


def total(attempts: list[Attempt]) -> results.Usage:
    """Only costs in the first currency are added up. An attempt in which no agent started does not count."""
    made = [each for each in attempts if each.outcome != "unstarted"]
    tokens = [each.tokens for each in made if each.tokens is not None]
    currency = next((each.currency for each in made if each.cost is not None), None)
    costs = [each.cost for each in made if each.cost is not None and each.currency == currency]
    return {
        "attempts": len(made),
        "tokens": sum(tokens) if tokens or not made else None,
        "cost": round(sum(costs), 6) if costs else None,
        "currency": currency,
        "without_tokens": len(made) - len(tokens),
        "without_cost": len(made) - len(costs),
    }


def since(tx: Tx, moment: float, limit: int | None = None) -> results.Spending:
    """Of the attempts begun since then. With a limit, the cards and seats that used most are listed."""
    return shared_out([Attempt(row) for row in tx.store.rows("attempts.since", since=moment)], limit)


def shared_out(attempts: list[Attempt], limit: int | None = None) -> results.Spending:
    def by(key: Callable[[Attempt], str]) -> dict[str, results.Usage]:
        groups: dict[str, list[Attempt]] = {}
        for each in attempts:
            groups.setdefault(key(each), []).append(each)
        totals = [(name, total(group)) for name, group in groups.items()]
        return dict(sorted(totals, key=lambda each: -(each[1]["tokens"] or 0))[:limit])

    return {**total(attempts), "cards": by(lambda each: each.card), "seats": by(lambda each: each.seat)}
