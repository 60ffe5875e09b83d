"""Finishing begun work comes before starting more, so the cards that begun work waits for are *hurried*.

A card is hurried while a card under way waits for it, directly or through other cards: as a blocker, or as a child.
Its column `hurried` has the best priority among those cards, and `ordering.sort_key` puts it first at that priority.
"""

from collections.abc import Iterator, Mapping

from teamrpc.board.cards import cards, ordering
from teamrpc.board.model import Card
from teamrpc.board.tx import Tx


def follow(tx: Tx, changed: Mapping[str, Card | None]) -> None:
    """Work out `hurried` afresh for the cards that these changes may bear on, and for all that those wait for."""
    stale: dict[str, Card] = {}
    awaited: dict[str, list[str]] = {}
    pending = [each for id, before in changed.items() for each in _affected(tx, before, tx.cards[id])]
    # A new card may have been named as a blocker before it existed. `blockers.follow` has loaded those that name it.
    named = {id for card in tx.cards.values() if card.hurries_others for id in card.waits_on or ()}
    pending += [id for id in named if id in changed and not changed[id]]
    for id in pending:
        if id not in stale and (card := cards.find(tx, id)) and not card.is_finished:
            stale[id], awaited[id] = card, _awaited(tx, card)
            pending += awaited[id]

    # The best ranks are passed on first, so that each card is given a rank only once.
    ranks: dict[str, str] = {}
    for rank, first in sorted(_ranks_given(tx, stale)):
        reached = [first]
        for id in reached:
            if id in stale and id not in ranks:
                ranks[id] = rank
                reached += awaited[id]
    for id, card in stale.items():
        if card.hurried != ranks.get(id):
            cards.change(tx, card, hurried=ranks.get(id))


def _ranks(card: Card | None) -> list[str]:
    """The ranks that the card passes on to what it waits for: its own if it is under way, and any that it was given."""
    if not card or not card.hurries_others:
        return []
    return [*_own_rank(card), *filter(None, [card.hurried])]


def _own_rank(card: Card) -> list[str]:
    return [ordering.priority_rank(card.fields.get("priority"))] if card.is_under_way else []


def _awaited(tx: Tx, card: Card) -> list[str]:
    children = cards.select(tx, "family.unfinished", parent=card.id) if card.open_children else []
    return [*_open_blockers(card), *(child.id for child in children)]


def _open_blockers(card: Card | None) -> set[str]:
    return set(card.waits_on).intersection(card.all_blockers) if card and card.waits_on else set()


def _affected(tx: Tx, before: Card | None, card: Card) -> Iterator[str]:
    """The cards whose rank this one change may have altered directly."""
    if _ranks(before) != _ranks(card):
        yield from (*_open_blockers(before), *_awaited(tx, card))
    elif card.hurries_others:
        yield from _open_blockers(before) ^ _open_blockers(card)
    is_new_part = not before and card.parent and _ranks(cards.find(tx, card.parent))
    if is_new_part or (before and (before.is_finished or before.parent != card.parent)):
        yield card.id


def _ranks_given(tx: Tx, stale: Mapping[str, Card]) -> Iterator[tuple[str, str]]:
    """Each rank that a stale card gets from a card that waits for it, with the stale card's id."""
    for id in stale:
        tx.store.prefetch("blockers.hurrying", blocker=id)
    for id, card in stale.items():
        parent = cards.find(tx, card.parent) if card.parent else None
        for waiter in filter(None, [parent, *cards.select(tx, "blockers.hurrying", blocker=id)]):
            yield from ((rank, id) for rank in (_own_rank(waiter) if waiter.id in stale else _ranks(waiter)))
