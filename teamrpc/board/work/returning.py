"""Sending a done card back to its author, with the evidence."""

from __future__ import annotations

from shlex import quote
from typing import TYPE_CHECKING

from teamrpc.board import home
from teamrpc.board.cards import cards, moves
from teamrpc.board.mail import mail
from teamrpc.board.model import Card, Member
from teamrpc.board.tx import Tx
from teamrpc.protocol.remedies import Remedy, call, mention, run
from teamrpc.protocol.text import gist
from teamrpc.workspace import git

if TYPE_CHECKING:
    from teamrpc.board import stored
    from teamrpc.protocol.vocabulary import ReturnCause

MOST_RETURNS = 3
_LONGEST_EVIDENCE = 4000

_WHY: dict[ReturnCause, str] = {
    "conflict": "It conflicts with {base}. Run `git merge {base}` on its branch, resolve these files, and commit:",
    "red": "Its check failed on top of {base}. Run `git merge {base}` on its branch, mend it, and commit. It ended:",
    "rewritten": "The commit that was submitted is no longer on its branch:",
    "stacked": "It carries work that will not land:",
    "rejected": "It was rejected:",
}


def send_back(tx: Tx, card: Card, cause: ReturnCause, evidence: str) -> None:
    """Return the card to its author, less its review. After `MOST_RETURNS` conflicts or red checks it is blocked."""
    assert card.work
    author, why = moves.author(tx, card), _WHY[cause].format(base=quote(home.base_of(tx, card) or "HEAD"))
    text = f"{why}\n{evidence[-_LONGEST_EVIDENCE:].strip()}"
    returns, conflicted_on = _count(tx, card, cause, author)
    work: stored.Work = {**cards.trail(card.work), "returns": returns % MOST_RETURNS, "warned": False}
    work["returned"], work["conflicted_on"] = {"cause": cause, "text": text}, conflicted_on
    changes: stored.CardChanges = {
        "work": work,
        "holder": author.id if author else None,
        "done_by": None,
        "review": None,
    }
    is_long_output = cause == "red" and len(evidence) > 300  # Its end says what failed.
    detail = f"{cause}: {gist(f'…{evidence[-299:]}' if is_long_output else evidence, 300)}"
    if returns < MOST_RETURNS:
        if cause == "rejected":
            moves.move(tx, card, "reject done", "work", evidence, **changes)
        else:
            moves.move(tx, card, "return", detail, **changes)
        step = f"{mention(call('next'))} resumes it, and {mention(call('done', card=card.id))} submits it again"
    else:
        note = f"it came back {MOST_RETURNS} times, last for {detail}"
        changes["block"] = {"kind": "decision", "note": note, "by": None, "lane": "execute" if author else "backlog"}
        moves.move(tx, card, "return for good", detail, **changes)
        mail.tell_lead_of_block(tx, card, note)
        step = "it is now blocked for the lead"
    if author:
        # A check's output is nobody's word, least of all that of the owner whose lander ran it.
        notice = f"#{card.id} has come back; {step}. {text}"
        mail.post(tx, author, "event", notice, card=card, passing=True, from_board=cause != "rejected")


def _count(tx: Tx, card: Card, cause: ReturnCause, author: Member | None) -> tuple[int, str | None]:
    """How many returns now count against the card, and the base's tip if this one is a conflict that may not count.

    On a file that many cards change, a sound card can lose the race again and again. Under `team run` no lead is there
    to unblock it, so a conflict counts only once the card has come back without resolving it. Attempts have a limit.
    """
    assert card.work
    returns, last = card.work.get("returns", 0), card.work.get("conflicted_on")
    if cause not in ("conflict", "red"):
        return returns, last
    checkout, base, commit = home.checkout(tx), home.base_of(tx, card), card.commit
    if not (author and author.is_run_seat and checkout and base and commit):
        return returns + 1, None

    def ask_git() -> tuple[str | None, bool]:
        return checkout.base_tip(base), bool(last and not git.contained(checkout.root, commit, [last]))

    tip, is_unresolved = tx.outside(f"conflict of {commit} with {base} since {last}", ask_git)
    if cause == "conflict" and not is_unresolved:
        return returns, tip
    return min(returns + 1 + is_unresolved, MOST_RETURNS), last if cause == "conflict" else None


def unstack(tx: Tx, card: Card) -> Remedy:
    """The command that leaves a stacked card with only its own commits."""
    assert card.work
    words = [home.base_of(tx, card) or "BASE", (card.work.get("start") or "")[:12], card.work["branch"]]
    return run(f"git rebase --onto {' '.join(quote(word) for word in words if word)}")
