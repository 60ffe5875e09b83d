"""Contracts and their two signatures: the approval before work starts, and the review after it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamrpc.board import home, worktrees
from teamrpc.board.cards import moves, signatures, views
from teamrpc.board.mail import mail
from teamrpc.board.model import OWNER_ID, Card
from teamrpc.board.tx import Tx
from teamrpc.board.work import landing
from teamrpc.protocol import limits
from teamrpc.protocol.refusal import Invalid, Refusal
from teamrpc.protocol.remedies import call, call_in_shell, mention
from teamrpc.protocol.text import gist

if TYPE_CHECKING:
    from teamrpc.board import stored
    from teamrpc.protocol import results
    from teamrpc.protocol.params.gates import ApproveParams, ContractParams, RejectParams
    from teamrpc.protocol.params.runs import ReviewParams


def contract(tx: Tx, params: ContractParams) -> results.CardResult:
    card = moves.require(tx, "contract", params["card"])
    before = card.contract or {}
    terms = before.copy()
    for term in signatures.TERMS:
        if term in params:
            terms[term] = params[term].strip() or None
    if "plan" in params:
        checkout, typed = tx.connection.checkout, params["plan"].strip()
        path = terms["plan"] = checkout.relative(typed) if typed else None
        terms["plan_root"] = worktrees.address(tx, checkout)
        terms["plan_digest"] = path and tx.outside(f"digest of {path}", lambda: checkout.digest(path))
    if not before and not any(_signed_part(terms)):
        raise Invalid(
            "contract.invocation", "a contract needs at least one line", call("contract", card=card.id, goal=...)
        )
    for term in signatures.TERMS:
        if (old := before.get(term)) and old != terms[term]:
            tx.log(f"replaced {term.replace('_', '-')}", card.id, old)
    if before.get("rejected") or _signed_part(terms) != _signed_part(before):
        revise(tx, card, terms, ", ".join(name.replace("_", "-") for name in params if name in terms))
    if lacking := signatures.lacks(card):
        tx.warn(f"the contract still lacks {', '.join(lacking)}")
    return {"card": views.card(tx, card)}


def _signed_part(terms: stored.Contract) -> list[str | None]:
    return [*(terms.get(term) for term in signatures.TERMS), terms.get("plan"), terms.get("plan_digest")]


def revise(tx: Tx, card: Card, terms: stored.Contract, detail: str) -> None:
    """New terms erase both signatures, which sends a card in execute or review back to plan."""
    could_work = card.approval is not None or card.lane == "execute"
    terms = {**terms, "rejected": None}
    moves.move(tx, card, "contract", detail, contract=terms, contract_rev=card.rev + 1, approval=None, review=None)
    if could_work:
        text = f"The contract of #{card.id} has changed ({detail}); work on it waits for a new approval."
        mail.tell(tx, card.holder, card, text)


def _refuse_stale(card: Card, rev: int, what: str) -> None:
    if not card.contract_rev <= rev <= card.rev:
        message = f"{what} of #{card.id} is not as it was at rev {rev}; the card is at rev {card.rev}"
        raise Refusal("contract.changed", message, call("show", card=card.id))


def approve(tx: Tx, params: ApproveParams) -> results.CardResult:
    card = moves.require(tx, "approve", params["card"])
    assert card.contract
    _refuse_stale(card, params["rev"], "the contract")
    if not signatures.is_approved(card):
        approval: stored.Signature = {"member": tx.me.id, "by": tx.me.name, "at": tx.now}
        moves.move(tx, card, "approve", approval=approval, contract={**card.contract, "rejected": None})
        step = signatures.next_step(card, tx.settings) or call("wait")
        mail.tell(tx, card.holder, card, f"The contract of #{card.id} is approved: {mention(step)}.")
    return {"card": views.card(tx, card)}


def reject(tx: Tx, params: RejectParams) -> results.CardResult:
    card = moves.require(tx, "reject", params["card"])
    reason = limits.filled("reason", params["reason"])
    if card.lane == "done":
        from teamrpc.board.work import returning

        returning.send_back(tx, card, "rejected", reason)
    elif card.lane == "review":
        _send_back(tx, card, "reject work", reason, card.review)
    else:
        assert card.contract
        terms: stored.Contract = {**card.contract, "rejected": reason}
        moves.move(tx, card, "reject contract", "contract", reason, contract=terms, approval=None, review=None)
        mail.tell(tx, card.holder, card, f"The contract of #{card.id} is rejected: {reason}")
    return {"card": views.card(tx, card)}


def _send_back(tx: Tx, card: Card, move: str, reason: str, review: stored.Review | None) -> None:
    moves.move(tx, card, move, "work", reason, review=review)
    mail.tell(
        tx, card.holder, card, f"The work on #{card.id} is rejected; {mention(call('next'))} resumes it. {reason}"
    )


def review(tx: Tx, params: ReviewParams) -> results.CardResult:
    card = moves.require(tx, "review", params["card"])
    _refuse_stale(card, params.get("rev", card.rev), "the work")
    signed: stored.Review = {"member": tx.me.id, "by": tx.me.name, "at": tx.now}
    if card.lane == "done":
        return _sign_for_landing(tx, card, {**signed, "reason": params.get("reason", "").strip() or "for landing"})
    command = (card.contract or {}).get("verify")
    assert command, "a gated card in execute or review has a complete contract"
    if "reason" in params:
        if "exit" in params:
            raise Invalid("review.invocation", "a review has a run or a reason, not both", "leave one out")
        signed["reason"] = limits.filled("reason", params["reason"])
    elif "exit" in params:
        commit = _checked_commit(card, params.get("commit"))
        signed.update({"command": command, "exit": params["exit"], "commit": commit})
    else:
        worktree = card.work["worktree"] if card.work else home.folder(tx) or home.in_another_clone(tx)
        run: results.Run = {**landing.verify_run(tx, command, worktree, card.commit), "rev": card.rev}
        message = "a review needs a run of verify, which only the shell makes, or a reason"
        raise Refusal("review.unrun", message, call_in_shell("review", card=card.id), run=run)
    if signed.get("exit"):
        failure = f"`{gist(command, 500)}` exited with {signed['exit']}.\n{params.get('output', '')[-4000:]}"
        _send_back(tx, card, "fail review", failure.strip(), signed)
        return {"card": views.card(tx, card)}
    detail = f"without a run: {signed['reason']}" if "reason" in signed else f"`{gist(command)}` passed"
    moves.move(tx, card, "pass review", detail, review=signed)
    if card.lane == "review":
        mail.tell(tx, card.holder, card, f"#{card.id} passed its review and is done.")
        landing.close(tx, card, "close", card.work)
    return {"card": views.card(tx, card)}


def _sign_for_landing(tx: Tx, card: Card, signed: stored.Review) -> results.CardResult:
    """A done card needs this only if it changes the team file, and then only the owner's signature counts."""
    if not tx.is_caller(OWNER_ID):
        message = f"#{card.id} is done, and only the owner's signature adds anything to it"
        raise Refusal("card.move", message, {**call("review", card=card.id), "by": "owner"})
    assert card.work
    detail = f"without a run: {signed['reason']}"
    moves.move(tx, card, "sign", detail, review={**signed, "commit": card.commit}, work={**card.work, "waiting": None})
    return {"card": views.card(tx, card)}


def _checked_commit(card: Card, commit: str | None) -> str | None:
    if card.commit and not (commit and len(commit) >= 7 and card.commit.startswith(commit)):
        message = f"#{card.id} was submitted at {card.commit[:12]}, and the run was not on that commit"
        raise Refusal("review.commit", message, call_in_shell("review", card=card.id))
    return card.commit or (gist(commit, 64) if commit else None)
