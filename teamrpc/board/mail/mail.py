"""Posting mail, and marking it read."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from teamrpc.board.members import members, presence
from teamrpc.board.model import OWNER_ID, Card, Mail, Member
from teamrpc.board.tx import Tx
from teamrpc.protocol.remedies import call, mention
from teamrpc.protocol.text import gist
from teamrpc.protocol.times import DAY, WEEK, rfc3339, span
from teamrpc.store.base import Argument

if TYPE_CHECKING:
    from teamrpc.board import stored
    from teamrpc.protocol import results
    from teamrpc.protocol.vocabulary import MailKind

MOST_WAKES = 4
"""The first wake, and three reminders while the mail stays unread."""
END_YOUR_TURN = "do not wait; end your turn, and `team run` resumes the card when it can go on"


def select(tx: Tx, query: str, **arguments: Argument) -> list[Mail]:
    return [Mail(row) for row in tx.store.rows(query, **arguments)]


def view(tx: Tx, mail: Mail) -> results.Mail:
    return {
        "id": mail.id,
        "kind": mail.kind,
        "from": members.name_of(tx, mail.sender),
        "to": members.get(tx, mail.recipient).name,
        "text": mail.text,
        "card": mail.card,
        "re": mail.re,
        "at": rfc3339(mail.at),
        "shown_at": rfc3339(mail.shown_at),
        "read_at": rfc3339(mail.read_at),
        "withdrawn": bool(mail.withdrawn),
    }


def post(
    tx: Tx,
    to: Member,
    kind: MailKind,
    text: str,
    *,
    card: Card | None = None,
    re: int | None = None,
    wakes: bool = True,
    expires: bool = False,
    passing: bool = False,
    from_board: bool = False,
) -> Mail:
    """Store one message, and ring its recipient's bells after the commit.

    Mail that `expires` is deleted after a day even if unread, and a notice after a week. `Mail` explains `passing`.
    """
    sender = None if from_board else tx.caller
    if sender and kind in ("message", "ask", "answer"):
        wakes = wakes and _may_wake(tx, sender, to)
    if sender and sender.id == OWNER_ID:
        forget_chatter(tx, to)
    row = {
        "id": tx.advance("mail"),
        "kind": kind,
        "sender": sender.id if sender else None,
        "recipient": to.id,
        "card": card.id if card else None,
        "re": re,
        "at": tx.now,
        "shown_at": None,
        "in_context": 0,
        "read_at": None,
        "withdrawn": None,
        "open": int(kind == "ask"),
        "passing": int(passing),
        "wakes": MOST_WAKES if wakes else 0,
        "wake_at": 0 if wakes else None,
        "expires_at": tx.now + DAY if expires else tx.now + WEEK if kind == "event" else None,
        "text": text,
    }
    tx.store.insert("mail", row)
    members.change(tx, to, unread=to.unread + 1)
    tx.to_ring.add(to.id)
    tx.changed = True
    return Mail(row)


def prefetch_to_wake(tx: Tx, to: Member) -> None:
    for query in ("mail.owed_from", "mail.chatter"):
        tx.store.prefetch(query, sender=tx.me.id, recipient=to.id)
    tx.store.prefetch("links.ringing", member=to.id, changes=1)


def _may_wake(tx: Tx, sender: Member, to: Member) -> bool:
    """Count this wake against the pair's limit. Mail does not count while the sender's last wake is still to come."""
    limit, pair = tx.settings.wake_limit, {"sender": sender.id, "recipient": to.id}
    if not limit or OWNER_ID in (sender.id, to.id) or tx.store.row("mail.owed_from", **pair):
        return True
    if sum(tx.store.values("mail.chatter", **pair)) >= limit:
        tx.warn(
            f"wake limit reached: you have woken {to.name} {limit} times with no card changed, so this mail is "
            "delivered but wakes nobody"
        )
        return False
    tx.store.run("mail.count_chatter", now=tx.now, **pair)
    return True


def forget_chatter(tx: Tx, member: Member) -> None:
    """Reset the counts of wakes between this member and all others, which the wake limit goes by."""
    tx.store.run("mail.forget_chatter", member=member.id)


def warn_if_unheard(tx: Tx, to: Member) -> None:
    found = presence.of(tx, to)
    if found.state == "absent":
        tx.warn(f"{to.name} is absent (not on the bus); the mail waits until `team up {to.name}`")
    elif found.state != "live":
        tx.warn(f"{to.name} is {found.state}, last seen {span(tx.now - found.seen_at)} ago; the mail waits")
    elif found.listening == "off" and to.id != OWNER_ID:
        tx.warn(f"{to.name} is not listening; it will hear of the mail at its next call")


def tell(tx: Tx, member_id: int | None, card: Card | None, text: str) -> None:
    """Mail a member about what has happened, unless it was its own act."""
    if member_id is not None and not tx.is_caller(member_id):
        post(tx, members.get(tx, member_id), "event", text, card=card, passing=bool(card))


def tell_lead(tx: Tx, card: Card | None, text: str, to_sign: bool = False) -> None:
    """Mail the lead; or the owner, if no lead is there or the lead holds the card that is to be signed."""
    lead = members.named(tx, tx.settings.lead)
    able = (
        lead and presence.of(tx, lead).state in ("live", "quiet") and not (to_sign and card and lead.id == card.holder)
    )
    tell(tx, lead.id if lead and able else OWNER_ID, card, text)


def tell_lead_of_block(tx: Tx, card: Card, why: str) -> None:
    """For a card that the board itself has blocked, because it keeps failing."""
    unblock = mention(call("unblock", card=card.id))
    tell_lead(tx, card, f"#{card.id} ({gist(card.title)}) is blocked: {why}. {unblock} frees it.")


def tell_holder_of_source_edit(tx: Tx, card: Card, fields: Collection[str]) -> None:
    """The holder hears only of changes to what the task is, and not of a new priority or label."""
    if not {"title", "description", "parent", "blocked_by", "status"}.isdisjoint(fields):
        names, show = ", ".join(fields).replace("_", "-"), mention(call("show", card=card.id))
        tell(tx, card.holder, card, f"#{card.id} has changed in its source ({names}); {show} has it.")


def mark_read(tx: Tx, mail: Mail, answered: bool = False, withdrawn: bool = False) -> None:
    if mail.read_at is None:
        recipient = members.get(tx, mail.recipient)
        members.change(tx, recipient, unread=recipient.unread - 1)
    elif not answered:
        return
    still_open = bool(mail.open) and not answered
    changes = {
        "read_at": mail.read_at or tx.now,
        "withdrawn": 1 if withdrawn else None,
        "wake_at": None,
        "open": int(still_open),
        "expires_at": None if still_open else tx.now + DAY,
    }
    tx.store.update("mail", mail.id, changes)
    vars(mail).update(changes)
    tx.read_now.add(mail.id)
    tx.changed = True


def set_idle(tx: Tx, member: Member, wants: stored.Wanted | None) -> None:
    """Record which cards a member waits for, if any. An earlier notice that it can take a card is withdrawn."""
    for notice in select(tx, "mail.passing", card=member.nudged) if member.nudged else ():
        if notice.kind == "event" and notice.recipient == member.id:
            mark_read(tx, notice, withdrawn=not tx.is_caller(member.id))
    members.change(tx, member, idle=wants, nudged=None)
