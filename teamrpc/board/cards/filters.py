"""The cards that pass the filters of `list`: holder, parent, label and text."""

from __future__ import annotations

import json
import unicodedata
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

from teamrpc.board.cards import cards, signatures
from teamrpc.board.members import members
from teamrpc.board.tx import Tx
from teamrpc.protocol.limits import LONGEST_TITLE
from teamrpc.store.base import Row, encode

if TYPE_CHECKING:
    from teamrpc.board import stored
    from teamrpc.protocol.params.cards import ListParams


def matching(tx: Tx, params: ListParams, stages: list[stored.Stage]) -> list[tuple[str, str]]:
    """The sort key and id of each card that passes them all, in pull order."""
    each = _each(tx, params, [stage for stage in stages if tx.tally(stage)])
    passed = [{(row["sort_key"], row["id"]) for row in rows if row["stage"] in stages} for rows in each]
    return sorted(set.intersection(*passed))


def _each(tx: Tx, params: ListParams, stages: list[stored.Stage]) -> Iterator[list[Row]]:
    if "holder" in params:
        holder = members.named(tx, params["holder"]) or members.require(tx, params["holder"])
        if params.get("lane") == "done":  # Nobody holds a done card, so it counts as its author's.
            yield tx.store.rows("filters.done_by", name=holder.name)
        else:
            yield tx.store.rows("filters.held_by", holder=holder.id)
    if "parent" in params:
        yield tx.store.rows("filters.children_of", parent=cards.require(tx, params["parent"], even_hidden=True).id)
    if "label" in params:
        label = _fold(params["label"].strip()[: LONGEST_TITLE + 1])
        rows = tx.store.rows("filters.labelled", pattern=_pattern(encode(label)))
        yield [row for row in rows if label in map(_fold, json.loads(row["fields"]).get("labels", ()))]
    if params.get("text"):
        yield _with_text(tx, _fold(params["text"][:500]).removeprefix("#"), stages)


def _with_text(tx: Tx, text: str, stages: list[stored.Stage]) -> list[Row]:
    asked = [{"stage": stage, "pattern": _pattern(text)} for stage in stages]
    rows = chain.from_iterable(tx.store.rows_of_each("filters.worded", asked))
    found = [row for row in rows if row["text"] is None or text in _fold(row["text"])]
    for row in chain.from_iterable(tx.store.rows_of_each("filters.contracted", asked)):
        contract = json.loads(row["contract"])
        if any(text in _fold(contract.get(term) or "") for term in (*signatures.TERMS, "plan", "rejected")):
            found.append(row)
    return found


def _fold(text: str) -> str:
    """Without its letter case and Unicode form. Turkish pairs I with a dotless i, so every i is the same."""
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    return folded.replace("i\N{COMBINING DOT ABOVE}", "i").replace("\N{LATIN SMALL LETTER DOTLESS I}", "i")


def _pattern(text: str) -> str:
    return "%" + text.replace("!", "!!").replace("%", "!%").replace("_", "!_") + "%"
