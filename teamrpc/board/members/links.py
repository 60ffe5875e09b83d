"""Recording that a member is there: its calls, and a row with a bell for each of its open connections."""

import os

from teamrpc.board.members import members, presence
from teamrpc.board.model import OWNER_ID, Member, Presence
from teamrpc.board.tx import Tx


def call_is_worth_recording(tx: Tx, member: Member) -> bool:
    """Whether a reading call should pay for a write: now and then, and whenever it changes the member's state."""
    found = presence.of(tx, member)
    stale = abs(tx.now - member.called_at) > min(tx.settings.lease, tx.settings.quiet) / 60
    unlinked = _wants_link(tx) and all(link.id != tx.connection.link for link in found.open)
    return unlinked or bool(found.dead) or (member.id != OWNER_ID and (stale or found.state == "gone"))


def record_call(tx: Tx, member: Member) -> None:
    """Any call renews the lease and shows that the member is back."""
    found = presence.of(tx, member)
    for link in found.dead:
        tx.store.delete("links", link.id)
    tx.changed |= found.state != "live"
    # After a rate limit the caller may be a hook, and the model has yet to be woken by the end of the pause.
    over = member.paused_until is not None and member.paused_until <= tx.now and member.trouble != "limit"
    paused_until = None if over else member.paused_until
    busy = int(presence.is_busy(tx, member))
    members.change(tx, member, called_at=tx.now, gone_at=None, busy=busy, paused_until=paused_until)
    _link(tx, member, found)
    if found.dead:
        tx.store.discard_bells(keep=())


def _wants_link(tx: Tx) -> bool:
    connection = tx.connection
    return not connection.transient or connection.is_subscribed or bool(connection.awaited)


def update(tx: Tx, member: Member) -> None:
    """Bring the connection's row in line with what the connection now wants."""
    _link(tx, member, presence.of(tx, member))


def _link(tx: Tx, member: Member, found: Presence) -> None:
    connection = tx.connection
    stored = next((link for link in found.open if link.id == connection.link), None)
    if not stored and not _wants_link(tx):
        return
    waits_for_mail = "mail" in connection.awaited
    wanted = {
        "member": member.id,
        "transient": int(connection.transient),
        "listening": "wake" if waits_for_mail else connection.listening,
        "wake_rank": connection.wake_rank if connection.listening == "wake" and not waits_for_mail else 0,
        "rings": int(connection.listening != "off" or bool(connection.awaited)),
        "changes": int(connection.wants_changes or "card" in connection.awaited),
        "busy": int(connection.is_busy),
    }
    if stored and wanted.items() <= vars(stored).items():
        return
    tx.store.delete("links", connection.link)
    if not connection.bell:
        # Opened under the write lock and before the row exists, so that no ring is missed and no sweep removes it.
        _sweep(tx)
        connection.link = os.urandom(8).hex()
        connection.bell = tx.store.open_bell(connection.link)
    tx.store.insert("links", {"id": connection.link, **wanted, "beat_at": tx.now})
    tx.presences.pop(member.id, None)
    tx.changed |= not stored or stored.listening != wanted["listening"]


def _sweep(tx: Tx) -> None:
    """Delete the rows of dead connections, and record in each one's member when it went."""
    for member in [*presence.survey(tx), members.get(tx, OWNER_ID)]:
        found = presence.of(tx, member)
        if found.dead:
            for link in found.dead:
                tx.store.delete("links", link.id)
            members.change(tx, member, gone_at=found.gone_at, seen_at=found.seen_at)
    tx.store.discard_bells(keep=[link.id for found in tx.presences.values() for link in found.open])


def beat(tx: Tx) -> None:
    """An open connection's heartbeat. It keeps the member live, and renews a lease only if the host is busy."""
    tx.store.update("links", tx.connection.link, {"beat_at": tx.now})


def reattach(tx: Tx) -> None:
    """After the database connection was lost and made again. Others may have marked the member as gone meanwhile."""
    member = members.identified(tx, tx.connection.identity)
    if member and all(link.id != tx.connection.link for link in presence.of(tx, member).open):
        left_by_itself = member.gone_at == member.called_at
        if not tx.connection.transient and not left_by_itself:
            members.change(tx, member, gone_at=None)
        update(tx, member)
    beat(tx)


def hang_up(tx: Tx, member: Member) -> None:
    found = presence.of(tx, member)
    if all(link.id != tx.connection.link for link in found.open):
        return
    tx.store.delete("links", tx.connection.link)
    last = all(link.transient for link in found.open if link.id != tx.connection.link)
    gone_at = tx.now if last and not tx.connection.transient and found.gone_at is None else found.gone_at
    members.change(tx, member, seen_at=tx.now, gone_at=gone_at)
    tx.to_ring.add(member.id)  # an older connection may now be the one to wake
    tx.changed = True
