"""Parents and children. A parent counts its children, and each child stores what it inherits.

So a child's landing changes its parent's row and reads no sibling. It is imported only when it is needed.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING

from teamrpc.board.cards import cards, moves, signatures
from teamrpc.board.model import BY_CHILDREN, MAYBE_MISTYPED, Card
from teamrpc.board.tx import Tx
from teamrpc.protocol.text import counted

if TYPE_CHECKING:
    from teamrpc.board import stored

    _Counts = Counter[tuple[str, stored.Standing]]
    """How many children each parent has of each standing."""


def follow(tx: Tx, changed: Mapping[str, Card | None], inherit: Callable[[Tx, Card, stored.FromAbove], None]) -> bool:
    """Update the parents and children of the changed cards. Returns whether any card has joined or left a family.

    `inherit` stores what a card now inherits, together with what that makes it wait on.
    """
    _recount(tx, changed)
    moved, stale = False, {}
    for id, before in changed.items():
        card = tx.cards[id]
        if _place(before) != _place(card):
            moved, stale[id] = True, card
        if card.open_children and _bequest(before) != _bequest(card):
            stale |= {child.id: child for child in _open_children(tx, card)}
        if card.done_by == BY_CHILDREN:
            _follow_own_landing(tx, card)
    known: dict[str, stored.Inherited] = {}
    for card in stale.values():
        columns = _from_above(tx, card, known)
        if columns != {"inherited": card.inherited, "orphan": card.orphan}:
            inherit(tx, card, columns)
    return moved


def _follow_own_landing(tx: Tx, card: Card) -> None:
    """A parent that landed by itself opens again when its children no longer bear that out.

    Its landing may have closed its issue, and a closed issue normally makes a card done. So it then keeps its
    `done_by`, which tells `cards.change` to leave it open.
    """
    if card.lane == "done" and (card.open_children or not card.landed_children):
        moves.move(tx, card, "open again", "its children have changed", landed_at=None)
        tx.edges_changed = True
    if card.lane not in ("done", "dropped") and not (card.closed_in_source and card.open_children):
        cards.change(tx, card, done_by=None)


def _standing(child: Card) -> stored.Standing:
    """How the child counts for its parent. One whose record may only be mistyped is still waited for."""
    in_doubt = child.missing == MAYBE_MISTYPED and child.landed_at is None and child.lane != "dropped"
    return "open" if in_doubt else cards.standing(child)


def _place(card: Card | None) -> object:
    """Where an unfinished card stands in a family; None if it is in none."""
    return (card.parent,) if card and not card.is_finished and (card.parent or card.open_children) else None


def _bequest(card: Card | None) -> object:
    """What of a parent its children inherit from. They are looked at again when it changes."""
    if not card or card.stage == "hidden":
        return None
    return card.own_blockers, card.needs_unblock, None if card.is_finished else card.inherited


def _open_children(tx: Tx, parent: Card) -> list[Card]:
    return cards.select(tx, "family.unfinished", parent=parent.id)


def _recount(tx: Tx, changed: Mapping[str, Card | None]) -> None:
    steps: _Counts = Counter()
    for id, before in changed.items():
        for card, step in ((before, -1), (tx.cards[id], 1)):
            # A new parent may have older children, so it counts them all below.
            if card and card.parent and changed.get(card.parent, card):
                steps[card.parent, _standing(card)] += step
    new = {id for id, before in changed.items() if not before}
    if len(new) > 200:
        rows = [row for row in tx.store.rows("family.all_counts") if row["parent"] in new]
    else:
        rows = [row for each in tx.store.rows_of_each("family.counts", [{"parent": id} for id in new]) for row in each]
    for row in rows:
        steps[row["parent"], row["standing"]] = row["children"]
    for id in sorted({id for (id, _), step in steps.items() if step}):
        if parent := cards.find(tx, id):
            cards.change(tx, parent, **_counted(parent, steps))


def _counted(parent: Card, steps: _Counts) -> stored.ChildCounts:
    return {
        "open_children": parent.open_children + steps[parent.id, "open"],
        "landed_children": parent.landed_children + steps[parent.id, "landed"],
    }


def _from_above(tx: Tx, card: Card, known: dict[str, stored.Inherited]) -> stored.FromAbove:
    if card.is_finished or not card.parent:
        return {"inherited": None, "orphan": 0}
    parent = cards.find(tx, card.parent)
    inherited = _passed_down(tx, parent, known)
    return {
        "inherited": inherited if inherited["blockers"] or inherited["blocked"] else None,
        "orphan": int(not parent or parent.stage == "hidden"),
    }


def _passed_down(tx: Tx, card: Card | None, known: dict[str, stored.Inherited]) -> stored.Inherited:
    """What blocks the card or its ancestors. A finished card blocks nothing. `known` keeps the answers, by card."""
    line: dict[str, Card] = {}
    while card and not card.is_finished and card.id not in known and card.id not in line:
        line[card.id] = card
        card = cards.find(tx, card.parent) if card.parent else None
    found: stored.Inherited = {"blockers": [], "blocked": []}
    if card and card.id in line:  # In a cycle of parents, each is an ancestor of all.
        for id in list(line)[list(line).index(card.id) :]:
            found = _with_own(found, line[id])
    elif card:
        found = known.get(card.id, found)
    for id, each in reversed(line.items()):
        found = known[id] = _with_own(found, each)
    return found


def _with_own(above: stored.Inherited, card: Card) -> stored.Inherited:
    return {
        "blockers": sorted({*above["blockers"], *card.own_blockers}),
        "blocked": sorted({*above["blocked"], *([card.id] if card.needs_unblock else ())}),
    }


def land(tx: Tx, ids: Collection[str]) -> None:
    """Land those of the parents that nobody began, and whose children have landed. A gated one needs its signatures."""
    for card in [tx.cards[id] for id in sorted(ids)]:
        is_whole = card.stage == "ready" and card.landed_children and "unseen_children" not in card.fields
        if is_whole and not card.work and not signatures.is_gated(card, tx.settings):
            detail = f"with its {counted(card.landed_children, 'child card')}"
            moves.move(tx, card, "land with children", detail, landed_at=tx.now, done_by=BY_CHILDREN)


def heirs(tx: Tx, card: Card) -> list[Card]:
    """The card and its unfinished descendants, which all inherit its blockers."""
    found = [card]
    for each in found:
        if each.open_children:
            found += [child for child in _open_children(tx, each) if child is not card]
    return found


def link_all(tx: Tx, drafts: list[Card]) -> None:
    """For an import, whose cards are not stored yet."""
    counts: _Counts = Counter((card.parent, _standing(card)) for card in drafts if card.parent)
    known: dict[str, stored.Inherited] = {}
    for card in drafts:
        vars(card).update(_counted(card, counts), **_from_above(tx, card, known))
