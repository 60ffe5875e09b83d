"""Stored rows as callers see them."""

from typing import TYPE_CHECKING, Any, cast

from teamrpc.board import worktrees
from teamrpc.board.cards import signatures
from teamrpc.board.members import members, presence
from teamrpc.board.model import Card, CardLine, Mail, Member
from teamrpc.board.tx import Tx
from teamrpc.protocol.times import rfc3339

if TYPE_CHECKING:
    from teamrpc.protocol import results

RECENT_NOTES = 10


def card_line(tx: Tx, card: CardLine) -> "results.CardLine":
    return {
        "id": card.id,
        "title": card.title,
        "lane": cast("results.Lane", card.lane),
        "holder": members.name_of(tx, card.holder),
        "priority": card.fields.get("priority"),
        "waits_on": card.waits_on or [],
        "missing": bool(card.missing),
    }


def brief_card(tx: Tx, card: Card) -> "results.BriefCard":
    holder = None if card.holder is None else members.get(tx, card.holder)
    block = card.block
    return {
        **card_line(tx, card),
        "lease_until": rfc3339(presence.lease_until(tx, holder)) if holder and card.leased else None,
        "offered_at": rfc3339(card.offered_at),
        "moved_at": rfc3339(card.moved_at),
        "rev": card.rev,
        "gated": signatures.is_gated(card, tx.settings),
        "block": {"kind": block["kind"], "note": block["note"], "by": block["by"]} if block else None,
    }


def card(tx: Tx, card: Card, notes: int = RECENT_NOTES) -> "results.Card":
    field = card.fields.get
    rows = tx.store.rows("cards.last_notes", card=card.id, limit=notes) if card.note_count and notes else []
    return {
        **brief_card(tx, card),
        "assignee": field("assignee"),
        "milestone": field("milestone"),
        "deadline": field("deadline"),
        "blocked_by": field("blocked_by", []),
        "repos": field("repos", []),
        "needs": field("needs", []),
        "description": card.description,
        "status": "done" if card.lane == "done" else field("status", "open"),
        "url": field("url"),
        "source": card.source,
        "contract": _pick(card.contract, *signatures.LINES, "plan", "rejected"),
        "approval": _pick(card.approval, "by", "at", counts=signatures.is_approved(card)),
        "review": _pick(card.review, "by", "at", "command", "exit", "commit", "reason"),
        "work": _work(tx, card.work) if card.work else None,
        "done_by": card.done_by,
        "landed_at": rfc3339(card.landed_at),
        "notes": [{"by": row["author"], "at": rfc3339(row["at"]), "text": row["text"]} for row in reversed(rows)],
        "note_count": card.note_count,
    }


def _pick(stored: dict[str, Any] | None, *names: str, **more: Any) -> Any:
    if stored is None:
        return None
    return {**{name: rfc3339(stored[name]) if name == "at" else stored.get(name) for name in names}, **more}


def mail(tx: Tx, mail: Mail) -> "results.Mail":
    return {
        "id": mail.id,
        "kind": cast("Any", mail.kind),
        "from": members.name_of(tx, mail.sender),
        "to": members.get(tx, mail.recipient).name,
        "text": mail.text,
        "card": mail.card,
        "re": mail.re,
        "at": rfc3339(mail.at),
        "shown_at": rfc3339(mail.shown_at),
        "read_at": rfc3339(mail.read_at),
    }


def member(tx: Tx, member: Member) -> "results.Member":
    standing = presence.of(tx, member)
    return {
        "name": member.name,
        "state": standing.state,
        "listening": standing.listening,
        "seen_at": rfc3339(standing.seen_at or None),
        "paused_until": rfc3339(member.paused_until) if presence.is_paused(tx, member) else None,
        "busy": presence.is_busy(tx, member),
        "lead": member.name_key == tx.settings.lead.lower(),
        "seat": tx.is_seat(member),
        "you": tx.is_caller(member.id),
        "unread": member.unread,
    }


def event(row: dict[str, Any]) -> "results.Event":
    return {
        "id": row["id"],
        "at": rfc3339(row["at"]),
        "by": row["actor"],
        "kind": row["kind"],
        "card": row["card"],
        "detail": row["detail"],
    }


def _work(tx: Tx, work: dict[str, Any]) -> "results.Work":
    worktree = worktrees.for_caller(tx, work["worktree"])
    return {
        "worktree": worktree,
        "branch": work.get("branch"),
        "commit": work.get("commit"),
        "home": bool(work.get("home")),
    }
