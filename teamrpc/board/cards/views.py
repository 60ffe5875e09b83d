"""Cards as callers see them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamrpc.board import home, worktrees
from teamrpc.board.cards import cards, signatures
from teamrpc.board.members import members, presence
from teamrpc.board.model import Card, CardLine
from teamrpc.board.tx import Tx
from teamrpc.protocol import card_fields
from teamrpc.protocol.times import rfc3339

if TYPE_CHECKING:
    from teamrpc.board import stored
    from teamrpc.protocol import results

_RECENT_NOTES = 10


def card_line(tx: Tx, card: CardLine) -> results.CardLine:
    return {
        "id": card.id,
        "title": card.title,
        "lane": card.lane,
        "holder": members.name_of(tx, card.holder),
        "priority": card.fields.get("priority"),
        "waits_on": card.waits_on or [],
        "children": _children(card),
        "missing": bool(card.missing),
        "landed": card.landed_at is not None,
    }


def _children(card: CardLine) -> results.Children | None:
    total = card.open_children + card.landed_children
    return {"total": total, "landed": card.landed_children} if total else None


def brief_card(tx: Tx, card: Card) -> results.BriefCard:
    holder = cards.holder_of(tx, card)
    return {
        **card_line(tx, card),
        "lease_until": rfc3339(presence.lease_until(tx, holder)) if holder and card.leased else None,
        "offered_at": rfc3339(card.offered_at),
        "moved_at": rfc3339(card.moved_at),
        "rev": card.rev,
        "gated": signatures.is_gated(card, tx.settings),
        "block": card.block and _block(card, card.block),
    }


def _block(card: Card, block: stored.Block) -> results.Block:
    return {
        "kind": block["kind"],
        "note": block["note"] or f"waits for {cards.awaited(card)}",
        "by": block["by"],
        "on": card.blocked_on or [],
        "parked": card.is_parked,
    }


def card(tx: Tx, card: Card, notes: int = _RECENT_NOTES) -> results.Card:
    rows = tx.store.rows("cards.last_notes", card=card.id, limit=notes) if card.note_count and notes else []
    return {
        **brief_card(tx, card),
        **card_fields.shown(card.fields, card.description),
        "status": "done" if card.lane == "done" or card.closed_in_source else "open",
        "source": card.source,
        "found_in": card.found_in,
        "contract": None if card.contract is None else _contract(card.contract),
        "approval": card.approval and _approval(card.approval, signatures.is_approved(card)),
        "review": card.review and _review(card.review),
        "work": card.work and work(tx, card, card.work),
        "done_by": card.done_by if card.is_finished else None,
        "landed_at": rfc3339(card.landed_at),
        "notes": [{"by": row["author"], "at": rfc3339(row["at"]), "text": row["text"]} for row in reversed(rows)],
        "note_count": card.note_count,
    }


def ancestors(tx: Tx, card: Card) -> list[results.Ancestor]:
    """Nearest first. They end at a parent that is not on the board, or where a source has made them a cycle."""
    rows = tx.store.rows("family.ancestors", parent=card.parent) if card.parent else ()
    unvisited = {row["id"]: row for row in rows if row["id"] != card.id}
    found: list[results.Ancestor] = []
    parent = card.parent
    while row := unvisited.pop(parent, None):
        found.append({"id": row["id"], "title": row["title"], "description": row["description"]})
        parent = row["parent"]
    return found


def _contract(contract: stored.Contract) -> results.Contract:
    return {
        "goal": contract.get("goal"),
        "acceptance": contract.get("acceptance"),
        "scope_out": contract.get("scope_out"),
        "verify": contract.get("verify"),
        "plan": contract.get("plan"),
        "rejected": contract.get("rejected"),
    }


def _approval(approval: stored.Signature, counts: bool) -> results.Approval:
    return {"by": approval["by"], "at": rfc3339(approval["at"]), "counts": counts}


def _review(review: stored.Review) -> results.Review:
    return {
        "by": review["by"],
        "at": rfc3339(review["at"]),
        "command": review.get("command"),
        "exit": review.get("exit"),
        "commit": review.get("commit"),
        "reason": review.get("reason"),
    }


def work(tx: Tx, card: Card, work: stored.Work) -> results.Work:
    return {
        "worktree": worktrees.for_caller(tx, work["worktree"]),
        "branch": work["branch"],
        "base": work.get("base") if card.landed_at else home.base_of(tx, card),
        "checked_out": not (work.get("left") or card.commit or card.lane == "done"),
        "start": work.get("start"),
        "tip": work.get("tip") or card.commit,
        "commit": card.commit,
        "home": bool(work.get("home")),
        "stacked_on": work.get("stacked_on", []),
        "returned": work.get("returned"),
        "landed": work.get("landed"),
    }
