"""Who is there: states and leases, derived from calls, open connections and the time."""

import os
from typing import TYPE_CHECKING

from teamrpc.board.members import members
from teamrpc.board.model import OWNER_ID, Link, Member
from teamrpc.board.tx import Tx

if TYPE_CHECKING:
    from teamrpc.protocol import results


class Presence:
    """A member's presence at one moment."""

    def __init__(self, member: Member, links: list[Link], alive: set[str], tx: Tx) -> None:
        now, settings = tx.now, tx.settings
        self.open = [link for link in links if link.id in alive]
        self.dead = [link for link in links if link.id not in alive]
        self.connected = any(not link.transient for link in self.open)
        self.seen_at = max([member.seen_at, member.called_at, *(link.beat_at for link in links)])
        self.gone_at = member.gone_at
        crashed = [link.beat_at + settings.beat for link in self.dead if not link.transient]
        if crashed and self.gone_at is None and not self.connected:
            # It died before its next heartbeat was due. A call since then would have cleared the dead links.
            self.gone_at = min(now, max(member.called_at, tx.store.up_since, *crashed))
        modes = [link.listening for link in self.open]
        self.listening: results.Listening = "wake" if "wake" in modes else "on" if "on" in modes else "off"
        self.state: results.State = "live"
        if member.id == OWNER_ID:
            self.gone_at = None
        elif not member.joined:
            self.state = "absent"
        elif self.gone_at is not None:
            self.state = "gone"
        elif now - self.seen_at > settings.quiet:
            self.state = "quiet"


def _assess(tx: Tx, team: list[Member], links: list[Link]) -> None:
    alive = tx.store.open_bells([link.id for link in links if link.id != tx.connection.link]) | {tx.connection.link}
    by_member: dict[int, list[Link]] = {}
    for link in links:
        by_member.setdefault(link.member, []).append(link)
    for member in team:
        tx.presences[member.id] = Presence(member, by_member.get(member.id, []), alive, tx)


def of(tx: Tx, member: Member) -> Presence:
    if member.id not in tx.presences:
        _assess(tx, [member], [Link(row) for row in tx.store.rows("links.of_member", member=member.id)])
    standing: Presence = tx.presences[member.id]
    return standing


def survey(tx: Tx) -> list[Member]:
    """Every member, with all their standings read at once."""
    team = members.everyone(tx)
    _assess(tx, [members.get(tx, OWNER_ID), *team], [Link(row) for row in tx.store.rows("links.all")])
    return team


def is_paused(tx: Tx, member: Member) -> bool:
    return member.paused_until is not None and member.paused_until > tx.now


def is_busy(tx: Tx, member: Member) -> bool:
    return bool(member.busy) and tx.now - member.called_at <= tx.settings.quiet


def _covered_until(tx: Tx, member: Member) -> float:
    """The end of the member's pause, and then a moment to wake up in."""
    return member.paused_until + min(tx.settings.grace, tx.settings.lease) if member.paused_until else 0


def lease_until(tx: Tx, member: Member) -> float:
    """A lease is its holder's last call plus its length."""
    return max(member.called_at + tx.settings.lease, _covered_until(tx, member))


def has_stopped(tx: Tx, member: Member) -> bool:
    standing, settings = of(tx, member), tx.settings
    if tx.now < _covered_until(tx, member):
        return False
    if standing.gone_at is not None:
        return tx.now - standing.gone_at >= settings.grace
    if standing.state != "quiet":
        return False
    return lease_until(tx, member) <= tx.now or not tx.store.row("cards.leased_by", holder=member.id)


def call_is_worth_recording(tx: Tx, member: Member) -> bool:
    """Whether a reading call should pay for a write: now and then, and whenever it changes the member's state."""
    standing = of(tx, member)
    stale = abs(tx.now - member.called_at) > min(tx.settings.lease, tx.settings.quiet) / 60
    unlinked = _wants_link(tx) and all(link.id != tx.connection.link for link in standing.open)
    return unlinked or bool(standing.dead) or (member.id != OWNER_ID and (stale or standing.state == "gone"))


def record_call(tx: Tx, member: Member) -> None:
    """Any call renews the lease and shows that the member is back."""
    standing = of(tx, member)
    for link in standing.dead:
        tx.store.delete("links", link.id)
    tx.changed |= standing.state != "live"
    over = member.paused_until is not None and member.paused_until <= tx.now
    paused_until = None if over else member.paused_until
    busy = int(is_busy(tx, member))
    members.change(tx, member, called_at=tx.now, gone_at=None, busy=busy, paused_until=paused_until)
    _link(tx, member, standing)
    if standing.dead:
        tx.store.discard_bells(keep=())


def _wants_link(tx: Tx) -> bool:
    connection = tx.connection
    return not connection.transient or connection.mode != "off" or connection.changes or bool(connection.waits)


def update_link(tx: Tx, member: Member) -> None:
    """Bring the connection's row in line with what the connection now wants."""
    _link(tx, member, of(tx, member))


def _link(tx: Tx, member: Member, standing: Presence) -> None:
    connection = tx.connection
    stored = next((link for link in standing.open if link.id == connection.link), None)
    if not stored and not _wants_link(tx):
        return
    wanted = {
        "member": member.id,
        "transient": int(connection.transient),
        "listening": "wake" if "wait" in connection.waits else connection.mode,
        "wake_rank": connection.wake_rank if connection.mode == "wake" else 0,
        "rings": int(connection.mode != "off" or bool(connection.waits)),
        "changes": int(connection.changes or "next" in connection.waits),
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
    """Turn dead connections' rows into the moment at which their members went."""
    for member in [*survey(tx), members.get(tx, OWNER_ID)]:
        standing = of(tx, member)
        if standing.dead:
            for link in standing.dead:
                tx.store.delete("links", link.id)
            members.change(tx, member, gone_at=standing.gone_at, seen_at=standing.seen_at)
    tx.store.discard_bells(keep=[link.id for standing in tx.presences.values() for link in standing.open])


def beat(tx: Tx) -> None:
    """An open connection's heartbeat. It keeps the member live, and renews no lease."""
    tx.store.update("links", tx.connection.link, {"beat_at": tx.now})


def reattach(tx: Tx) -> None:
    """After a lost connection: undo what others made of it. One that left went at the moment of its last call."""
    member = members.identified(tx, tx.connection.identity)
    if member and all(link.id != tx.connection.link for link in of(tx, member).open):
        if not tx.connection.transient and member.gone_at != member.called_at:
            members.change(tx, member, gone_at=None)
        update_link(tx, member)
    beat(tx)


def hang_up(tx: Tx, member: Member) -> None:
    standing = of(tx, member)
    if all(link.id != tx.connection.link for link in standing.open):
        return
    tx.store.delete("links", tx.connection.link)
    last = all(link.transient for link in standing.open if link.id != tx.connection.link)
    gone_at = tx.now if last and not tx.connection.transient and standing.gone_at is None else standing.gone_at
    members.change(tx, member, seen_at=tx.now, gone_at=gone_at)
    tx.concerned.add(member.id)  # an older connection may now be the one to wake
    tx.changed = True
