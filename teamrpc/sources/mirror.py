"""Bringing the board's cards in line with a source's records. Only the difference is written."""

from __future__ import annotations

import json
from bisect import bisect_left
from collections.abc import Mapping
from typing import TYPE_CHECKING, TypedDict, cast

from teamrpc.board.cards import blockers, cards
from teamrpc.board.tx import Tx
from teamrpc.protocol import card_fields
from teamrpc.protocol.text import counted
from teamrpc.store.base import encode

if TYPE_CHECKING:
    from teamrpc.board.stored import CardChanges

_GAP = 2**16
_LOGGED_SINGLY = 20

Changes = dict[str, "CardChanges"]
"""By card id."""


class Mirrored(TypedDict):
    """A card that came from a source, without its content."""

    id: str
    source: str
    position: int
    missing: int
    digest: str | None
    """Of the text that it was read from."""


Outline = dict[str, Mirrored]


def outline(tx: Tx) -> Outline:
    """Each card that came from a source, by its id."""
    return {row["id"]: row for row in cast(list[Mirrored], tx.store.rows("mirror.outline"))}


def difference(tx: Tx, source: str, wanted: Mapping[str, card_fields.Record], stored: Outline | None = None) -> Changes:
    """The columns to write for each card that differs from its clean record. An empty record stands for no change.

    It only reads, so it holds no lock.
    """
    stored = outline(tx) if stored is None else stored
    compared = [id for id, record in wanted.items() if record and id in stored]
    if len(compared) > 200:
        rows = tx.store.rows("mirror.contents")
    else:
        rows = [row for id in compared for row in tx.store.rows("mirror.content", id=id)]
    contents = {row.pop("id"): row for row in rows}
    positions = _positions([stored[id]["position"] if id in stored else None for id in wanted])
    changes: Changes = {}
    for (id, record), position in zip(wanted.items(), positions, strict=True):
        row = stored.get(id)
        columns: CardChanges = {}
        if record:
            digest = record.get("digest")
            columns = cast("CardChanges", card_fields.content(record))
            columns["digest"] = digest if isinstance(digest, str) else None
            if contents.get(id) == {**columns, "fields": encode(columns["fields"])}:
                columns = {}
        if columns or not row or row["position"] != position or row["missing"] or row["source"] != source:
            changes[id] = {**columns, "source": source, "position": position, "missing": 0}
    for id, row in stored.items():
        if id not in wanted and not row["missing"]:
            changes[id] = {"missing": 1}
    return changes


def _positions(stored: list[int | None]) -> list[int]:
    """Rising positions that keep as many stored ones as they can, so that a new first line moves no other card."""
    placed = [position for position in stored if position is not None]
    if sorted(placed) == stored and len(set(placed)) == len(placed):
        return placed
    # The positions to keep are the longest increasing subsequence of the stored ones.
    tails: list[int] = []
    tail_indexes: list[int] = []
    previous: dict[int, int | None] = {}
    for index, position in enumerate(stored):
        if position is not None:
            length = bisect_left(tails, position)
            previous[index] = tail_indexes[length - 1] if length else None
            tails[length : length + 1], tail_indexes[length : length + 1] = [position], [index]
    kept: list[tuple[int, int]] = []
    last = tail_indexes[-1] if tail_indexes else None
    while last is not None:
        kept.append((last, stored[last] or 0))
        last = previous[last]

    positions: list[int] = []
    for index, position in reversed(kept):
        between = index - len(positions)
        step = min(_GAP, (position - (positions[-1] if positions else 0)) // (between + 1))
        if not step:
            return _positions([None] * len(stored))
        positions += range(position - step * between, position + 1, step)
    start = positions[-1] if positions else cards.OWN_POSITIONS // 2
    return positions + [start + _GAP * number for number in range(1, len(stored) - len(positions) + 1)]


def apply(tx: Tx, changes: Changes) -> list[str]:
    """Write the difference. Returns the ids that were refused because `add` has used them."""
    if len(changes) > 200 + tx.tally(*(stage for stages in cards.STAGES.values() for stage in stages)) // 4:
        cards.select(tx, "cards.all")
        found = {id: tx.cards.get(id) for id in changes}
    else:
        found = {id: cards.find(tx, id) for id in changes}
    taken = [id for id, card in found.items() if card and card.source == "board"]
    drafts, events = [], []
    for id, card in found.items():
        if not card:
            drafts.append(cards.draft(tx, id, changes[id]))
            events.append(("listed", id))
        elif card.source != "board":
            content = json.dumps([card.title, card.fields, card.description])
            was_missing = card.missing
            if card.digest != (digest := changes[id].get("digest", card.digest)):
                card.digest = digest  # A new comment beside a record is no change to its card.
                tx.store.update("cards", id, {"digest": digest})
            cards.change(tx, card, **changes[id])
            if card.missing != was_missing:
                events.append(("unlisted" if card.missing else "listed", id))
            elif content != json.dumps([card.title, card.fields, card.description]):
                events.append(("edited", id))
    for card in drafts:
        vars(card).update(blockers.waiting(tx, blockers.open_edges(card)))
    cards.insert(tx, drafts)
    tx.edges_changed = True
    if len(events) > _LOGGED_SINGLY:
        tx.log("synced", detail=f"{counted(len(events), 'record')} changed in the source")
    for kind, id in events if len(events) <= _LOGGED_SINGLY else ():
        tx.log(kind, id, "in the source" if kind == "edited" else tx.cards[id].title)
    return taken
