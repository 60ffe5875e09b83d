"""A contract may name a plan file. Its approval covers that file's bytes, so a changed file is a changed contract."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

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


class Found(NamedTuple):
    plan: stored.WatchedPlan
    digest: str | None
    """None if the file is gone."""
    checkout: Checkout | None
    """Where it was read. None if the reading is out of date already."""


def _to_watch(card: Card | None) -> stored.WatchedPlan | None:
    terms = (card and card.contract) or {}
    if not (card and card.plan_file and (root := terms.get("plan_root"))) or card.lane in ("done", "dropped"):
        return None
    idle = card.lane in ("backlog", "plan") and bool(terms.get("plan_digest"))
    return {"root": root, "path": card.plan_file, "stamp": None, "idle": idle}


def watch(tx: Tx, changed: list[Card]) -> None:
    """Bring the list of watched files in line with these cards. Each of their files is then read again."""
    plans = {**(tx.facts.plans or {}), **{card.id: _to_watch(card) for card in changed}}
    tx.facts.plans = {id: plan for id, plan in plans.items() if plan}


def follow(tx: Tx) -> None:
    """After any change to cards: watch the plan of each whose contract changed, or that was started or finished."""

    def watched(card: Card | None) -> object:
        return card and (plan := _to_watch(card)) and (plan, card.contract)

    if changed := [tx.cards[id] for id, before in tx.before.items() if watched(before) != watched(tx.cards[id])]:
        watch(tx, changed)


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


def compare(tx: Tx, found: Mapping[str, Found]) -> None:
    """Take in fresh readings of these cards' plan files."""
    plans = dict(tx.facts.plans or {})
    for id, (read, digest, checkout) in found.items():
        if id not in plans or (plans[id]["root"], plans[id]["path"]) != (read["root"], read["path"]):
            continue
        card = cards.require(tx, id, even_hidden=True)
        terms = card.contract or {}
        if digest != terms["plan_digest"] and checkout and not _has_moved_on(checkout, card, read, bool(digest)):
            gates.revise(tx, card, {**terms, "plan_digest": digest}, f"the plan file {read['path']}")
        plans[id] = {**plans[id], "stamp": read["stamp"]}
    tx.facts.plans = plans


def _has_moved_on(checkout: Checkout, card: Card, plan: stored.WatchedPlan, plan_is_there: bool) -> bool:
    """Whether the plan's worktree is now on other work, so that its copy says nothing about this card."""
    if not card.work or card.work["worktree"] != plan["root"] or card.work["branch"] == checkout.branch():
        return False
    return bool(card.commit or card.work.get("left") or not plan_is_there)
