"""Looking at cards: list, show, and the source's records."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from teamrpc.board import source_status
from teamrpc.board.cards import cards, moves, ordering, views
from teamrpc.board.members import members
from teamrpc.board.model import Card, CardLine
from teamrpc.board.tx import Tx
from teamrpc.protocol import limits
from teamrpc.protocol.refusal import Invalid
from teamrpc.protocol.text import quoted
from teamrpc.protocol.vocabulary import LANES, Lane
from teamrpc.store.base import Argument

if TYPE_CHECKING:
    from teamrpc.board import stored
    from teamrpc.protocol import results
    from teamrpc.protocol.params import CardParams
    from teamrpc.protocol.params.cards import ListParams, PageParams

_NOTES_AT_ONCE = 25
_STATES_AT_ONCE = 500
_STAGES: dict[Lane, tuple[stored.Stage, ...]] = {**cards.STAGES, "dropped": ("hidden",)}
"""A card that has left its source is off the board too, and is listed with the dropped ones."""
Listed = TypeVar("Listed", bound=CardLine)


def list_cards(tx: Tx, params: ListParams) -> results.Cards:
    found, limit, total = _listed(tx, params, "cards.in_stage", cards.select)
    page = _page(tx, found[:limit])
    return {"cards": page, "total": total, "cursor": found[len(page) - 1].sort_key if len(found) > len(page) else None}


def list_lines(tx: Tx, params: ListParams) -> results.CardLines:
    found, limit, total = _listed(tx, params, "cards.lines_in_stage", _select_lines)
    page = [views.card_line(tx, card) for card in found[:limit]]
    return {"cards": page, "total": total, "cursor": found[limit - 1].sort_key if len(found) > limit else None}


def _select_lines(tx: Tx, query: str, **arguments: Argument) -> list[CardLine]:
    return [CardLine(row) for row in tx.store.rows(query, **arguments)]


def _listed(
    tx: Tx, params: ListParams, query: str, select: Callable[..., list[Listed]]
) -> tuple[list[Listed | Card], int, int]:
    """The page's cards and one more, the page's size, and how many pass the filters in all."""
    limit, after = limits.page(params.get("limit", 50)), params.get("cursor", "")
    if after and not ordering.is_sort_key(after):
        raise Invalid("params.cursor", f"cursor: {quoted(after)} is not one that list gave", "pass it whole, in quotes")
    source_status.warn_of_problems(tx)
    lanes = [params["lane"]] if "lane" in params else LANES
    stages = [stage for lane in lanes for stage in _STAGES[lane] if stage == "ready" or not params.get("ready")]
    if params.keys() & {"holder", "parent", "label"} or params.get("text"):
        from teamrpc.board.cards import filters

        matches = filters.matching(tx, params, stages)
        ids = [id for sort_key, id in matches if sort_key > after][: limit + 1]
        cards.prefetch(tx, ids)
        return [cards.require(tx, id, even_hidden=True) for id in ids], limit, len(matches)
    shares = _shares(tx, [stage for stage in stages if tx.tally(stage)], after, limit + 1)
    for stage, share in shares.items():
        tx.store.prefetch(query, stage=stage, after=after, limit=share)
    found = [card for stage in shares for card in select(tx, query, stage=stage, after=after, limit=shares[stage])]
    return [*sorted(found, key=lambda card: card.sort_key)], limit, tx.tally(*stages)


def _shares(tx: Tx, stages: list[stored.Stage], after: str, count: int) -> dict[stored.Stage, int]:
    """How many of the next `count` cards each stage has, by its index entries alone."""
    if len(stages) < 2:
        return dict.fromkeys(stages, count)
    for stage in stages:
        tx.store.prefetch("cards.keys_in_stage", stage=stage, after=after, limit=count)
    keys = sorted(
        (key, stage)
        for stage in stages
        for key in tx.store.values("cards.keys_in_stage", stage=stage, after=after, limit=count)
    )
    chosen = [stage for _, stage in keys[:count]]
    return {stage: chosen.count(stage) for stage in set(chosen)}


def _page(tx: Tx, found: list[Card]) -> list[results.Card]:
    """Views of the cards, ending early once long texts have filled a page."""
    page, size = [], 0
    for index, card in enumerate(found):
        for coming in found[index : index + _NOTES_AT_ONCE] if index % _NOTES_AT_ONCE == 0 else ():
            if coming.note_count:
                tx.store.prefetch("cards.last_notes", card=coming.id, limit=1)
        page.append(view := views.card(tx, card, notes=1))
        size += len(card.description or "") + sum(len(note["text"]) for note in view["notes"])
        if size > limits.LARGEST_PAGE:
            break
    return page


def show(tx: Tx, params: CardParams) -> results.Shown:
    card = cards.require(tx, params["card"], even_hidden=True)
    shown: results.Shown = {
        "card": views.card(tx, card, notes=card.note_count),
        "ancestors": views.ancestors(tx, card),
        "tree": _tree(tx, card),
        "holds_up": tx.store.values("blockers.dependent_ids", blocker=card.id, limit=limits.LONGEST_LIST),
        "moves": moves.available(tx, card),
    }
    if tx.count("attempt"):
        from teamrpc.board.cards import usage

        if made := usage.attempts_of(tx, card.id):
            shown["attempts"], shown["usage"] = [*map(usage.view, made[-limits.LONGEST_LIST :])], usage.total(made)
    return shown


def _tree(tx: Tx, card: Card) -> list[results.Descendant]:
    if not (card.open_children or card.landed_children):
        return []
    from teamrpc.board.cards import tree

    return tree.below(tx, card)


def source_records(tx: Tx, params: PageParams) -> results.Records:
    source_status.require_team_file(tx, "issues")
    problems = source_status.problems(tx, "issues")
    after = limits.number("cursor", params["cursor"]) if "cursor" in params else -1
    found = cards.select(tx, "cards.source_page", own=tx.settings.source is None, after=after, limit=5001)
    page = _page(tx, found[:5000])
    return {
        "project": tx.settings.project,
        "session": tx.settings.session,
        "cards": page,
        "problems": problems,
        "cursor": str(found[len(page) - 1].position) if len(found) > len(page) else None,
    }


def states(tx: Tx, params: PageParams) -> results.CardStates:
    rows = tx.store.rows("cards.states", after=params.get("cursor", ""), limit=_STATES_AT_ONCE)
    page: list[results.CardState] = [
        {
            "id": row["id"],
            "lane": row["lane"],
            "holder": members.name_of(tx, row["holder"]),
            "waits_on": json.loads(row["waits_on"]) if row["waits_on"] else [],
            "parent": row["parent"],
            "source": row["source"],
            "hidden": row["stage"] == "hidden",
            "landed": row["landed_at"] is not None,
        }
        for row in rows
    ]
    return {"cards": page, "cursor": page[-1]["id"] if len(page) == _STATES_AT_ONCE else None}
