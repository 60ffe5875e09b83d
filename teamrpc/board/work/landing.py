"""A card's work in git: which commit was submitted, and whether the base has it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamrpc.board import home, worktrees
from teamrpc.board.cards import cards, moves, views
from teamrpc.board.members import members
from teamrpc.board.model import Card
from teamrpc.board.tx import Tx
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.remedies import call, mention
from teamrpc.protocol.text import counted, gist
from teamrpc.workspace.checkout import Checkout

if TYPE_CHECKING:
    from teamrpc.board import stored
    from teamrpc.protocol import results
    from teamrpc.protocol.params import MoveParams


def submitted_work(tx: Tx, card: Card) -> stored.Work:
    """The work is in the caller's worktree, unless the caller is in the home checkout or finishes a peer's card."""
    checkout, holds = tx.connection.checkout, tx.is_caller(card.holder)
    work, commit = worktrees.work_in(tx, checkout), None
    if card.work and (home.is_home(tx, checkout) or not holds) and not worktrees.is_callers(tx, card.work["worktree"]):
        recorded, branch = card.work["worktree"], card.work["branch"]
        if found := worktrees.checkout(tx, recorded):
            checkout, work = found, worktrees.work_in(tx, found)
        elif not worktrees.local_path(tx, recorded):
            if not holds:  # Only its own machine knows the commit, so somebody must say when it has landed.
                return {"worktree": recorded, "branch": branch}
        elif branch and (commit := tx.outside(f"tip of {branch}", lambda: _tip(tx.connection.own.root, branch))):
            work["branch"] = branch  # The worktree has been removed, and its branch may hold work that has not landed.
    if home.is_home(tx, checkout) and not commit:
        return {**work, "home": True}
    home_folder, base = home.folder(tx), home.base(tx)

    def ask_git() -> stored.Work:
        from teamrpc.workspace import git

        head = commit or _committed_head(checkout)
        in_base = home_folder and git.contained(home_folder, base, [head])
        return {**work, "commit": head, "landed": head if in_base else None}

    return tx.outside(f"work {work}", ask_git)


def _tip(folder: str, branch: str) -> str | None:
    from teamrpc.workspace import git

    return git.commit_of(folder, f"refs/heads/{branch}")


def _committed_head(checkout: Checkout) -> str:
    state = checkout.state()
    if changes := state["changes"]:
        message = f"{checkout.root} has {counted(changes, 'uncommitted change')}: {gist(', '.join(state['changed']))}"
        raise Refusal("done.uncommitted", message, "commit them, then run it again")
    if not state["commit"]:
        raise Refusal("done.uncommitted", f"{checkout.root} has no commit", "commit the work, then run it again")
    return state["commit"]


def verify_run(tx: Tx, command: str, worktree: str | None, commit: str | None) -> results.Run:
    """The board never runs a command. It refuses with this, and the shell runs it inside its own sandbox."""
    return {
        "command": command,
        "worktree": worktree and worktrees.for_caller(tx, worktree),
        "commit": commit,
        "limit": tx.settings.verify_limit,
        "source": tx.settings.source,
    }


def close(tx: Tx, card: Card, move: str, work: stored.Work | None, note: str | None = None) -> None:
    """Make the card done. It has landed too if the base has its work already."""
    has_landed = work and (work.get("home") or work.get("landed"))
    done_by = members.name_of(tx, card.holder) or tx.me.name
    detail = "" if done_by == tx.me.name else f"for {done_by}"
    landed_at = tx.now if has_landed else None
    moves.move(tx, card, move, detail, note, work=work, holder=None, done_by=done_by, landed_at=landed_at)
    if not has_landed:
        tx.facts.landing = None
        what = (work and work["branch"]) or (card.commit or "its work")[:12]
        base, home_address = home.base(tx), home.in_another_clone(tx)
        into = f"{base} in {home_address}".removeprefix("HEAD in ") if home_address else base
        say_so = mention(call("landed", card=card.id))
        tx.warn(f"#{card.id} is done but not landed: merge {what} into {into}, or {say_so}")


def landed(tx: Tx, params: MoveParams) -> results.CardResult:
    card = cards.require(tx, params["card"])
    if card.landed_at is None:
        moves.move(tx, moves.require(tx, "landed", card.id), "land", note=params.get("note"), landed_at=tx.now)
    return {"card": views.card(tx, card)}


def unlanded_commits(tx: Tx) -> dict[str, str]:
    """The commit of each done card that has not landed, by the card's id."""
    found = cards.select(tx, "cards.in_stage", stage="unlanded", after="", limit=2**31)
    return {card.id: card.commit for card in found if card.commit}


def record_check(tx: Tx, asked: dict[str, str], contained: set[str], base: str, stamp: str) -> None:
    """Take in git's answer: of the commits in `asked`, the base contains these."""
    current = unlanded_commits(tx)
    for id, commit in current.items():
        card = tx.cards[id]
        if card.work and commit in contained:
            cards.change(tx, card, landed_at=tx.now, work={**card.work, "landed": commit})
            tx.log("landed", id, f"{commit[:12]} is in {base}")
    if current.items() <= asked.items():  # Otherwise a card was finished meanwhile, and git must be asked again.
        tx.facts.landing = {"stamp": stamp, "unlanded": tx.tally("unlanded")}
