"""When a member is woken. The wakes that it is owed are stored in its mail's rows, so a lost bell only delays them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamrpc.board.mail import mail, prompt
from teamrpc.board.members import presence
from teamrpc.board.model import Mail, Member
from teamrpc.board.tx import Tx

if TYPE_CHECKING:
    from teamrpc.protocol import results

_NEVER = 1e15
_MOST_LISTED = 20
_LARGEST_PROMPT = 6000
"""In bytes, which is what hosts count when they cut a text. Codex cuts at 10,000."""


def is_the_one_to_wake(tx: Tx, member: Member) -> bool:
    """Whether this is the member's newest connection that listens for wakes. None is, while a `wait` (rank 0) runs."""
    ranks = [link.wake_rank for link in presence.of(tx, member).open if link.listening == "wake"]
    return all(ranks) and not presence.is_busy(tx, member) and tx.connection.wake_rank == max(ranks, default=0)


def prefetch_owed(tx: Tx, member: Member) -> None:
    if not presence.is_busy(tx, member):
        tx.store.prefetch("mail.owed", member=member.id, now=tx.now, limit=_MOST_LISTED)


def owed(tx: Tx, member: Member) -> results.Wake | None:
    """The wake that is due, if any. Nothing is marked until `mark_woken`."""
    if member.trouble == "limit" and presence.is_paused(tx, member):
        return None  # The turn would only fail.
    due = mail.select(tx, "mail.owed", member=member.id, now=tx.now, limit=_MOST_LISTED)
    if not due:
        return None
    total = len(due)
    if total == _MOST_LISTED:
        total = tx.store.values("mail.count_owed", member=member.id, now=tx.now)[0]
    listed = _fitting(tx, due)
    return {"mail": listed, "prompt": prompt.compose(listed, total), "steps": prompt.steps(listed, total)}


def show_in_turn(tx: Tx, due: list[Mail]) -> str:
    """The prompt for a host whose hooks mark this mail read at the end of the turn, so that it asks for no `ack`."""
    listed = _fitting(tx, due)
    for each in due[: len(listed)]:
        show(tx, each)
    return prompt.compose(listed, len(due), acks_itself=True)


def _fitting(tx: Tx, due: list[Mail]) -> list[results.Mail]:
    """The oldest of these messages, as many as fit in one prompt."""
    listed: list[results.Mail] = []
    size = 0
    for each in sorted(due, key=lambda each: each.id):
        size += len(prompt.quote(view := mail.view(tx, each)).encode(errors="replace"))
        if listed and size > _LARGEST_PROMPT:
            break
        listed.append(view)
    return listed


def mark_woken(tx: Tx, member: Member, wake: results.Wake, last_mail: int) -> None:
    """Record that the wake was sent. It counts for all the mail up to `last_mail`, even what did not fit in it."""
    for each in wake["mail"]:
        tx.store.run("mail.mark_shown", id=each["id"], now=tx.now)
    _postpone(tx, member.id, 0, last_mail)


def _postpone(tx: Tx, member: int, first: int, last: int) -> None:
    """Count a wake as given for the mail with these ids, and set the time of its reminder."""
    tx.store.run(
        "mail.postpone_owed", member=member, first=first, last=last, now=tx.now, most=mail.MOST_WAKES, never=_NEVER
    )


def show(tx: Tx, shown: Mail) -> results.Mail:
    """Mark mail as shown by this call's result, which counts as its wake. The view has the earlier `shown_at`."""
    tx.store.run("mail.mark_shown", id=shown.id, now=tx.now)
    _postpone(tx, shown.recipient, shown.id, shown.id)
    return mail.view(tx, shown)
