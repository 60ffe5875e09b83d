"""Bringing the board's cards in line with a source's records. Only the difference is written."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, TypedDict, cast, get_args

from teamrpc.board.cards import blockers, cards, editing, moves, ordering
from teamrpc.board.mail import mail
from teamrpc.board.model import MAYBE_MISTYPED, Card
from teamrpc.board.tx import Tx
from teamrpc.protocol import card_fields
from teamrpc.protocol.text import counted, gist
from teamrpc.protocol.vocabulary import BlockKind
from teamrpc.store.base import encode

if TYPE_CHECKING:
    from teamrpc.board.stored import Block, CardChanges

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
    """The digest of the text that it was read from."""


Outline = dict[str, Mirrored]


def outline(tx: Tx) -> Outline:
    """Each card that came from a source, by its id."""
    return {row["id"]: row for row in cast(list[Mirrored], tx.store.rows("mirror.outline"))}


def difference(
    tx: Tx, source: str, wanted: Mapping[str, card_fields.Record], stored: Outline | None = None, faulty: bool = False
) -> Changes:
    """The columns to write for each card that differs from its clean record. An empty record stands for no change.

    `faulty` says that some records could not be read. It only reads, so it holds no lock.
    """
    stored = outline(tx) if stored is None else stored
    compared = [id for id, record in wanted.items() if record and id in stored]
    if len(compared) > 200:
        rows = tx.store.rows("mirror.contents")
    else:
        rows = [row for id in compared for row in tx.store.rows("mirror.content", id=id)]
    contents = {row.pop("id"): row for row in rows}
    placed = [stored[id]["position"] if id in stored else None for id in wanted]
    positions = ordering.positions(placed, 0, cards.OWN_POSITIONS // 2)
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
    missing = MAYBE_MISTYPED if faulty else 1
    for id, row in stored.items():
        if id not in wanted and row["missing"] not in (1, missing):
            changes[id] = {"missing": missing}
    return changes


def find_all(tx: Tx, ids: Collection[str]) -> dict[str, Card | None]:
    if len(ids) > 200 + tx.tally(*(stage for stages in cards.STAGES.values() for stage in stages)) // 4:
        cards.select(tx, "cards.all")
        return {id: tx.cards.get(id) for id in ids}
    return {id: cards.find(tx, id) for id in ids}


def apply(tx: Tx, changes: Changes) -> list[str]:
    """Write the difference. Returns the ids that were refused because `add` has used them."""
    found = find_all(tx, changes)
    drafts, listings = [], []
    for id, card in found.items():
        if not card:
            drafts.append(cards.draft(tx, id, changes[id]))
            listings.append(tx.cards[id])
        elif card.source != "board":
            was_missing = card.missing
            _update(tx, card, changes[id])
            if bool(card.missing) != bool(was_missing):
                listings.append(card)
    blockers.insert(tx, drafts)
    tx.edges_changed = True
    if len(listings) > _LOGGED_SINGLY:
        tx.log("synced", detail=f"{counted(len(listings), 'record')} changed in the source")
    for card in listings if len(listings) <= _LOGGED_SINGLY else ():
        tx.log("unlisted" if card.missing else "listed", card.id, card.title)
    return [id for id, card in found.items() if card and card.source == "board"]


def _update(tx: Tx, card: Card, columns: CardChanges) -> None:
    if card.digest != (digest := columns.get("digest", card.digest)):
        card.digest = digest  # A new comment beside a record is no change to its card.
        tx.store.update("cards", card.id, {"digest": digest})
    was_done, before = card.lane == "done", editing.values(card)
    after = editing.values(Card({**vars(card), **columns}))
    if edited := [name for name in card_fields.FIELDS if before.get(name) != after.get(name)]:
        # The old values are left out: a tracker's policy may just have withheld them.
        names = ", ".join(edited).replace("_", "-")
        tx.log("edited", card.id, f"in the source: {names}")
        mail.tell_holder_of_source_edit(tx, card, edited)
    cards.change(tx, card, **columns)
    if was_done and card.lane == "backlog":
        _restore_block(tx, card)


def _restore_block(tx: Tx, card: Card) -> None:
    """If the card was blocked when its source marked it done, block it again now that the source has reopened it."""
    last = tx.store.row("mirror.last_block", card=card.id)
    if last and last["kind"] == "blocked":
        kind = next((each for each in get_args(BlockKind) if last["detail"].startswith(each)), "decision")
        note = gist(last["note"] or last["detail"], 500)
        block: Block = {"kind": cast(BlockKind, kind), "note": note, "by": last["actor"], "lane": "backlog"}
        moves.move(tx, card, "restore block", gist(note), block=block)
