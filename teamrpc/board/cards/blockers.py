"""The blocked-by graph. Each unfinished card stores what it still waits on, so that pulling never walks the graph."""

from typing import Any

from teamrpc.board.cards import cards
from teamrpc.board.model import Card
from teamrpc.board.tx import Tx
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import card_list

_LONGEST_SHOWN = 12


def open_edges(card: Card | None) -> list[str]:
    finished = not card or card.stage in ("hidden", "done", "unlanded")
    return card.fields.get("blocked_by", []) if card and not finished else []


def _meaning(card: Card | None) -> str:
    """All that a blocker is to those that wait on it."""
    if card and card.landed_at is not None:
        return "landed"
    return "unknown" if not card or card.stage == "hidden" else "open"


def waiting(tx: Tx, blocked_by: list[str]) -> dict[str, Any]:
    """The columns of a card that has these blockers."""
    meanings = {id: _meaning(cards.find(tx, id)) for id in blocked_by}
    return {
        "waits_on": [id for id, meaning in meanings.items() if meaning != "landed"] or None,
        "unknown_blockers": [id for id, meaning in meanings.items() if meaning == "unknown"] or None,
    }


def follow(tx: Tx) -> None:
    """Bring the edges, and the cards at their ends, in line with this turn's changes."""
    edges, shifted, relinked = [], [], []
    for id, before in tx.before.items():
        card = tx.cards[id]
        if _meaning(before) != _meaning(card):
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
    if relinked and (tx.edges_changed or tx.fact("cycles")):
        _mark_cycles(tx)


def link_all(tx: Tx, drafts: list[Card]) -> None:
    """Give a whole board's new cards their edges, and what follows from those."""
    graph = {card.id: open_edges(card) for card in drafts if open_edges(card)}
    found = cycles(graph)
    for id, blocked_by in graph.items():
        vars(tx.cards[id]).update(waiting(tx, blocked_by), cycle=found.get(id))
    tx.store.insert("blockers", *({"blocker": each, "card": id} for id in graph for each in graph[id]))
    tx.set_fact("cycles", sorted(found))


def refuse_while_waiting(card: Card) -> None:
    if card.waits_on:
        message = f"#{card.id} waits on {card_list(card.waits_on)}, not landed yet"
        raise Refusal("card.waits", message, f"team show {card.waits_on[0]}")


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
                "card.cycle", f"that would close a cycle: {describe(cycle)}", "leave one of these blockers out"
            )
        for dependent in tx.store.values("blockers.dependent_ids", blocker=reached, limit=2**31):
            if dependent not in waits_for:
                waits_for[dependent] = reached
                queue.append(dependent)


def describe(cycle: list[str]) -> str:
    ids = [f"#{id}" for id in cycle]
    return " → ".join(ids if len(ids) <= _LONGEST_SHOWN else [*ids[: _LONGEST_SHOWN - 1], "…", ids[-1]])


def cycles(graph: dict[str, list[str]]) -> dict[str, list[str]]:
    """For each cycle, one of its cards with the way round; a long way is cut short before its last step."""
    found: dict[str, list[str]] = {}
    finished: set[str] = set()
    graph = {id: sorted(graph[id]) for id in sorted(graph)}  # the same card, however the edges were stored
    for start in graph:
        path, depth_of, untried = [start], {start: 0}, [iter(graph[start])]
        while path and start not in finished:
            step = next(untried[-1], None)
            if step is None:
                untried.pop()
                del depth_of[path[-1]]
                finished.add(path.pop())
            elif step in depth_of:
                found.setdefault(step, [*path[depth_of[step] : depth_of[step] + _LONGEST_SHOWN], step])
            elif step in graph and step not in finished:
                depth_of[step] = len(path)
                path.append(step)
                untried.append(iter(graph[step]))
    return found


def _mark_cycles(tx: Tx) -> None:
    graph: dict[str, list[str]] = {}
    for edge in tx.store.rows("blockers.all"):
        graph.setdefault(edge["card"], []).append(edge["blocker"])
    found = cycles(graph)
    for id in {*found, *(tx.fact("cycles") or ())}:
        cards.change(tx, cards.require(tx, id, even_hidden=True), cycle=found.get(id))
    tx.set_fact("cycles", sorted(found))
