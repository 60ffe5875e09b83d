"""Moving a card along: start, block, unblock, done and landed."""

from typing import TYPE_CHECKING, Any, Literal, NotRequired, TypedDict

from teamrpc.board import cards, holding, home, limits, mail, members, moves, places, signatures, views
from teamrpc.board.editing import MoveParams
from teamrpc.board.rows import Card
from teamrpc.board.turn import Turn
from teamrpc.checkout import Checkout
from teamrpc.refusal import Refusal
from teamrpc.text import counted, gist

if TYPE_CHECKING:
    from teamrpc import shapes


def start(turn: Turn, params: MoveParams) -> "shapes.CardResult":
    card = moves.require(turn, "start", params["card"])
    if signatures.is_gated(card, turn.settings):
        from teamrpc.board import gates

        gates.refuse_unless_approved(turn, card)
    moves.refuse_full_lane(turn, "execute")
    cards.write(turn, card, "started", note=params.get("note"), lane="execute")
    return {"card": views.card(turn, card)}


class BlockParams(TypedDict):
    card: str | int
    kind: Literal["contract", "dependency", "decision"]
    note: str


def block(turn: Turn, params: BlockParams) -> "shapes.CardResult":
    card = moves.require(turn, "block", params["card"])
    kind, note = params["kind"], limits.filled("note", params["note"])
    blocked = {"kind": kind, "note": gist(note, 500), "by": turn.me.name, "lane": card.lane}
    cards.write(turn, card, "blocked", kind, note, lane="blocked", block=blocked)
    text = f"#{card.id} is blocked ({kind}): {note}"
    mail.tell_lead(turn, card, text)
    if card.holder is not None and not turn.is_lead(members.get(turn, card.holder)):
        mail.tell(turn, card.holder, card, text)
    return {"card": views.card(turn, card)}


def unblock(turn: Turn, params: MoveParams) -> "shapes.CardResult":
    card = moves.require(turn, "unblock", params["card"])
    assert card.block
    note = params.get("note")
    cards.write(turn, card, "unblocked", note=note, lane=card.block["lane"], block=None)
    mail.tell(turn, card.holder, card, f"#{card.id} is unblocked; `team next` resumes it. {note or ''}".strip())
    return {"card": views.card(turn, card)}


class DoneParams(TypedDict):
    card: str | int
    note: NotRequired[str]
    verified: NotRequired[str]


def done(turn: Turn, params: DoneParams) -> "shapes.CardResult":
    card = moves.require(turn, "done", params["card"])
    work = _submitted_work(turn, card)
    command = turn.settings.verify
    if command and params.get("verified") != command:
        # Only a shell may run it, inside its agent's sandbox. It learns what to run from this refusal.
        run = {
            "command": command,
            "worktree": places.for_caller(turn, work["worktree"]),
            "commit": work.get("commit"),
            "source": turn.settings.source,
            "limit": turn.settings.verify_limit,
        }
        message = "tasks.verify must pass first, and only the shell runs it"
        raise Refusal("done.unverified", message, f"team done {card.id}", run=run)
    note = params.get("note")
    if signatures.is_gated(card, turn.settings):
        cards.write(turn, card, "submitted", note=note, lane="review", work=work, contract_rev=card.rev + 1)
        text = f"#{card.id} ({gist(card.title)}) awaits review: `team review {card.id}`. {note or ''}"
        mail.tell_lead(turn, card, text.strip(), to_sign=True)
    else:
        mail.tell(turn, card.holder, card, f"{turn.me.name} has marked #{card.id} done.")
        close(turn, card, work, note)
    return {"card": views.card(turn, card)}


def _submitted_work(turn: Turn, card: Card) -> dict[str, Any]:
    """Where the work is: in the caller's worktree, unless that is home or another's and the holder's is still there."""
    checkout, home_folder, holds = turn.line.checkout, home.folder(turn), turn.is_caller(card.holder)
    work, commit = places.work_in(turn, checkout), None
    if card.work and (home.is_home(turn, checkout) or not holds) and not places.is_callers(turn, card.work["worktree"]):
        recorded, branch = card.work["worktree"], card.work["branch"]
        if found := places.checkout(turn, recorded):
            checkout, work = found, places.work_in(turn, found)
        elif not places.path(turn, recorded):
            if not holds:  # Only its own machine knows the commit, so somebody must say when it has landed.
                return {"worktree": recorded, "branch": branch}
        elif branch and (commit := turn.outside(f"tip of {branch}", lambda: _tip(turn.line.own.root, branch))):
            work["branch"] = branch  # The worktree has been removed, and its branch may hold work that has not landed.
    if home.is_home(turn, checkout) and not commit:
        return {**work, "home": True}
    base = home.base(turn)
    landing = turn.outside(f"work {work}", lambda: _landing(commit or _committed(checkout), home_folder, base))
    return {**work, **landing}


def _tip(folder: str, branch: str) -> str | None:
    from teamrpc import git

    return git.commit_of(folder, f"refs/heads/{branch}")


def _landing(commit: str, home_folder: str | None, base: str) -> dict[str, Any]:
    from teamrpc import git

    return {"commit": commit, "landed": commit if home_folder and git.contained(home_folder, base, [commit]) else None}


def _committed(checkout: Checkout) -> str:
    state = checkout.ask("state")
    if changes := state["changes"]:
        message = f"{checkout.root} has {counted(changes, 'uncommitted change')}: {gist(', '.join(state['changed']))}"
        raise Refusal("done.uncommitted", message, "commit them, then run it again")
    if not state["commit"]:
        raise Refusal("done.uncommitted", f"{checkout.root} has no commit", "commit the work, then run it again")
    return str(state["commit"])


def close(turn: Turn, card: Card, work: dict[str, Any], note: str | None) -> None:
    at_once = work.get("home") or work.get("landed")
    done_by = members.name_of(turn, card.holder) or turn.me.name
    detail = "" if done_by == turn.me.name else f"for {done_by}"
    columns = {"lane": "done", "holder": None, "done_by": done_by, "landed_at": turn.now if at_once else None}
    cards.write(turn, card, "done", detail, note, work=work, **columns)
    if not at_once:
        turn.set_fact("landing", None)
        where = work["branch"] or work.get("commit", "its work")[:12]
        base, home_place = home.base(turn), home.in_another_clone(turn)
        into = f"{base} in {home_place}".removeprefix("HEAD in ") if home_place else base
        turn.warn(f"#{card.id} is done but not landed: merge {where} into {into}, or `team landed {card.id}`")


def landed(turn: Turn, params: MoveParams) -> "shapes.CardResult":
    card = moves.require(turn, "landed", params["card"])
    if card.landed_at is None:
        cards.write(turn, card, "landed", note=params.get("note"), landed_at=turn.now)
    return {"card": views.card(turn, card)}


def next_command(turn: Turn, held: list[Card]) -> str:
    workable = [card for card in held if card.lane != "blocked" and holding.next_step(turn, card) != "team wait"]
    first = min(workable, key=lambda card: not card.leased, default=None)
    return holding.next_step(turn, first) if first else "team round" if turn.leads else "team next"
