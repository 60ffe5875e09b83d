"""A done card's way to the base: it is closed, and later it lands."""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamrpc.board import worktrees
from teamrpc.board.cards import cards, moves, views
from teamrpc.board.members import members
from teamrpc.board.model import Card
from teamrpc.board.tx import Tx
from teamrpc.protocol import limits
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.remedies import call, run

if TYPE_CHECKING:
    from teamrpc.board import stored
    from teamrpc.protocol import results
    from teamrpc.protocol.params.landing import LandedParams


def verify_run(tx: Tx, command: str, worktree: str | None, commit: str | None) -> results.Run:
    """What the shell is to run. The board runs no command itself: it refuses the call, and gives this in the error."""
    return {
        "command": command,
        "worktree": worktree and worktrees.for_caller(tx, worktree),
        "commit": commit,
        "limit": tx.settings.verify_limit,
        "source": tx.settings.source,
    }


def close(tx: Tx, card: Card, move: str, work: stored.Work | None, note: str | None = None) -> None:
    """Make the card done. It has landed too if it has no commit to land, or if the base has that already."""
    done_by = members.name_of(tx, card.holder) or tx.me.name
    detail = "" if done_by == tx.me.name else f"for {done_by}"
    landed_at = tx.now if not work or work.get("home") or work.get("empty") else None
    moves.move(
        tx,
        card,
        move,
        detail,
        note,
        work=work,
        contract_rev=card.rev + 1,
        holder=None,
        done_by=done_by,
        landed_at=landed_at,
    )
    if landed_at is None:
        from teamrpc.board.work import merge_queue

        merge_queue.enter(tx, card)


def landed(tx: Tx, params: LandedParams) -> results.CardResult:
    """Mark a card as landed against git's word. Had git shown it, the refresh before this call would have landed it."""
    from teamrpc.board.work import base_watch

    card = cards.require(tx, params["card"])
    if card.landed_at is None:
        moves.require(tx, "landed", card.id)
        by_reason = call("landed", card=card.id, reason=...)
        if "reason" not in params:
            message = f"git does not show that the base has the work of #{card.id}"
            raise Refusal("landed.unproven", message, {**run("team land"), "by": "lead"}, {**by_reason, "by": "lead"})
        if not tx.leads:
            raise members.lead_only(tx, "card.lead-only", "say so against git")
        detail = f"without git's word: {limits.filled('reason', params['reason'])}"
        base_watch.land(tx, card, None, detail, params.get("note"))
    return {"card": views.card(tx, card)}
