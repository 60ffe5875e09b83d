"""Contracts and the two signatures: the approval before work starts, and the spot-check after it."""

from typing import TYPE_CHECKING, Any, Required, TypedDict

from teamrpc.board import home, worktrees
from teamrpc.board.cards import cards, moves, signatures, views
from teamrpc.board.mail import mail
from teamrpc.board.model import Card
from teamrpc.board.tx import Tx
from teamrpc.board.work import assignment, progress
from teamrpc.protocol import limits
from teamrpc.protocol.refusal import Invalid, Refusal
from teamrpc.protocol.text import gist
from teamrpc.workspace.checkout import Checkout

if TYPE_CHECKING:
    from teamrpc.protocol import results


class ContractParams(TypedDict, total=False):
    card: Required[str | int]
    goal: str
    acceptance: str
    scope_out: str
    verify: str
    plan: str


def contract(tx: Tx, params: ContractParams) -> "results.CardResult":
    card = moves.require(tx, "contract", params["card"])
    given: dict[str, Any] = {name: str(text).strip() or None for name, text in params.items() if name != "card"}
    if not card.contract and not any(given.values()):
        raise Invalid("contract.invocation", "a contract needs at least one line", f"team contract {card.id} goal …")
    if "plan" in given:
        checkout = tx.connection.checkout
        path = given["plan"] and checkout.relative(given["plan"])
        given |= {
            "plan": path,
            "plan_root": worktrees.of(tx, checkout),
            "plan_digest": path and checkout.ask(f"digest {path}"),
        }
    before = card.contract or {}
    terms = (*signatures.LINES, "plan", "plan_digest")
    if before.get("rejected") or any(given[name] != before.get(name) for name in terms if name in given):
        revise(tx, card, {**before, **given}, ", ".join(name.replace("_", "-") for name in params if name != "card"))
    if lacking := signatures.lacks(card):
        tx.warn(f"the contract still lacks {', '.join(lacking)}")
    return {"card": views.card(tx, card)}


def revise(tx: Tx, card: Card, terms: dict[str, Any], detail: str) -> None:
    """New terms erase both signatures, which sends a card in execute or review back to plan."""
    could_work = card.approval is not None or card.lane == "execute"
    unsigned: dict[str, Any] = {"contract": {**terms, "rejected": None}, "approval": None, "review": None}
    cards.write(tx, card, "contracted", detail, contract_rev=card.rev + 1, **unsigned)
    watch_plan(tx, card)
    if could_work:
        text = f"The contract of #{card.id} has changed ({detail}); work on it waits for a new approval."
        mail.tell(tx, card.holder, card, text)


def is_set_aside(card: Card, checkout: Checkout | None, plan_is_there: bool) -> bool:
    """Whether the plan's worktree now tells nothing of this card: it is gone, or has moved on to other work."""
    work, root = card.work or {}, (card.contract or {})["plan_root"]
    if not checkout:
        return True
    on_another_branch = work.get("worktree") == root and work["branch"] != checkout.branch()
    return on_another_branch and (bool(work.get("commit")) or not plan_is_there)


def watch_plan(tx: Tx, card: Card, stamp: str | None = None) -> None:
    """Keep the list of plan files that every call checks for changes."""
    plans = {id: plan for id, plan in (tx.fact("plans") or {}).items() if id != card.id}
    if card.contract and card.contract.get("plan"):
        plans[card.id] = {"root": card.contract["plan_root"], "path": card.contract["plan"], "stamp": stamp}
    tx.set_fact("plans", plans)


def _refuse_incomplete(card: Card) -> None:
    if lacking := signatures.lacks(card):
        message = f"the contract of #{card.id} lacks {', '.join(lacking)}"
        raise Refusal("contract.incomplete", message, signatures.completing_command(card))


def refuse_unless_approved(tx: Tx, card: Card) -> None:
    _refuse_incomplete(card)
    if not signatures.is_approved(card):
        why = "its holder's own approval does not count" if card.approval else "its contract is not approved"
        raise Refusal(
            "card.unapproved", f"#{card.id} cannot start: {why}", f"the lead or owner: team approve {card.id}"
        )
    terms, root = card.contract or {}, worktrees.of(tx, tx.connection.checkout)
    if tx.is_caller(card.holder) and terms.get("plan") and terms["plan_root"] != root:
        # The holder works from its own copy of the plan, so that is the one to watch from here on.
        own = tx.connection.checkout.ask(f"digest {terms['plan']}")
        if own and own != terms["plan_digest"]:
            message = f"your copy of {terms['plan']} is not the one that was approved"
            raise Refusal("contract.plan", message, f"team contract {card.id} plan {terms['plan']}")
        if own:
            cards.change(tx, card, contract={**terms, "plan_root": root})
            watch_plan(tx, card)


