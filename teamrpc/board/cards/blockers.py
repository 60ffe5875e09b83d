"""The blocked-by graph. Each unfinished card stores what it still waits on, so that pulling never walks the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from teamrpc.board.cards import cards
from teamrpc.board.model import Card
from teamrpc.board.tx import Tx
from teamrpc.protocol import cycles
from teamrpc.protocol.refusal import Refusal

if TYPE_CHECKING:
    from teamrpc.board import stored


def open_edges(card: Card | None) -> list[str]:
    finished = not card or card.stage in ("hidden", "done", "unlanded")
    return card.fields.get("blocked_by", []) if card and not finished else []


def _state(card: Card | None) -> Literal["landed", "open", "unknown"]:
    """All that matters about a blocker to the cards that wait on it."""
    if card and card.landed_at is not None:
        return "landed"
    return "unknown" if not card or card.stage == "hidden" else "open"


def waiting(tx: Tx, blocked_by: list[str]) -> stored.Waiting:
    """The columns of a card that has these blockers."""
    states = {id: _state(cards.find(tx, id)) for id in blocked_by}
    return {
        "waits_on": [id for id, state in states.items() if state != "landed"] or None,
        "unknown_blockers": [id for id, state in states.items() if state == "unknown"] or None,
    }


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
        dependents = [cards.require(tx, id, even_hidden=True) for id in ids]
    else:
        for id in shifted:
            tx.store.prefetch("blockers.dependents", blocker=id)
        dependents = [card for id in shifted for card in cards.select(tx, "blockers.dependents", blocker=id)]
    tx.store.insert("blockers", *edges)
    # A new card was stored with its blockers counted already.
    for card in [*dependents, *(card for card in relinked if tx.before[card.id])]:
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
    queue = [id] if blocked_by else []
    for reached in queue:
        if reached in blocked_by:
            cycle = [id, reached]
            while cycle[-1] != id:
                cycle.append(waits_for[cycle[-1]])
            raise Refusal(
                "card.cycle", f"that would close a cycle: {cycles.describe(cycle)}", "leave one of these blockers out"
            )
        for dependent in tx.store.values("blockers.dependent_ids", blocker=reached, limit=2**31):
            if dependent not in waits_for:
                waits_for[dependent] = reached
                queue.append(dependent)


def _mark_cycles(tx: Tx) -> None:
    graph: dict[str, list[str]] = {}
    for edge in tx.store.rows("blockers.all"):
        graph.setdefault(edge["card"], []).append(edge["blocker"])
    found = cycles.find(graph)
    for id in {*found, *(tx.facts.cycles or ())}:
        cards.change(tx, cards.require(tx, id, even_hidden=True), cycle=found.get(id))
    tx.facts.cycles = sorted(found)
