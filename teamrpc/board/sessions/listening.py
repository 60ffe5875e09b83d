"""Subscribing to notifications, and waiting for mail."""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamrpc.board.mail import mail, wakes
from teamrpc.board.members import links, members, presence
from teamrpc.board.model import Member
from teamrpc.board.tx import Tx
from teamrpc.board.work import idle
from teamrpc.protocol.remedies import call, mention

if TYPE_CHECKING:
    from teamrpc.protocol import results
    from teamrpc.protocol.params.mail import ListenParams, WaitParams


def listen(tx: Tx, params: ListenParams) -> results.MemberResult:
    connection, me = tx.connection, tx.me
    mode = params.get("mode", connection.listening if params else "on")
    if mode == "wake" and connection.listening != "wake":
        connection.wake_rank = tx.advance("wake rank")
        if not connection.transient:
            # A new connection is a new start: whatever turn the last one was in is over.
            tx.store.run("mail.owe_again", member=me.id)
            members.change(tx, me, busy=0)
    connection.listening, connection.wants_changes = mode, params.get("changes", connection.wants_changes)
    if "busy" in params and params["busy"] != bool(me.busy):
        members.change(tx, me, busy=int(params["busy"]))
        tx.changed = True
    links.update(tx, me)
    tx.to_ring.add(me.id)
    return {"member": presence.view(tx, me)}


def post_timed_notices(tx: Tx, member: Member) -> None:
    """A pause that ends or a lease that runs out changes nothing in the store, so each listener checks for them."""
    if member.paused_until is not None and member.paused_until <= tx.now:
        members.change(tx, member, paused_until=None, called_at=max(member.called_at, member.paused_until))
        text = f"Your pause is over. {mention(call('me'))} shows where you were."
        mail.post(tx, member, "event", text, from_board=True)
    if member.idle and not member.nudged:
        idle.nudge(tx, member)


def wait(tx: Tx, params: WaitParams) -> results.Wake:
    return {"mail": [], "prompt": ""}


def await_mail(tx: Tx, params: WaitParams, nothing: results.Wake) -> results.Wake | None:
    post_timed_notices(tx, tx.me)
    if wake := wakes.owed(tx, tx.me):
        wakes.mark_woken(tx, tx.me, wake, tx.count("mail"))
    return wake
