"""What waits on what. Each unfinished card stores what it still waits on, so that pulling never walks the graph.

A card's edges lead to its own blockers, and to those that it inherits from its ancestors, which `family.py` works out.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING

from teamrpc.board.cards import cards
from teamrpc.board.model import Card
from teamrpc.board.tx import Tx

if TYPE_CHECKING:
    from teamrpc.board import stored


def _causes(card: Card | None) -> object:
    """The columns that decide which blockers a card has. Its edges are stored anew when these change."""
    if not card or card.is_finished:
        return None
    found = card.fields.get("blocked_by"), card.blocked_on, card.inherited
    return found if any(found) else None


def _columns(card: Card, states: Mapping[str, stored.Standing]) -> stored.Waiting:
    unlanded = [id for id, state in states.items() if state != "landed"]
    blocked_above = card.inherited["blocked"] if card.inherited and not card.is_finished else ()
    return {
        "waits_on": list(dict.fromkeys([*unlanded, *blocked_above])) or None,
        "unknown_blockers": [id for id in card.own_blockers if states[id] == "unknown"] or None,
        "blocked_on": [id for id in card.blocked_on or () if states.get(id) != "landed"] or None,
    }


def waiting(tx: Tx, card: Card) -> stored.Waiting:
    """The columns that say what the card waits on, from a look at each of its blockers."""
    cards.prefetch(tx, edges := card.all_blockers)
    return _columns(card, {id: cards.standing(cards.find(tx, id)) for id in edges})


def insert(tx: Tx, drafts: list[Card]) -> None:
    """Store new cards with what they wait on. They must all be drafted first, since they may wait on each other."""
    for card in drafts:
        vars(card).update(waiting(tx, card))
    cards.insert(tx, drafts)


def _still_waiting(tx: Tx, card: Card, shifted: Collection[str]) -> stored.Waiting:
    """Like `waiting`, but it reads only the blockers in `shifted`: those that have just landed, gone or come back."""
    states: dict[str, stored.Standing] = dict.fromkeys(card.waits_on or (), "open")
    states |= dict.fromkeys(card.unknown_blockers or (), "unknown")
    return _columns(
        card,
        {id: cards.standing(tx.cards[id]) if id in shifted else states.get(id, "landed") for id in card.all_blockers},
    )


def follow(tx: Tx) -> None:
    """Bring every card in line with the changes so far, and with the changes that this makes, until none is left."""
    relinked, parents = False, set()
    while changed := tx.unfollowed:
        tx.unfollowed = {}
        relinked |= _follow_edges(tx, changed)
        if tx.count("has parents"):
            from teamrpc.board.cards import family

            relinked |= family.follow(tx, changed, _inherit)
            parents |= {id for id in changed if tx.cards[id].landed_children}
            if not tx.unfollowed:  # Only now is it certain that a parent waits for nothing.
                family.land(tx, parents)
                parents = set()
    if relinked and (tx.edges_changed or tx.facts.cycles):
        from teamrpc.board.cards import cycle_search

        cycle_search.mark_all(tx)


def _inherit(tx: Tx, card: Card, columns: stored.FromAbove) -> None:
    """Both in one write, since blocking a parent changes every card below it."""
    cards.change(tx, card, **columns, **waiting(tx, Card({**vars(card), **columns})))


def _follow_edges(tx: Tx, changed: Mapping[str, Card | None]) -> bool:
    """Store the changed cards' edges, and update their dependents. Returns whether any card's blockers changed."""
    edges, shifted, relinked = [], set(), {}
    for id, before in changed.items():
        card = tx.cards[id]
        if cards.standing(before) != cards.standing(card):
            shifted.add(id)
        if _causes(before) != _causes(card):
            if before and before.all_blockers:
                tx.store.run("blockers.unlink", card=id)
            edges += [{"blocker": blocker, "card": id} for blocker in card.all_blockers]
            relinked[id] = card
    dependents = _dependents(tx, shifted)
    tx.store.insert("blockers", *edges)
    for card in dependents:
        if card.id not in relinked:
            cards.change(tx, card, **_still_waiting(tx, card, shifted))
    for id, card in relinked.items():
        # A new card was stored with these columns, and so was one that has just inherited its blockers.
        if changed[id] and not (columns := waiting(tx, card)).items() <= vars(card).items():
            cards.change(tx, card, **columns)
    return bool(relinked)


def _dependents(tx: Tx, ids: Collection[str]) -> Iterable[Card]:
    if len(ids) > 200:
        found = {edge["card"] for edge in tx.store.rows("blockers.all") if edge["blocker"] in ids}
        cards.prefetch(tx, found)
        return [cards.require(tx, id, even_hidden=True) for id in sorted(found)]
    for id in ids:
        tx.store.prefetch("blockers.dependents", blocker=id)
    return {
        card.id: card for id in sorted(ids) for card in cards.select(tx, "blockers.dependents", blocker=id)
    }.values()


def link_all(tx: Tx, drafts: list[Card]) -> None:
    """For an import: store every card's edges, and work out what each waits on."""
    from teamrpc.board.cards import cycle_search, family

    if tx.count("has parents"):
        family.link_all(tx, drafts)
    edges = [(card.id, blocker) for card in drafts for blocker in card.all_blockers]
    unfinished = {card.id: card for card in drafts if not card.is_finished}
    found = cycle_search.find(
        [*edges, *((card.parent, id) for id, card in unfinished.items() if card.parent in unfinished)]
    )
    for id, card in unfinished.items():
        vars(card).update(waiting(tx, card), cycle=found.get(id))
    tx.store.insert("blockers", *({"blocker": blocker, "card": id} for id, blocker in edges))
    tx.facts.cycles = sorted(found)


def follow_or_refuse(tx: Tx, card: Card) -> None:
    """Follow a change to the card's blockers or parent, unless it has closed a cycle."""
    follow(tx)
    if not card.is_finished and (card.waits_on or card.parent):
        from teamrpc.board.cards import cycle_search

        cycle_search.refuse_if_closed_by(tx, card)
