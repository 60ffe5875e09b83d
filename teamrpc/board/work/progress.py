"""Moving a held card along: start, block, unblock and done."""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamrpc.board import worktrees
from teamrpc.board.cards import blockers, cards, moves, signatures, views
from teamrpc.board.mail import mail
from teamrpc.board.model import Card
from teamrpc.board.tx import Tx
from teamrpc.board.work import landing
from teamrpc.protocol import limits
from teamrpc.protocol.card_fields import card_id
from teamrpc.protocol.refusal import Invalid, Refusal
from teamrpc.protocol.remedies import Remedy, call, call_in_shell, mention
from teamrpc.protocol.text import card_list, gist

if TYPE_CHECKING:
    from teamrpc.board import stored
    from teamrpc.protocol import results
    from teamrpc.protocol.params import MoveParams
    from teamrpc.protocol.params.runs import DoneParams
    from teamrpc.protocol.params.work import BlockParams
    from teamrpc.protocol.vocabulary import BlockKind


def start(tx: Tx, params: MoveParams) -> results.CardResult:
    card = moves.require(tx, "start", params["card"])
    if tx.is_caller(card.holder):
        from teamrpc.board.work import assignment, plan_files

        assignment.resume(tx, card)
        plan_files.switch_to_callers_copy(tx, card)
    moves.move(tx, card, "start", note=params.get("note"))
    return {"card": views.card(tx, card)}


def block(tx: Tx, params: BlockParams) -> results.CardResult:
    if "on" not in params and not ("kind" in params and "note" in params):
        id = card_id(params["card"])
        ways = call("block", card=id, kind=..., note=...), call("block", card=id, on=...)
        raise Invalid("block.invocation", "block needs kind and note, or on", *ways)
    card = moves.require(tx, "block", params["card"])
    if "on" in params:
        _wait_for(tx, card, cards.require(tx, params["on"]), params)
        return {"card": views.card(tx, card)}
    kind, note = params["kind"], limits.filled("note", params["note"])
    _block(tx, card, kind, kind, note)
    text = f"#{card.id} is blocked ({kind}): {note}"
    mail.tell_lead(tx, card, text)
    if (holder := cards.holder_of(tx, card)) and not tx.is_lead(holder):
        mail.tell(tx, holder.id, card, text)
    return {"card": views.card(tx, card)}


def _wait_for(tx: Tx, card: Card, other: Card, params: BlockParams) -> None:
    if other.landed_at is not None:
        tx.warn(f"#{other.id} has landed already, so #{card.id} need not wait")
        return
    kind = params.get("kind", "dependency")
    _block(tx, card, kind, f"{kind} on #{other.id}", params.get("note", ""), other)
    blockers.follow_or_refuse(tx, card)
    mail.tell(tx, card.holder, card, f"#{card.id} now waits for #{other.id}; {mention(call('next'))} takes another.")


def _block(tx: Tx, card: Card, kind: BlockKind, detail: str, note: str, on: Card | None = None) -> None:
    lane = card.block["lane"] if card.block else card.lane
    block: stored.Block = {"kind": kind, "note": gist(note, 500), "by": tx.me.name, "lane": lane, "parked": bool(on)}
    blocked_on = list(dict.fromkeys([*(card.blocked_on or ()), on.id])) if on else card.blocked_on
    moves.move(tx, card, "block anew" if card.block else "block", detail, note, block=block, blocked_on=blocked_on)


def unblock(tx: Tx, params: MoveParams) -> results.CardResult:
    card = moves.require(tx, "unblock", params["card"])
    note = params.get("note", "")
    moves.move(tx, card, "unblock", note=note, block=None, blocked_on=None)
    blockers.follow(tx)
    step = f"it still waits for {cards.awaited(card)}" if card.block else f"{mention(call('next'))} resumes it"
    mail.tell(tx, card.holder, card, f"#{card.id} is unblocked; {step}. {note}".strip())
    return {"card": views.card(tx, card)}


def done(tx: Tx, params: DoneParams) -> results.CardResult:
    card = moves.require(tx, "done", params["card"])
    work = _submitted(tx, card, params.get("empty", False))
    command, commit = tx.settings.verify, work.get("commit")
    if command and (params.get("verified") != command or (commit and params.get("commit", commit) != commit)):
        run = landing.verify_run(tx, command, work["worktree"], commit)
        message = "tasks.verify must pass first, and only the shell runs it"
        raise Refusal("done.unverified", message, call_in_shell("done", card=card.id), run=run)
    note = params.get("note", "")
    if signatures.is_gated(card, tx.settings):
        moves.move(tx, card, "submit", note=note, work=work, contract_rev=card.rev + 1)
        text = f"#{card.id} ({gist(card.title)}) awaits review: {mention(call('review', card=card.id))}. {note}"
        mail.tell_lead(tx, card, text.strip(), to_sign=True)
    else:
        mail.tell(tx, card.holder, card, f"{tx.me.name} has marked #{card.id} done.")
        landing.close(tx, card, "finish", work, note)
    if work.get("stacked_on") and card.landed_at is None:
        from teamrpc.board.work import returning

        below = card_list(work["stacked_on"])
        unstack: Remedy = {**returning.unstack(tx, card), "text": "to make it stand alone"}
        tx.warn(f"#{card.id} is stacked on {below}, whose commits it carries, and lands only after that", unstack)
    return {"card": views.card(tx, card)}


def _submitted(tx: Tx, card: Card, may_be_empty: bool) -> stored.Work:
    if not card.work or card.work.get("home"):
        work = worktrees.work_in(tx, tx.connection.checkout, card)
        if work["home"]:  # The commonest case, which has no need of git.
            return work
    from teamrpc.board.work import submission

    return submission.of(tx, card, may_be_empty)
