"""The log: every change, who made it and when."""

from __future__ import annotations

from itertools import accumulate
from typing import TYPE_CHECKING

from teamrpc.board.cards import cards
from teamrpc.board.tx import Tx
from teamrpc.protocol import limits
from teamrpc.protocol.text import clip
from teamrpc.protocol.times import rfc3339
from teamrpc.store.base import Row

if TYPE_CHECKING:
    from teamrpc.protocol import results
    from teamrpc.protocol.params.round import LogParams

OUTCOMES = ("done", "verified", "landed", "returned", "rejected", "retaken")
_LONGEST_DETAIL = 1000
"""A text that an edit has replaced is given whole only in its card's own log."""


def _view(row: Row, whole: bool = False) -> results.Event:
    return {
        "id": row["id"],
        "at": rfc3339(row["at"]),
        "by": row["actor"],
        "kind": row["kind"],
        "card": row["card"],
        "detail": row["detail"] if whole else clip(row["detail"], _LONGEST_DETAIL),
    }


def _first_since(tx: Tx, since: float) -> int:
    """The id of the first event since then. Events are numbered in order of time, so a binary search finds it."""

    def moment(id: int) -> float:
        return float(next(iter(tx.store.values("events.at", id=id)), tx.now))

    from bisect import bisect_left

    return bisect_left(range(tx.count("event") + 1), since, key=moment)


def latest(
    tx: Tx, limit: int, since: float | None, card: str | None = None, before: int | None = None
) -> list[results.Event]:
    """Newest first."""
    span = {"first": _first_since(tx, since) if since else 0, "before": before or tx.count("event") + 1}
    rows = tx.store.rows("events.latest_of_card" if card else "events.latest", card=card, limit=limit, **span)
    return [_view(row, whole=bool(card)) for row in rows]


def outcomes(tx: Tx, since: float, limit: int) -> tuple[dict[str, list[results.Outcome]], dict[str, int]]:
    listed: dict[str, list[results.Outcome]] = {}
    counts = {}
    for kind in OUTCOMES:
        rows = tx.store.rows("events.outcomes", kind=kind, since=since, limit=limit)
        listed[kind] = [{**_view(row), "title": row["title"]} for row in reversed(rows)]
        cut = len(rows) == limit
        counts[f"{kind}_since"] = (
            tx.store.values("events.count_outcomes", kind=kind, since=since)[0] if cut else len(rows)
        )
    return listed, counts


def log(tx: Tx, params: LogParams) -> results.Events:
    limit = limits.page(params.get("limit", 200))
    card = cards.require(tx, params["card"], even_hidden=True).id if "card" in params else None
    since = limits.since(params["since"], tx.now) if "since" in params else None
    events = latest(tx, limit + 1, since, card, limits.number("cursor", params.get("cursor", 0)))
    sizes = accumulate(len(event["detail"]) for event in events[:limit])
    limit = next((count for count, size in enumerate(sizes, 1) if size > limits.LARGEST_PAGE), limit)
    return {"events": events[:limit][::-1], "cursor": str(events[limit - 1]["id"]) if len(events) > limit else None}
