"""Carrying out a plan: cards, notes, and what the next run needs to know."""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamrpc.board.adoption.planning import Plan, Step
from teamrpc.board.cards import blockers, cards, editing, moves
from teamrpc.board.mail import mail
from teamrpc.board.model import Card
from teamrpc.board.transfer.export_format import Time
from teamrpc.board.tx import Tx
from teamrpc.protocol import card_fields, times
from teamrpc.protocol.text import counted, gist
from teamrpc.store.base import Row, encode

if TYPE_CHECKING:
    from teamrpc.board import stored

_LOGGED_SINGLY = 20


def carry_out(tx: Tx, plan: Plan, positions: dict[str, int]) -> None:
    drafts = [_draft(tx, step, positions[step.entry.id]) for step in plan.steps if not step.entry.card]
    blockers.insert(tx, drafts)
    if len(drafts) > _LOGGED_SINGLY:
        tx.log("adopted", detail=counted(len(drafts), "card"))
    for card in drafts if len(drafts) <= _LOGGED_SINGLY else ():
        tx.log("adopted", card.id, card.title)
    tx.set_count("position", max([tx.count("position"), *(each - cards.OWN_POSITIONS for each in positions.values())]))
    notes, rows = [], []
    for step in plan.steps:
        id, (kind, path, part) = step.entry.id, step.origin
        if step.entry.card:
            _update(tx, step, step.entry.card, positions[id])
        notes += _notes(tx, step)
        row = {"id": id, "kind": kind, "path": path, "part": part, "seen": encode(step.outcome.seen)}
        if id not in plan.stored:
            rows.append(row)
        elif row != plan.stored[id]:
            tx.store.update("adoptions", id, row)
    tx.store.insert("notes", *notes)
    tx.store.insert("adoptions", *rows)


def _block(tx: Tx, step: Step) -> stored.Block:
    note = gist(f"{step.entry.record['why']} in {step.origin[1]}", 500)
    return {"kind": "decision", "note": note, "by": tx.me.name, "lane": "backlog"}


def _draft(tx: Tx, step: Step, position: int) -> Card:
    outcome = step.outcome
    columns = {**card_fields.content(outcome.values), "source": "board", "position": position, "lane": outcome.lane}
    if outcome.lane == "done":
        columns |= {"landed_at": tx.now, "done_by": tx.me.name}
    elif outcome.lane == "blocked":
        columns["block"] = _block(tx, step)
    return cards.draft(tx, step.entry.id, {**columns, "note_count": len(outcome.comments)})


def _update(tx: Tx, step: Step, card: Card, position: int) -> None:
    outcome, there = step.outcome, f"in {step.origin[1]}"
    if outcome.comments or position != card.position:
        cards.change(tx, card, position=position, note_count=card.note_count + len(outcome.comments))
    if outcome.values:
        names = ", ".join(outcome.values).replace("_", "-")
        cards.change(tx, card, **card_fields.content({**editing.values(card), **outcome.values}))
        tx.log("edited", card.id, f"{there}: {names}")
        mail.tell_holder_of_source_edit(tx, card, outcome.values)
    if outcome.lane:
        _move(tx, step, card, there)


def _move(tx: Tx, step: Step, card: Card, there: str) -> None:
    """Take the card to the lane that the source gives, by way of backlog."""
    outcome = step.outcome
    if card.lane in ("done", "dropped"):
        moves.move(tx, card, "reopen", there, landed_at=None, done_by=None)
    elif card.lane == "blocked" and outcome.lane != "blocked":
        blocked_on = card.blocked_on if outcome.lane == "backlog" else None
        moves.move(tx, card, "unblock", there, block=None, blocked_on=blocked_on)
    if outcome.lane == "done":
        moves.move(tx, card, "adopt done", there, landed_at=tx.now, done_by=tx.me.name)
    elif outcome.lane == "blocked":
        moves.move(tx, card, "block anew" if card.is_parked else "block", "decision", block=_block(tx, step))
    elif outcome.lane == "dropped":
        moves.move(tx, card, "drop", there)
    outcome.seen["moved_at"] = Time(card.moved_at)


def _notes(tx: Tx, step: Step) -> list[Row]:
    """The record's new comments as notes. The tool is named with each author, who is then not taken for a member."""
    notes, tool = [], step.origin[0]
    for comment in step.outcome.comments:
        try:
            at = min(max(times.typed_moment(comment["at"]), 0), tx.now)
        except (ValueError, OverflowError):
            at = tx.now
        author = f"{comment['author'] or 'somebody'} ({tool})"
        notes.append(
            {"id": tx.advance("note"), "card": step.entry.id, "author": author, "at": at, "text": comment["text"]}
        )
    return notes
