"""What has happened since a moment, and what is left. Each list has a limit, and `counts` has their whole lengths."""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamrpc.board.cards import cards, usage
from teamrpc.board.members import members, presence
from teamrpc.board.model import Attempt, Card
from teamrpc.board.run import night, records
from teamrpc.board.tx import Tx
from teamrpc.board.work import leftovers
from teamrpc.protocol import limits
from teamrpc.protocol.text import gist
from teamrpc.protocol.times import rfc3339

if TYPE_CHECKING:
    from teamrpc.board import stored
    from teamrpc.protocol import results
    from teamrpc.protocol.params.views import SinceParams

_MOST = 400
_MOST_LEFT = 30
_MOST_COSTLY = 15
_RETURNS = ("returned", "rejected")
_LEFT: tuple[stored.Stage, ...] = ("blocked", "review", "unlanded", "plan", "execute", "ready", "waiting")
"""Those that are likeliest to need a person come first."""


def timeline(tx: Tx, params: SinceParams) -> results.Timeline:
    since = limits.since(params["since"], tx.now)
    attempts = attempts_since(tx, since)
    landed = tx.store.rows("timeline.landed", since=since, limit=_MOST)
    back = [
        row for kind in _RETURNS for row in tx.store.rows("timeline.came_back", kind=kind, since=since, limit=_MOST)
    ]
    spending = usage.shared_out(attempts)
    costly = [*spending["cards"]][:_MOST_COSTLY]
    cards.prefetch(tx, costly)
    return {
        "since": rfc3339(since),
        "now": rfc3339(tx.now),
        "attempts": [usage.view(each) for each in attempts[-_MOST:]],
        "pauses": [
            {
                "member": row["member"],
                "began_at": rfc3339(row["began_at"]),
                "ends_at": rfc3339(row["ends_at"]),
                "reason": row["reason"],
            }
            for row in tx.store.rows("timeline.pauses", since=since, limit=_MOST)
        ],
        "landed": [
            {"card": row["id"], "title": gist(row["title"], 200), "at": rfc3339(row["landed_at"]), "by": row["done_by"]}
            for row in landed
        ],
        "came_back": [
            {
                "card": row["card"],
                "title": gist(row["title"], 200),
                "at": rfc3339(row["at"]),
                "by": row["author"],
                "reason": gist(row["detail"] if row["kind"] == "returned" else f"rejected: {row['detail']}", 300),
                "stage": row["stage"],
            }
            for row in sorted(back, key=lambda row: -row["at"])[:_MOST]
        ],
        "left": _left(tx),
        "usage": spending,
        "costly": {id: gist(cards.require(tx, id, even_hidden=True).title, 200) for id in costly},
        "counts": {
            "attempts": len(attempts),
            "landed": len(landed) if len(landed) < _MOST else tx.store.values("timeline.count_landed", since=since)[0],
            "came_back": sum(tx.store.values("events.count_outcomes", kind=kind, since=since)[0] for kind in _RETURNS),
            "left": tx.tally(*_LEFT),
        },
    }


def attempts_since(tx: Tx, since: float) -> list[Attempt]:
    """The attempts since then. Those that a killed run has left open are given as interrupted."""
    found = [Attempt(row) for row in tx.store.rows("timeline.attempts", since=since)]
    for each in found:
        if each.ended_at is None and (seat := members.named(tx, each.seat)) and not presence.of(tx, seat).connected:
            each.ended_at = max(each.began_at, presence.of(tx, seat).seen_at)
            each.outcome, each.reason = "interrupted", "its run was killed"
    return [each for each in found if each.ended_at is None or each.ended_at >= since]


def _left(tx: Tx) -> list[results.LeftCard]:
    found: list[Card] = []
    for stage in _LEFT:
        if tx.tally(stage) and (room := _MOST_LEFT - len(found)):
            found += cards.select(tx, "cards.in_stage", stage=stage, after="", limit=room)
    unanswered, crew = leftovers.unanswered(tx), [member for member, _ in records.seats(tx)]
    made = tx.store.rows_of_each("attempts.of_card", [{"card": card.id} for card in found])
    return [
        {
            "card": card.id,
            "title": gist(card.title, 200),
            "stage": "waiting" if card.is_parked else card.stage,
            "reason": gist(night.why_left(tx, card, unanswered.get(card.id), crew), 500) + _absence(tx, card),
            "last_attempt": usage.view(Attempt(rows[-1])) if rows else None,
        }
        for card, rows in zip(found, made, strict=True)
    ]


def _absence(tx: Tx, card: Card) -> str:
    holder = cards.holder_of(tx, card) if card.lane in ("plan", "execute") else None
    return f"; {holder.name} is gone" if holder and presence.of(tx, holder).state == "gone" else ""
