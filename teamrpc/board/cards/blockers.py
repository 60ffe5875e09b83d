"""The blocked-by graph. Each unfinished card stores what it still waits on, so that pulling never walks the graph."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Literal

from teamrpc.board.cards import cards
from teamrpc.board.model import Card
from teamrpc.board.tx import Tx
from teamrpc.protocol import cycles
from teamrpc.protocol.refusal import Refusal

if TYPE_CHECKING:
    from teamrpc.board import stored

_State = Literal["landed", "open", "unknown"]


def open_edges(card: Card | None) -> list[str]:
    finished = not card or card.stage in ("hidden", "done", "unlanded")
    return card.fields.get("blocked_by", []) if card and not finished else []


def _state(card: Card | None) -> _State:
    """All that matters about a blocker to the cards that wait on it."""
    if card and card.landed_at is not None:
        return "landed"
    return "unknown" if not card or card.stage == "hidden" else "open"


def _read_ahead(tx: Tx, ids: Iterable[str]) -> None:
    for id in ids:
        if id not in tx.cards:
            tx.store.prefetch("cards.by_id", id=id)


def _columns(states: Mapping[str, _State]) -> stored.Waiting:
    return {
        "waits_on": [id for id, state in states.items() if state != "landed"] or None,
        "unknown_blockers": [id for id, state in states.items() if state == "unknown"] or None,
    }


def waiting(tx: Tx, blocked_by: list[str]) -> stored.Waiting:
    """The columns of a card that has these blockers."""
    _read_ahead(tx, blocked_by)
    return _columns({id: _state(cards.find(tx, id)) for id in blocked_by})


def _still_waiting(tx: Tx, card: Card) -> stored.Waiting:
    """The same for a card whose blockers are as they were. Only those that have changed are looked at."""
    states: dict[str, _State] = dict.fromkeys(card.waits_on or (), "open")
    states |= dict.fromkeys(card.unknown_blockers or (), "unknown")
    return _columns(
        {id: _state(tx.cards[id]) if id in tx.before else states.get(id, "landed") for id in open_edges(card)}
    )


def follow(tx: Tx) -> None:
    """Bring the edges, and the cards at their ends, in line with this transaction's changes."""
    edges, shifted, relinked = [], [], []
    for id, before in tx.before.items():
        card = tx.cards[id]
        if _state(before) != _state(card):
            shifted.append(id)
        if open_edges(before) != open_edges(card):
            if open_edges(before):
                tx.store.run("blockers.unlink", card=id)
            edges += [{"blocker": blocker, "card": id} for blocker in open_edges(card)]
            relinked.append(card)
    if len(shifted) > 200:
        wanted = set(shifted)
        ids = {edge["card"] for edge in tx.store.rows("blockers.all") if edge["blocker"] in wanted}
        _read_ahead(tx, ids)
        dependents = [cards.require(tx, id, even_hidden=True) for id in ids]
    else:
        for id in shifted:
            tx.store.prefetch("blockers.dependents", blocker=id)
        dependents = [card for id in shifted for card in cards.select(tx, "blockers.dependents", blocker=id)]
    tx.store.insert("blockers", *edges)
    for card in {card.id: card for card in dependents}.values():
        cards.change(tx, card, **_still_waiting(tx, card))
    for card in relinked:
        if tx.before[card.id]:  # A new card was stored with its blockers counted already.
            cards.change(tx, card, **waiting(tx, open_edges(card)))
    if relinked and (tx.edges_changed or tx.facts.cycles):
        _mark_cycles(tx)


def link_all(tx: Tx, drafts: list[Card]) -> None:
    """For an import: store every card's edges, and work out what each waits on."""
    graph = {card.id: open_edges(card) for card in drafts if open_edges(card)}
    found = cycles.find(graph)
    for id, blocked_by in graph.items():
        vars(tx.cards[id]).update(waiting(tx, blocked_by), cycle=found.get(id))
    tx.store.insert("blockers", *({"blocker": each, "card": id} for id in graph for each in graph[id]))
    tx.facts.cycles = sorted(found)


def refuse_cycle(tx: Tx, id: str, blocked_by: list[str]) -> None:
    """Search from the card towards those that wait on it: a new card has none, however deep its own chain is."""
    waits_for = {id: id}
    reached_last = [id] if blocked_by else []
    while reached_last:
        if reached := next((each for each in reached_last if each in blocked_by), None):
            cycle = [id, reached]
            while cycle[-1] != id:
                cycle.append(waits_for[cycle[-1]])
            raise Refusal(
                "card.cycle", f"that would close a cycle: {cycles.describe(cycle)}", "leave one of these blockers out"
            )
        found = tx.store.rows_of_each(
            "blockers.dependent_ids", [{"blocker": each, "limit": 2**31} for each in reached_last]
        )
        steps = [(row["card"], blocker) for blocker, rows in zip(reached_last, found, strict=True) for row in rows]
        reached_last = []
        for dependent, blocker in steps:
            if dependent not in waits_for:
                waits_for[dependent] = blocker
                reached_last.append(dependent)


def _mark_cycles(tx: Tx) -> None:
    graph: dict[str, list[str]] = {}
    for edge in tx.store.rows("blockers.all"):
        graph.setdefault(edge["card"], []).append(edge["blocker"])
    found = cycles.find(graph)
    marked = {*found, *(tx.facts.cycles or ())}
    _read_ahead(tx, marked)
    for id in marked:
        cards.change(tx, cards.require(tx, id, even_hidden=True), cycle=found.get(id))
    tx.facts.cycles = sorted(found)
