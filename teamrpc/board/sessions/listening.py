"""Subscribing to notifications, and waiting for mail."""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamrpc.board.cards import cards
from teamrpc.board.mail import mail, wakes
from teamrpc.board.members import links, members, presence
from teamrpc.board.model import Member
from teamrpc.board.sessions import troubles
from teamrpc.board.tx import Tx
from teamrpc.protocol.text import gist

if TYPE_CHECKING:
    from teamrpc.protocol import results
    from teamrpc.protocol.params.mail import ListenParams, WaitParams

_SECONDS_TO_PULL = 1
"""A host that has just begun to listen may be about to call `next`, and needs no wake for a card that was there."""


def listen(tx: Tx, params: ListenParams) -> results.MemberResult:
    connection, me = tx.connection, tx.me
    mode = params.get("mode", connection.listening if params else "on")
    if mode == "wake" and connection.listening != "wake":
        connection.wake_rank = tx.advance("wake rank")
        connection.listening_since = 0 if me.idle else tx.now
        if not connection.transient:
            # A new connection is a new start: whatever turn the last one was in is over.
            tx.store.run("mail.unshow", member=me.id)
            tx.store.run("mail.owe_again", member=me.id)
            members.change(tx, me, busy=0)
            if not connection.has_written and not params.get("busy"):
                remind_of_work(tx, me)
    connection.wants_cards = params.get("cards", connection.wants_cards)
    connection.is_busy = params.get("busy", connection.is_busy)
    connection.listening, connection.wants_changes = mode, params.get("changes", connection.wants_changes)
    if "busy" in params and params["busy"] != bool(me.busy):
        members.change(tx, me, busy=int(params["busy"]))
        tx.changed = True
    links.update(tx, me)
    _become_idle_if_free(tx, me)
    tx.to_ring.add(me.id)
    return {"member": presence.view(tx, me)}


def remind_of_work(tx: Tx, member: Member) -> None:
    """Mail a member that starts with an unfinished card, since nothing else would wake it after a crash."""
    card = troubles.workable(tx, member)
    if card and all(each.recipient != member.id for each in mail.select(tx, "mail.passing", card=card.id)):
        text = f"You hold #{card.id}: {gist(card.title)}. Go on with it."
        mail.post(tx, member, "event", text, card=card, passing=True, from_board=True)


def _become_idle_if_free(tx: Tx, member: Member) -> None:
    if not member.idle and _is_free_for_a_card(tx, member):
        mail.set_idle(tx, member, "any")


def _is_free_for_a_card(tx: Tx, member: Member) -> bool:
    """Whether it listens for wakes, may pull, and has nothing to work on."""
    connection, settings = tx.connection, tx.settings
    if connection.listening != "wake" or not connection.wants_cards or "card" in connection.awaited:
        return False
    may_pull = settings.project and not tx.leads and (not settings.seats or tx.is_seat(member))
    if not may_pull or presence.is_busy(tx, member) or presence.of(tx, member).state != "live":
        return False
    # Woken for the card that it has just let go, it would pull that and let it go again.
    released = cards.find(tx, member.released) if member.released else None
    return not (released and released.stage == "ready") and not troubles.workable(tx, member)


def post_timed_notices(tx: Tx, member: Member) -> None:
    """A pause's end, a lease's end and a killed seat change nothing in the store, so each listener checks for them."""
    if member.paused_until is not None and member.paused_until <= tx.now:
        members.change(tx, member, paused_until=None, called_at=max(member.called_at, member.paused_until))
        mail.post(tx, member, "event", troubles.PAUSE_IS_OVER, from_board=True)
    troubles.report_deaths(tx, member)
    _become_idle_if_free(tx, member)
    is_new = not tx.connection.has_written and abs(tx.now - tx.connection.listening_since) < _SECONDS_TO_PULL
    if member.idle and not member.nudged and not is_new:
        from teamrpc.board.work import idle

        idle.nudge(tx, member)


def wait(tx: Tx, params: WaitParams) -> results.Wake:
    return {"mail": [], "prompt": "", "steps": []}


def await_mail(tx: Tx, params: WaitParams, nothing: results.Wake) -> results.Wake | None:
    if tx.attempt:
        tx.warn(mail.END_YOUR_TURN)
        return nothing
    post_timed_notices(tx, tx.me)
    if wake := wakes.owed(tx, tx.me):
        wakes.mark_woken(tx, tx.me, wake, tx.count("mail"))
    return wake
