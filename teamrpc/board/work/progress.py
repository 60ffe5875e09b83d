"""Moving a card along: start, block, unblock, done and landed."""

from typing import TYPE_CHECKING, Any, Literal, NotRequired, TypedDict

from teamrpc.board import home, worktrees
from teamrpc.board.cards import cards, moves, signatures, views
from teamrpc.board.cards.editing import MoveParams
from teamrpc.board.mail import mail
from teamrpc.board.members import members
from teamrpc.board.model import Card
from teamrpc.board.tx import Tx
from teamrpc.board.work import assignment
from teamrpc.protocol import limits
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import counted, gist
from teamrpc.workspace.checkout import Checkout

if TYPE_CHECKING:
    from teamrpc.protocol import results


def start(tx: Tx, params: MoveParams) -> "results.CardResult":
    card = moves.require(tx, "start", params["card"])
    if signatures.is_gated(card, tx.settings):
        from teamrpc.board.work import gates

        gates.refuse_unless_approved(tx, card)
    moves.refuse_full_lane(tx, "execute")
    cards.write(tx, card, "started", note=params.get("note"), lane="execute")
    return {"card": views.card(tx, card)}


class BlockParams(TypedDict):
    card: str | int
    kind: Literal["contract", "dependency", "decision"]
    note: str


def block(tx: Tx, params: BlockParams) -> "results.CardResult":
    card = moves.require(tx, "block", params["card"])
    kind, note = params["kind"], limits.filled("note", params["note"])
    blocked = {"kind": kind, "note": gist(note, 500), "by": tx.me.name, "lane": card.lane}
    cards.write(tx, card, "blocked", kind, note, lane="blocked", block=blocked)
    text = f"#{card.id} is blocked ({kind}): {note}"
    mail.tell_lead(tx, card, text)
    if card.holder is not None and not tx.is_lead(members.get(tx, card.holder)):
        mail.tell(tx, card.holder, card, text)
    return {"card": views.card(tx, card)}


def unblock(tx: Tx, params: MoveParams) -> "results.CardResult":
    card = moves.require(tx, "unblock", params["card"])
    assert card.block
    note = params.get("note")
    cards.write(tx, card, "unblocked", note=note, lane=card.block["lane"], block=None)
    mail.tell(tx, card.holder, card, f"#{card.id} is unblocked; `team next` resumes it. {note or ''}".strip())
    return {"card": views.card(tx, card)}


class DoneParams(TypedDict):
    card: str | int
    note: NotRequired[str]
    verified: NotRequired[str]


def done(tx: Tx, params: DoneParams) -> "results.CardResult":
    card = moves.require(tx, "done", params["card"])
    work = _submitted_work(tx, card)
    command = tx.settings.verify
    if command and params.get("verified") != command:
        # Only a shell may run it, inside its agent's sandbox. It learns what to run from this refusal.
        run = {
            "command": command,
            "worktree": worktrees.for_caller(tx, work["worktree"]),
            "commit": work.get("commit"),
            "source": tx.settings.source,
            "limit": tx.settings.verify_limit,
        }
        message = "tasks.verify must pass first, and only the shell runs it"
        raise Refusal("done.unverified", message, f"team done {card.id}", run=run)
    note = params.get("note")
    if signatures.is_gated(card, tx.settings):
        cards.write(tx, card, "submitted", note=note, lane="review", work=work, contract_rev=card.rev + 1)
        text = f"#{card.id} ({gist(card.title)}) awaits review: `team review {card.id}`. {note or ''}"
        mail.tell_lead(tx, card, text.strip(), to_sign=True)
    else:
        mail.tell(tx, card.holder, card, f"{tx.me.name} has marked #{card.id} done.")
        close(tx, card, work, note)
    return {"card": views.card(tx, card)}


def _submitted_work(tx: Tx, card: Card) -> dict[str, Any]:
    """Where the work is: in the caller's worktree, unless that is home or another's and the holder's is still there."""
    checkout, home_folder, holds = tx.connection.checkout, home.folder(tx), tx.is_caller(card.holder)
    work, commit = worktrees.work_in(tx, checkout), None
    if card.work and (home.is_home(tx, checkout) or not holds) and not worktrees.is_callers(tx, card.work["worktree"]):
        recorded, branch = card.work["worktree"], card.work["branch"]
        if found := worktrees.checkout(tx, recorded):
            checkout, work = found, worktrees.work_in(tx, found)
        elif not worktrees.path(tx, recorded):
            if not holds:  # Only its own machine knows the commit, so somebody must say when it has landed.
                return {"worktree": recorded, "branch": branch}
        elif branch and (commit := tx.outside(f"tip of {branch}", lambda: _tip(tx.connection.own.root, branch))):
            work["branch"] = branch  # The worktree has been removed, and its branch may hold work that has not landed.
    if home.is_home(tx, checkout) and not commit:
        return {**work, "home": True}
    base = home.base(tx)
    landing = tx.outside(f"work {work}", lambda: _landing(commit or _committed(checkout), home_folder, base))
    return {**work, **landing}


def _tip(folder: str, branch: str) -> str | None:
    from teamrpc.workspace import git

    return git.commit_of(folder, f"refs/heads/{branch}")


def _landing(commit: str, home_folder: str | None, base: str) -> dict[str, Any]:
    from teamrpc.workspace import git

    return {"commit": commit, "landed": commit if home_folder and git.contained(home_folder, base, [commit]) else None}


def _committed(checkout: Checkout) -> str:
    state = checkout.ask("state")
    if changes := state["changes"]:
        message = f"{checkout.root} has {counted(changes, 'uncommitted change')}: {gist(', '.join(state['changed']))}"
        raise Refusal("done.uncommitted", message, "commit them, then run it again")
    if not state["commit"]:
        raise Refusal("done.uncommitted", f"{checkout.root} has no commit", "commit the work, then run it again")
    return str(state["commit"])


def close(tx: Tx, card: Card, work: dict[str, Any], note: str | None) -> None:
    at_once = work.get("home") or work.get("landed")
    done_by = members.name_of(tx, card.holder) or tx.me.name
    detail = "" if done_by == tx.me.name else f"for {done_by}"
    columns = {"lane": "done", "holder": None, "done_by": done_by, "landed_at": tx.now if at_once else None}
    cards.write(tx, card, "done", detail, note, work=work, **columns)
    if not at_once:
        tx.set_fact("landing", None)
        where = work["branch"] or work.get("commit", "its work")[:12]
        base, home_place = home.base(tx), home.in_another_clone(tx)
        into = f"{base} in {home_place}".removeprefix("HEAD in ") if home_place else base
        tx.warn(f"#{card.id} is done but not landed: merge {where} into {into}, or `team landed {card.id}`")


def landed(tx: Tx, params: MoveParams) -> "results.CardResult":
    card = moves.require(tx, "landed", params["card"])
    if card.landed_at is None:
        cards.write(tx, card, "landed", note=params.get("note"), landed_at=tx.now)
    return {"card": views.card(tx, card)}


def next_command(tx: Tx, held: list[Card]) -> str:
    workable = [card for card in held if card.lane != "blocked" and assignment.next_step(tx, card) != "team wait"]
    first = min(workable, key=lambda card: not card.leased, default=None)
    return assignment.next_step(tx, first) if first else "team round" if tx.leads else "team next"
