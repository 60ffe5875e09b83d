"""A parent's descendants, as `show` gives them: enough to see the plan's shape, however large that is."""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamrpc.board.cards import cards, views
from teamrpc.board.model import Card
from teamrpc.board.tx import Tx

if TYPE_CHECKING:
    from teamrpc.protocol import results

_MOST_CARDS = 100
_MOST_CHILDREN, _MOST_FURTHER_DOWN = 30, 8


def below(tx: Tx, root: Card) -> list[results.Descendant]:
    """Each card is followed by its first children, in pull order. The upper levels get their room first."""
    children: dict[str, list[Card]] = {}
    reached = [root]
    for card in reached:
        limit = min(_MOST_CHILDREN if card is root else _MOST_FURTHER_DOWN, _MOST_CARDS + 1 - len(reached))
        if limit and (card.open_children or (card is root and card.landed_children)):
            found = cards.select(tx, "family.first_children", parent=card.id, limit=limit)
            children[card.id] = [child for child in found if child is not root]
            reached += children[card.id]

    def branch(card: Card, depth: int) -> list[results.Descendant]:
        rest = [each for child in children.get(card.id, ()) for each in branch(child, depth + 1)]
        return [{**views.card_line(tx, card), "depth": depth}, *rest]

    return branch(root, 0)[1:]
