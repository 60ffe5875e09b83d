"""The log: every change, who made it and when."""

from bisect import bisect_left
from typing import TYPE_CHECKING, TypedDict

from teamrpc.board import cards, limits, views
from teamrpc.board.turn import Turn

if TYPE_CHECKING:
    from teamrpc import shapes

OUTCOMES = ("done", "verified", "landed", "rejected", "retaken")


def _first_since(turn: Turn, since: float) -> int:
    """Events are numbered in order of time, so their ids serve as the index."""

    def moment(id: int) -> float:
        return float(next(iter(turn.store.values("events.at", id=id)), turn.now))

    return bisect_left(range(turn.count("event") + 1), since, key=moment)


def latest(
    turn: Turn, limit: int, since: float | None, card: str | None = None, before: int | None = None
) -> "list[shapes.Event]":
    """Newest first."""
    span = {"first": _first_since(turn, since) if since else 0, "before": before or turn.count("event") + 1}
    rows = turn.store.rows("events.latest_of_card" if card else "events.latest", card=card, limit=limit, **span)
    return [views.event(row) for row in rows]


def outcomes(turn: Turn, since: float, limit: int) -> "tuple[dict[str, list[shapes.Outcome]], dict[str, int]]":
    listed: dict[str, list[shapes.Outcome]] = {}
    counts = {}
    for kind in OUTCOMES:
        rows = turn.store.rows("events.outcomes", kind=kind, since=since, limit=limit)
        listed[kind] = [{**views.event(row), "title": row["title"]} for row in reversed(rows)]
        cut = len(rows) == limit
        counts[f"{kind}_since"] = (
            turn.store.values("events.count_outcomes", kind=kind, since=since)[0] if cut else len(rows)
        )
    return listed, counts


class LogParams(TypedDict, total=False):
    card: str | int
    since: str
    limit: int
    cursor: str


def log(turn: Turn, params: LogParams) -> "shapes.Events":
    limit = limits.page(params, 200)
    card = cards.require(turn, params["card"], even_hidden=True).id if "card" in params else None
    since = limits.since(params["since"], turn.now) if "since" in params else None
    events = latest(turn, limit + 1, since, card, limits.number("cursor", params.get("cursor", 0)))
    return {"events": events[:limit][::-1], "cursor": str(events[limit - 1]["id"]) if len(events) > limit else None}
