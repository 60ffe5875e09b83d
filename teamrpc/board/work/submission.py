"""What `done` records of a card's work: where it is, its commit, and what that is stacked on."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from teamrpc.board import home, worktrees
from teamrpc.board.cards import cards
from teamrpc.board.model import Card
from teamrpc.board.tx import Tx
from teamrpc.board.work import commits, trail
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.remedies import call
from teamrpc.protocol.text import counted, gist
from teamrpc.workspace.checkout import Checkout
from teamrpc.workspace.unfinished import saved

if TYPE_CHECKING:
    from teamrpc.board import stored
    from teamrpc.workspace.commits.history import Commit


def of(tx: Tx, card: Card, may_be_empty: bool) -> stored.Work:
    """The card's work as `done` submits it.

    It is taken from the caller's worktree, unless the caller is in the home checkout or finishes a peer's card. Then
    it is taken from the worktree that the card was begun in.
    """
    caller, holds = tx.connection.checkout, tx.is_caller(card.holder)
    work = card.work if card.work and card.work.get("by", card.holder) == card.holder else None
    if not work or (holds and not home.is_home(tx, caller) and not worktrees.is_callers(tx, work["worktree"])):
        if card.work and not holds and not card.work.get("home"):
            raise Refusal("done.empty", f"the holder of #{card.id} has not begun it", call("reclaim", card=card.id))
        work = {**worktrees.work_in(tx, caller, card), "start": None}
    checkout = trail.checkout_of(tx, work)
    if not checkout and not worktrees.local_path(tx, work["worktree"]) and not holds:
        return {**work, "at": tx.now, "left": True}  # Only its own machine knows the commit.
    has_moved_on = checkout and work.get("left") and checkout.branch() != work["branch"]
    if (not checkout or (has_moved_on and (checkout.is_a_seats or work.get("tip")))) and not work.get("home"):
        return _from_branch(tx, card, work, may_be_empty)
    if not checkout:
        checkout, work = caller, worktrees.work_in(tx, caller, card)
    base = home.base_of(tx, card)
    if home.is_on_base(tx, checkout, base):
        return {**work, "branch": checkout.branch(), "home": True, "returned": None}
    head = tx.outside(f"HEAD of {checkout.root}", partial(_committed_head, checkout))
    found = trail.history(tx, checkout, base, None if base else work.get("start"))
    if not found:  # The base has all of it, which is work only if some of it was made here for this card.
        found = [each for each in trail.history(tx, checkout, None, work.get("start")) if each["made_here"]]
    elif found[0]["id"] != head:
        raise Refusal("done.uncommitted", f"{checkout.root} got a new commit just now", call("done", card=card.id))
    # The refusal catches work that was done in the wrong worktree, which is unlikely in another clone's main one.
    may_be_empty |= checkout.root == checkout.main and not home.is_home(tx, checkout)
    return _with_commit(tx, card, trail.on_branch(tx, work, checkout), head, found, may_be_empty)


def _committed_head(checkout: Checkout) -> str:
    state = checkout.state()
    if changes := state["changes"]:
        message = f"{checkout.root} has {counted(changes, 'uncommitted change')}: {gist(', '.join(state['changed']))}"
        raise Refusal("done.uncommitted", message, "commit them, then run it again")
    if not state["commit"]:
        raise Refusal("done.uncommitted", f"{checkout.root} has no commit", "commit the work, then run it again")
    return state["commit"]


def _from_branch(tx: Tx, card: Card, work: stored.Work, may_be_empty: bool) -> stored.Work:
    """For work whose worktree has been removed, or has gone on to another branch."""
    folder, branch, base = tx.connection.own.root, work["branch"], home.base_of(tx, card)

    def ask_git() -> tuple[str | None, list[Commit]]:
        if branch and saved.saved_work(folder, branch):
            message = f"#{card.id} has uncommitted work, which was saved when its worktree left it"
            raise Refusal("done.uncommitted", message, {**call("claim", card=card.id), "text": "then commit it"})
        tip = branch and tx.connection.own.tip(branch)
        return tip, tx.connection.own.history_of(tip, branch, base) if tip else []

    tip, found = tx.outside(f"branch {branch}", ask_git)
    return _with_commit(tx, card, work, tip, found, may_be_empty)


def _with_commit(
    tx: Tx, card: Card, work: stored.Work, tip: str | None, found: list[Commit], may_be_empty: bool
) -> stored.Work:
    record_others(tx, card, under_way=not all(commit["made_here"] for commit in found))
    work = {**work, "base": home.base_of(tx, card), "at": tx.now, "left": True, "home": False, "returned": None}
    if tx.facts.base == work["branch"] and work["base"]:  # The home checkout's new branch turns out to be a card's.
        tx.facts.base = work["base"]
    if submitted := commits.submit(tx, card, work, found):
        return {**submitted, "commit": tip, "tip": tip}
    if may_be_empty:
        return {**work, "empty": True}
    message = f"#{card.id} has no commit of its own on {work['branch'] or 'HEAD'} in {work['worktree']}"
    raise Refusal("done.empty", message, "commit the work there", call("done", card=card.id, empty=True))


def record_others(tx: Tx, card: Card | None, under_way: bool) -> None:
    """Record other cards' commits first, so that they are not taken for this one's.

    With `under_way`, cards that are not submitted yet count too; that is needed only if this card has merged something.
    Submitted cards are unrecorded only on a board that was upgraded from format 1.
    """
    for other in sorted(cards.select(tx, "cards.unrecorded"), key=lambda each: each.moved_at):
        if other is card or not (work := other.work):
            continue
        if tip := other.commit:
            ask_git = partial(tx.connection.own.history_of, tip, work["branch"], home.base_of(tx, other))
            work = commits.submit(tx, other, work, tx.outside(f"history of {tip}", ask_git)) or work
            cards.change(tx, other, work={**work, "left": True})
        elif under_way and not (card and card.work and card.work["worktree"] == work["worktree"]):
            trail.record(tx, other, work)
