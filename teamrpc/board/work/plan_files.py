"""A contract may name a plan file. Its approval covers that file's bytes, so a changed file is a changed contract."""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamrpc.board import worktrees
from teamrpc.board.cards import cards
from teamrpc.board.model import Card
from teamrpc.board.tx import Tx
from teamrpc.board.work import gates
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.remedies import call
from teamrpc.workspace.checkout import Checkout

if TYPE_CHECKING:
    from teamrpc.board import stored


def _to_watch(card: Card | None) -> stored.WatchedPlan | None:
    root = card and card.contract and card.contract.get("plan_root")
    if not (card and card.plan_file and isinstance(root, str)) or card.lane in ("done", "dropped"):
        return None
    return {"root": root, "path": card.plan_file, "stamp": None}


def watch(tx: Tx, changed: list[Card]) -> None:
    """Bring the list of watched files in line with these cards. The next call reads each of their files again."""
    plans = {**(tx.facts.plans or {}), **{card.id: _to_watch(card) for card in changed}}
    tx.facts.plans = {id: plan for id, plan in plans.items() if plan}


def follow(tx: Tx) -> None:
    """After any change to cards: watch the plan of each whose contract changed, or that was finished or reopened."""
    pairs = [(before, tx.cards[id]) for id, before in tx.before.items()]
    watch(
        tx,
        [card for old, card in pairs if not old or old.contract != card.contract or _to_watch(old) != _to_watch(card)],
    )


def switch_to_callers_copy(tx: Tx, card: Card) -> None:
    """The holder works from the copy in its own worktree, so that is the one to watch once it starts."""
    checkout, terms, path = tx.connection.checkout, card.contract, card.plan_file
    root = worktrees.address(tx, checkout)
    if not (terms and path) or terms["plan_root"] == root:
        return
    digest = tx.outside(f"digest of {path}", lambda: checkout.digest(path))
    if digest and digest != terms["plan_digest"]:
        message = f"your copy of {path} is not the one that was approved"
        raise Refusal("contract.plan", message, call("contract", card=card.id, plan=path))
    if digest:
        cards.change(tx, card, contract={**terms, "plan_root": root})


def compare(tx: Tx, id: str, read: stored.WatchedPlan, digest: str | None, checkout: Checkout | None) -> None:
    """Take in a fresh reading of a card's plan file, made in `checkout`. The digest is None if the file is gone."""
    plans = tx.facts.plans or {}
    if id not in plans or (plans[id]["root"], plans[id]["path"]) != (read["root"], read["path"]):
        return
    card = cards.require(tx, id, even_hidden=True)
    terms = card.contract or {}
    if digest != terms["plan_digest"] and checkout and not _has_moved_on(checkout, card, read, bool(digest)):
        gates.revise(tx, card, {**terms, "plan_digest": digest}, f"the plan file {read['path']}")
    tx.facts.plans = {**plans, id: read}


def _has_moved_on(checkout: Checkout, card: Card, plan: stored.WatchedPlan, plan_is_there: bool) -> bool:
    """Whether the plan's worktree is now on other work, so that its copy says nothing about this card."""
    if not card.work or card.work["worktree"] != plan["root"] or card.work["branch"] == checkout.branch():
        return False
    return bool(card.commit or card.work.get("left") or not plan_is_there)
