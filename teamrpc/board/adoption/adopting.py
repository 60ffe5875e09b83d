"""`adopt` and its preview. The backlogs come in parts, and nothing is planned or written until the last."""

from __future__ import annotations

from itertools import groupby
from typing import TYPE_CHECKING

from teamrpc.board.adoption import entries, writing
from teamrpc.board.adoption.planning import Plan, Step
from teamrpc.board.cards import cards, editing, ordering
from teamrpc.board.members import members
from teamrpc.board.transfer import buffer
from teamrpc.board.tx import Tx

if TYPE_CHECKING:
    from teamrpc.protocol import results
    from teamrpc.protocol.params.adoption import AdoptParams


def adopt(tx: Tx, params: AdoptParams) -> results.Adopted:
    if not tx.leads:
        raise members.lead_only(tx, "adopt.caller", "adopt a backlog")
    return _take(tx, params, writes=True)


def preview(tx: Tx, params: AdoptParams) -> results.Adopted:
    return _take(tx, params, writes=False)


def _take(tx: Tx, params: AdoptParams, writes: bool) -> results.Adopted:
    cursor = buffer.write(tx.connection, "adopt", params["text"], params.get("cursor", 0))
    if params.get("more"):
        return {"cursor": cursor, "added": [], "updated": [], "skipped": [], "cards": []}
    backlogs, unfit = tx.outside("adopt", lambda: entries.parse(buffer.rewound(tx.connection, "adopt").read()))
    plan = Plan(tx, backlogs)
    positions = _positions(tx, plan)
    changed = [line for step in plan.steps if (line := _line(step, positions[step.entry.id]))]
    if writes:
        writing.carry_out(tx, plan, positions)
    tx.afterwards.append(lambda: buffer.discard(tx.connection, "adopt"))
    return {
        "cursor": None,
        "added": [line["id"] for line in changed if not line["changed"]],
        "updated": [line["id"] for line in changed if line["changed"]],
        "skipped": unfit + plan.skipped,
        "cards": changed,
    }


def _positions(tx: Tx, plan: Plan) -> dict[str, int]:
    """Each backlog's cards in its own order. New ones at its end go after every card that the board has."""
    used = {card.position for card in plan.board.values()}
    last = max(cards.OWN_POSITIONS + tx.count("position"), *used, 0)
    found: dict[str, int] = {}
    for _, steps in groupby(plan.steps, lambda step: step.origin):
        stored = {step.entry.id: step.entry.card.position if step.entry.card else None for step in steps}
        for id, position in zip(stored, ordering.positions([*stored.values()], cards.OWN_POSITIONS, last), strict=True):
            while position != stored[id] and position in used:  # A list is paged by position.
                position += 1
            used.add(position)
            found[id], last = position, max(last, position)
    return found


def _line(step: Step, position: int) -> results.AdoptedCard | None:
    """The card as it will be, unless it stays as it is."""
    card, outcome = step.entry.card, step.outcome
    changed = []
    if card:
        others = {"status": outcome.lane, "notes": outcome.comments, "order": position != card.position}
        changed = [*outcome.values, *(name for name, change in others.items() if change)]
        if not changed:
            return None
    values = {**(editing.values(card) if card else {}), **outcome.values}
    parent, blocked_by = values.get("parent"), values.get("blocked_by")
    return {
        "id": step.entry.id,
        "title": str(values["title"]),
        "lane": outcome.lane or (card.lane if card else "backlog"),
        "parent": parent if isinstance(parent, str) else None,
        "blocked_by": blocked_by if isinstance(blocked_by, list) else [],
        "changed": changed,
    }
