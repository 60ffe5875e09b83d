"""The plan, a level at a time: the cards under one parent, and then those under each of them while there is room."""

from __future__ import annotations

import json
from functools import lru_cache
from typing import TYPE_CHECKING

from teamrpc.board.cards import cards, chain, views
from teamrpc.board.members import members
from teamrpc.board.model import Card
from teamrpc.board.tx import Tx
from teamrpc.protocol import limits
from teamrpc.protocol.text import gist
from teamrpc.store.base import Row

if TYPE_CHECKING:
    from teamrpc.protocol import results
    from teamrpc.protocol.params.views import OutlineParams

_MOST_IN_A_LEVEL = 200
_MOST_CARDS = 260
_FEWEST_OF_A_PART = 60
"""A parent whose children do not all fit is opened only if this many do."""
_CHAIN_SHOWN = 12


def outline(tx: Tx, params: OutlineParams) -> results.Outline:
    top = cards.require(tx, params["card"]) if "card" in params else None
    skip = limits.number("cursor", params.get("cursor", 0))
    levels = [_level(tx, top.id if top else None, _MOST_IN_A_LEVEL, skip)]
    room = _MOST_CARDS - len(levels[0]["cards"])
    busy = set(tx.store.values("outline.busy_parents"))
    for level in levels:
        parents = [card for card in level["cards"] if card["open_children"] and not (top and card["id"] == top.id)]
        for parent in sorted(parents, key=lambda card: card["id"] not in busy):
            if room >= min(parent["open_children"] + parent["landed_children"], _FEWEST_OF_A_PART):
                levels.append(_level(tx, parent["id"], min(room, _MOST_IN_A_LEVEL), 0))
                room -= len(levels[-1]["cards"])
    [waiting] = tx.store.rows("outline.waiting")
    longest = _longest(top.id if top else None, **waiting) if waiting["ids"] else ()
    cards.prefetch(tx, longest[:_CHAIN_SHOWN])
    found = [cards.find(tx, id) for id in longest[:_CHAIN_SHOWN]]
    end = skip + len(levels[0]["cards"])
    return {
        "card": _of_card(tx, top) if top else None,
        "ancestors": views.ancestors(tx, top) if top else [],
        "levels": levels,
        "chain": [*longest],
        "chain_start": [_of_card(tx, card) for card in found if card],
        "cursor": str(end) if end < sum(levels[0]["counts"].values()) else None,
    }


def _level(tx: Tx, parent: str | None, limit: int, skip: int) -> results.Level:
    listing, counting = (
        ("outline.children", "outline.child_counts") if parent else ("outline.top", "outline.top_counts")
    )
    tx.store.prefetch(counting, parent=parent)
    rows = tx.store.rows(listing, parent=parent, limit=limit, skip=skip)
    return {
        "parent": parent,
        "cards": [_of_row(tx, row) for row in rows],
        "counts": {row["stage"]: row["cards"] for row in tx.store.rows(counting, parent=parent)},
    }


def _of_row(tx: Tx, row: Row) -> results.Planned:
    return _of_card(tx, Card({**dict.fromkeys(Card.json_columns), **row}))


def _of_card(tx: Tx, card: Card) -> results.Planned:
    return {
        "id": card.id,
        "title": gist(card.title, 200),
        "stage": "waiting" if card.is_parked else card.stage,
        "holder": members.name_of(tx, card.holder),
        "blocked_by": [*card.fields.get("blocked_by", ()), *(card.blocked_on or ())],
        "waits_on": card.waits_on or [],
        "open_children": card.open_children,
        "landed_children": card.landed_children,
    }


@lru_cache(maxsize=4)
def _longest(
    top: str | None, ids: str, parents: str | None, waits_on: str, with_children: str | None
) -> tuple[str, ...]:
    """Most changes leave what waits on what as it was, and so need no new search."""
    waits: dict[str, list[str]] = dict(zip(ids.split(" "), json.loads(f"[{waits_on}]"), strict=True))
    for id, parent in sorted(zip(waits, (parents or "").split(" "), strict=True)):
        if parent in waits:
            waits[parent].append(id)
    return tuple(id for id in chain.longest(waits, set((with_children or "").split()), top) if id != top)