def _refuse_stale(card: Card, rev: int, what: str) -> None:
    if not card.contract_rev <= rev <= card.rev:
        message = f"{what} of #{card.id} is not as it was at rev {rev}; the card is at rev {card.rev}"
        raise Refusal("contract.changed", message, f"team show {card.id}")


def _signature(tx: Tx) -> dict[str, Any]:
    return {"member": tx.me.id, "by": tx.me.name, "at": tx.now}


class ApproveParams(TypedDict):
    card: str | int
    rev: int


def approve(tx: Tx, params: ApproveParams) -> "results.CardResult":
    card = moves.require(tx, "approve", params["card"])
    _refuse_incomplete(card)
    _refuse_stale(card, params["rev"], "the contract")
    if not signatures.is_approved(card):
        terms = {**(card.contract or {}), "rejected": None}
        cards.write(tx, card, "approved", approval=_signature(tx), contract=terms)
        mail.tell(tx, card.holder, card, f"The contract of #{card.id} is approved: `{assignment.next_step(tx, card)}`.")
    return {"card": views.card(tx, card)}


class RejectParams(TypedDict):
    card: str | int
    reason: str


def reject(tx: Tx, params: RejectParams) -> "results.CardResult":
    card = moves.require(tx, "reject", params["card"])
    reason = limits.filled("reason", params["reason"])
    if card.lane == "review":
        _send_back(tx, card, reason)
    elif card.contract:
        terms = {**card.contract, "rejected": gist(reason, 500)}
        cards.write(tx, card, "rejected", "contract", reason, contract=terms, approval=None, review=None)
        mail.tell(tx, card.holder, card, f"The contract of #{card.id} is rejected: {reason}")
    else:
        raise Refusal("contract.incomplete", f"#{card.id} has no contract to reject", f"team show {card.id}")
    return {"card": views.card(tx, card)}


def _send_back(tx: Tx, card: Card, reason: str, **columns: Any) -> None:
    cards.write(tx, card, "rejected", "work", reason, lane="execute", **columns)
    mail.tell(tx, card.holder, card, f"The work on #{card.id} is rejected; `team next` resumes it. {reason}")


class ReviewParams(TypedDict, total=False):
    card: Required[str | int]
    exit: int
    commit: str
    output: str
    reason: str
    rev: int


def review(tx: Tx, params: ReviewParams) -> "results.CardResult":
    card = moves.require(tx, "review", params["card"])
    assert card.contract
    work, command = card.work or {}, card.contract["verify"]
    _refuse_stale(card, params.get("rev", card.rev), "the work")
    if "reason" in params:
        if "exit" in params:
            raise Invalid("review.invocation", "a review has a run or a reason, not both", "leave one out")
        check: dict[str, Any] = {"reason": gist(limits.filled("reason", params["reason"]), 500)}
    elif "exit" in params:
        check = {"command": command, "exit": params["exit"], "commit": _checked_commit(card, params.get("commit"))}
    else:
        # Only a shell may run a card's text. It learns what to run, and where, from this refusal.
        place = work.get("worktree") or home.folder(tx) or home.in_another_clone(tx)
        worktree = place and worktrees.for_caller(tx, place)
        run = {"command": command, "worktree": worktree, "commit": work.get("commit"), "rev": card.rev}
        message = "a review needs a run of verify, which only the shell makes, or a reason"
        run |= {"limit": tx.settings.verify_limit, "source": tx.settings.source}
        raise Refusal("review.unrun", message, f"team review {card.id}", run=run)
    signed = {**_signature(tx), **check}
    if check.get("exit"):
        tail = params.get("output", "")[-4000:]
        _send_back(tx, card, f"`{gist(command, 500)}` exited with {check['exit']}.\n{tail}".strip(), review=signed)
        return {"card": views.card(tx, card)}
    detail = f"without a run: {check['reason']}" if "reason" in check else f"`{gist(command)}` passed"
    cards.write(tx, card, "verified", detail, review=signed)
    if card.lane == "review":
        mail.tell(tx, card.holder, card, f"#{card.id} passed its review and is done.")
        progress.close(tx, card, work, None)
    return {"card": views.card(tx, card)}


def _checked_commit(card: Card, commit: str | None) -> str | None:
    submitted: str | None = (card.work or {}).get("commit")
    if submitted and not (commit and len(commit) >= 7 and submitted.startswith(commit)):
        message = f"#{card.id} was submitted at {submitted[:12]}, and the run was not on that commit"
        raise Refusal("review.commit", message, f"team review {card.id}")
    return submitted or (gist(commit, 64) if commit else None)
