"""Posting mail, marking it read and pruning it."""

from typing import Any

from teamrpc.board import members, presence
from teamrpc.board.rows import OWNER_ID, Card, Mail, Member
from teamrpc.board.turn import Turn
from teamrpc.times import DAY, span

MOST_WAKES = 4
"""The first wake, and three reminders while the mail stays unread."""

_PRUNED_AT_ONCE = 500


def select(turn: Turn, query: str, **arguments: Any) -> list[Mail]:
    return [Mail(row) for row in turn.store.rows(query, **arguments)]


def post(
    turn: Turn,
    to: Member,
    kind: str,
    text: str,
    *,
    card: Card | None = None,
    re: int | None = None,
    wakes: bool = True,
    by_name: bool = True,
    passing: bool = False,
    from_board: bool = False,
) -> Mail:
    sender = None if from_board else turn.caller
    if sender and kind in ("message", "ask", "answer"):
        wakes = wakes and _may_wake(turn, sender, to)
    if sender and sender.id == OWNER_ID:
        forget_chatter(turn, to)
    row = {
        "id": turn.advance("mail"),
        "kind": kind,
        "sender": sender.id if sender else None,
        "recipient": to.id,
        "card": card.id if card else None,
        "re": re,
        "at": turn.now,
        "shown_at": None,
        "read_at": None,
        "open": int(kind == "ask"),
        "passing": int(passing),
        "wakes": MOST_WAKES if wakes else 0,
        "wake_at": 0 if wakes else None,
        "expires_at": None if by_name else turn.now + DAY,
        "text": text,
    }
    turn.store.insert("mail", row)
    members.change(turn, to, unread=to.unread + 1)
    turn.concerned.add(to.id)
    turn.changed = True
    return Mail(row)


def expect_to_wake(turn: Turn, to: Member) -> None:
    for query in ("mail.owed_from", "mail.chatter"):
        turn.store.expect(query, sender=turn.me.id, recipient=to.id)
    turn.store.expect("links.ringing", member=to.id, changes=1)


def _may_wake(turn: Turn, sender: Member, to: Member) -> bool:
    """Count this wake against the limit. Mail that joins a wake which is still owed costs nothing."""
    limit, pair = turn.settings.wake_limit, {"sender": sender.id, "recipient": to.id}
    if not limit or OWNER_ID in (sender.id, to.id) or turn.store.row("mail.owed_from", **pair):
        return True
    if sum(turn.store.values("mail.chatter", **pair)) >= limit:
        turn.warn(
            f"wake limit reached: you have woken {to.name} {limit} times with no card changed, so this mail is "
            "delivered but wakes nobody"
        )
        return False
    turn.store.run("mail.count_chatter", now=turn.now, **pair)
    return True


def forget_chatter(turn: Turn, member: Member) -> None:
    turn.store.run("mail.forget_chatter", member=member.id)


def warn_if_unheard(turn: Turn, to: Member) -> None:
    standing = presence.of(turn, to)
    if standing.state == "absent":
        turn.warn(f"{to.name} is absent (not on the bus); the mail waits until `team up {to.name}`")
    elif standing.state != "live":
        turn.warn(f"{to.name} is {standing.state}, last seen {span(turn.now - standing.seen_at)} ago; the mail waits")
    elif standing.listening == "off" and to.id != OWNER_ID:
        turn.warn(f"{to.name} is not listening; it will hear of the mail at its next call")


def tell(turn: Turn, member_id: int | None, card: Card | None, text: str) -> None:
    """Mail a member about what has happened, unless it was its own act."""
    if member_id is not None and not turn.is_caller(member_id):
        post(turn, members.get(turn, member_id), "event", text, card=card)


def tell_lead(turn: Turn, card: Card, text: str, to_sign: bool = False) -> None:
    """The owner stands in when there is no lead, or when the lead could not sign because it holds the card."""
    lead = members.named(turn, turn.settings.lead)
    able = lead and presence.of(turn, lead).state in ("live", "quiet") and not (to_sign and lead.id == card.holder)
    tell(turn, lead.id if lead and able else OWNER_ID, card, text)


def mark_read(turn: Turn, mail: Mail, answered: bool = False) -> None:
    if mail.read_at is None:
        recipient = members.get(turn, mail.recipient)
        members.change(turn, recipient, unread=recipient.unread - 1)
    elif not answered:
        return
    still_open = bool(mail.open) and not answered
    changes = {
        "read_at": mail.read_at or turn.now,
        "wake_at": None,
        "open": int(still_open),
        "expires_at": None if still_open else turn.now + DAY,
    }
    turn.store.update("mail", mail.id, changes)
    vars(mail).update(changes)
    turn.changed = True


def retire_passing(turn: Turn, card: Card) -> None:
    """An offer ends when the card is taken; a handoff, when its receiver writes to the card or loses it."""
    for mail in select(turn, "mail.passing", card=card.id):
        if mail.kind == "handoff":
            over = mail.recipient != card.holder or (turn.is_caller(card.holder) and card.id in turn.written)
        else:
            over = card.stage != "ready"
        if over:
            mark_read(turn, mail)


def set_idle(turn: Turn, member: Member, wants: str | None) -> None:
    """Record which cards a member waits for, if any. Word of the last one that it was told of is now stale."""
    for notice in select(turn, "mail.passing", card=member.nudged) if member.nudged else ():
        if notice.kind == "event" and notice.recipient == member.id:
            mark_read(turn, notice)
    members.change(turn, member, idle=wants, nudged=None)


def prune(turn: Turn) -> None:
    """Delete expired mail and keys a little at a time, so that no action pays much."""
    expired = turn.store.rows("mail.expired", now=turn.now, limit=_PRUNED_AT_ONCE)
    for row in expired:
        turn.store.delete("mail", row["id"])
        if row["read_at"] is None:
            recipient = members.get(turn, row["recipient"])
            members.change(turn, recipient, unread=recipient.unread - 1)
    turn.store.run("replies.prune", before=turn.now - DAY)
    if len(expired) < _PRUNED_AT_ONCE:
        turn.counters["pruned at"] = int(turn.now)
