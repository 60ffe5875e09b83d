"""A card's trail: what it left in git when its worktree went on to another card, or it to another holder."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from teamrpc.board import home, worktrees
from teamrpc.board.cards import cards
from teamrpc.board.model import Card
from teamrpc.board.tx import Tx
from teamrpc.board.work import commits
from teamrpc.protocol.card_fields import is_id
from teamrpc.protocol.text import quoted
from teamrpc.workspace import branches
from teamrpc.workspace.checkout import Checkout
from teamrpc.workspace.unfinished import saved

if TYPE_CHECKING:
    from teamrpc.board import stored
    from teamrpc.workspace.commits.history import Commit


def make_way(tx: Tx, card: Card) -> None:
    """The caller is about to work on the card in its own checkout, which leaves any other card that it was on."""
    here = worktrees.address(tx, tx.connection.checkout)
    for each in cards.select(tx, "cards.unrecorded"):
        if each.work and not each.commit and (each is card) != (each.work["worktree"] == here):
            work = record(tx, each, each.work)
            cards.change(tx, each, work={**work, "left": True})


def checkout_of(tx: Tx, work: stored.Work) -> Checkout | None:
    is_callers = worktrees.is_callers(tx, work["worktree"])
    return tx.connection.checkout if is_callers else worktrees.checkout(tx, work["worktree"])


def history(tx: Tx, checkout: Checkout, base: str | None, start: str | None) -> list[Commit]:
    return tx.outside(f"history of {checkout.root} {base} {start}", partial(checkout.history, base, start))


def record(tx: Tx, card: Card, work: stored.Work) -> stored.Work:
    """Give the card the commits that have been made in its worktree since it was taken there."""
    checkout = checkout_of(tx, work)
    if not checkout or (head := checkout.head()) in (None, work.get("start"), work.get("tip")):
        return work
    found = history(tx, checkout, home.base_of(tx, card), work.get("start"))
    rows = commits.record(tx, card, [commit for commit in found if commit["made_here"]])
    is_its_own = any(row["card"] == card.id for row in rows.values())
    return {**on_branch(tx, work, checkout), "tip": head} if is_its_own else work


def on_branch(tx: Tx, work: stored.Work, checkout: Checkout) -> stored.Work:
    """The work, on the checkout's branch. A seat that has made a branch of its own is followed there."""
    branch = checkout.branch()
    named_for = branches.card_of(tx.settings.branch, branch or "").partition("+")[0]
    is_new = branch not in (None, work.get("base")) and not (is_id(named_for) and cards.find(tx, named_for))
    return (
        {**work, "branch": branch, "seat_branch": branch}
        if is_new and checkout.is_a_seats
        else {**work, "branch": branch}
    )


def describe(tx: Tx, card: Card) -> str:
    """Where the card was worked on and its last note, in words for its next holder."""
    work = card.work
    parts = [f"worktree {worktrees.for_caller(tx, work['worktree']) if work else 'unknown'}"]
    parts.append(f"branch {(work and work['branch']) or 'unknown'}")
    if work and (tip := work.get("tip")):
        parts.append(f"commit {tip[:12]}")
    here = tx.connection.checkout  # A seat's worktree gets saved work back by itself.
    branch = work.get("seat_branch") if work and not here.is_a_seats else None
    if branch and tx.outside(f"saved work of {branch}", partial(saved.saved_work, here.root, branch)):
        parts.append(f"uncommitted work saved in {saved.ref(branch)}")
    notes = tx.store.rows("cards.last_notes", card=card.id, limit=1) if card.note_count else []
    return ", ".join([*parts, *(f"last note {quoted(row['text'], 500)}" for row in notes)])
