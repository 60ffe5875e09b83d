"""Cycles of cards that wait on each other. An action that would close one is refused; one from a source is marked."""

from collections.abc import Collection, Iterable

from teamrpc.board.cards import cards, family
from teamrpc.board.model import Card
from teamrpc.board.tx import Tx
from teamrpc.protocol import cycles
from teamrpc.protocol.refusal import Refusal


def refuse_if_closed_by(tx: Tx, card: Card) -> None:
    """Look for a cycle through the card's blockers, and then for one through its parent."""
    # A cycle can only lead through a blocker that waits for something itself.
    blockers = {
        id for id in card.all_blockers if (each := cards.find(tx, id)) and (each.waits_on or each.open_children)
    }
    cycle = _cycle(tx, [each.id for each in family.heirs(tx, card)], blockers) if blockers else None
    if not cycle and (parent := _waiting_parent(tx, card.id)):
        cycle = _cycle(tx, [parent], {card.id})
    if cycle:
        message = f"that would close a cycle: {cycles.describe(cycle)}"
        if any(cards.require(tx, id).parent for id in cycle):
            message += " (a card waits on its children, and on whatever blocks its parent)"
        raise Refusal("card.cycle", message, "leave one of these links out")


def _waiting_parent(tx: Tx, id: str) -> str | None:
    name = cards.require(tx, id).parent if tx.count("has parents") else None
    parent = cards.find(tx, name) if name else None
    return parent.id if parent and not parent.is_finished else None


def _cycle(tx: Tx, starts: list[str], blockers: Collection[str]) -> list[str] | None:
    """A cycle through one of `starts`, which all wait on `blockers`.

    The search goes towards the cards that wait: a new card has none, however deep its own chain is.
    """
    waits_for: dict[str, str | None] = dict.fromkeys(starts)
    reached_last = starts
    while reached_last:
        if reached := next((each for each in reached_last if each in blockers), None):
            path = [reached]
            while step := waits_for[path[-1]]:
                path.append(step)
            return [path[-1], *path]
        found = tx.store.rows_of_each(
            "blockers.dependent_ids", [{"blocker": each, "limit": 2**31} for each in reached_last]
        )
        steps = [(row["card"], blocker) for blocker, rows in zip(reached_last, found, strict=True) for row in rows]
        cards.prefetch(tx, reached_last if tx.count("has parents") else ())
        steps += [(parent, child) for child in reached_last if (parent := _waiting_parent(tx, child))]
        reached_last = []
        for dependent, blocker in steps:
            if dependent not in waits_for:
                waits_for[dependent] = blocker
                reached_last.append(dependent)
    return None


def find(edges: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    graph: dict[str, list[str]] = {}
    for id, awaited in edges:
        graph.setdefault(id, []).append(awaited)
    return cycles.find(graph)


def mark_all(tx: Tx) -> None:
    """Search the whole board, and store each cycle in one of its cards for the round to report."""
    rows = [*tx.store.rows("blockers.all"), *(tx.store.rows("family.edges") if tx.count("has parents") else ())]
    found = find((row["card"], row["blocker"]) for row in rows)
    marked = {*found, *(tx.facts.cycles or ())}
    cards.prefetch(tx, marked)
    for id in marked:
        cards.change(tx, cards.require(tx, id, even_hidden=True), cycle=found.get(id))
    tx.facts.cycles = sorted(found)
