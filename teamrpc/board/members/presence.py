"""Who is there: states and leases, derived from calls, open connections and the time."""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamrpc.board.members import members
from teamrpc.board.model import OWNER_ID, Link, Member, Presence
from teamrpc.board.tx import Tx
from teamrpc.protocol.times import DAY, WEEK, rfc3339

if TYPE_CHECKING:
    from teamrpc.protocol import results


def _derive(tx: Tx, member: Member, links: list[Link], alive: set[str]) -> Presence:
    found = Presence()
    found.open = [link for link in links if link.id in alive]
    found.dead = [link for link in links if link.id not in alive]
    found.connected = any(not link.transient for link in found.open)
    found.seen_at = max([member.seen_at, member.called_at, *(link.beat_at for link in links)])
    found.gone_at = member.gone_at
    crashed = [link.beat_at + tx.settings.beat for link in found.dead if not link.transient]
    if crashed and found.gone_at is None and not found.connected:
        # It died before its next heartbeat was due. A call since then would have cleared the dead links.
        found.gone_at = min(tx.now, max(member.called_at, tx.store.up_since, *crashed))
    modes = [link.listening for link in found.open]
    found.listening = "wake" if "wake" in modes else "on" if "on" in modes else "off"
    found.state = "live"
    if member.id == OWNER_ID:
        found.gone_at = None
    elif not member.joined:
        found.state = "absent"
    elif found.gone_at is not None:
        found.state = "gone"
    elif tx.now - found.seen_at > tx.settings.quiet:
        found.state = "quiet"
    return found


def _assess(tx: Tx, team: list[Member], links: list[Link]) -> None:
    alive = tx.store.open_bells([link.id for link in links if link.id != tx.connection.link]) | {tx.connection.link}
    by_member: dict[int, list[Link]] = {}
    for link in links:
        by_member.setdefault(link.member, []).append(link)
    for member in team:
        tx.presences[member.id] = _derive(tx, member, by_member.get(member.id, []), alive)


def of(tx: Tx, member: Member) -> Presence:
    if member.id not in tx.presences:
        _assess(tx, [member], [Link(row) for row in tx.store.rows("links.of_member", member=member.id)])
    return tx.presences[member.id]


def survey(tx: Tx) -> list[Member]:
    """Every member, with the presence of all of them read at once."""
    team = members.everyone(tx)
    _assess(tx, [members.get(tx, OWNER_ID), *team], [Link(row) for row in tx.store.rows("links.all")])
    return team


def live_peers(tx: Tx) -> list[Member]:
    return [each for each in survey(tx) if each is not tx.me and of(tx, each).state == "live"]


def is_around(tx: Tx, member: Member) -> bool:
    """Whether overviews list the member. One that is no seat or lead goes after a day away, or a week with mail."""
    recent = tx.now - of(tx, member).seen_at < (WEEK if member.unread else DAY) or is_paused(tx, member)
    return tx.is_seat(member) or tx.is_lead(member) or bool(member.joined and recent)


def view(tx: Tx, member: Member) -> results.Member:
    found = of(tx, member)
    return {
        "name": member.name,
        "state": found.state,
        "listening": found.listening,
        "seen_at": rfc3339(found.seen_at or None),
        "paused_until": rfc3339(member.paused_until) if is_paused(tx, member) else None,
        "busy": found.state != "gone" and is_busy(tx, member),
        "lead": member.name_key == tx.settings.lead.lower(),
        "seat": tx.is_seat(member),
        "you": tx.is_caller(member.id),
        "unread": member.unread,
    }


def is_paused(tx: Tx, member: Member) -> bool:
    return member.paused_until is not None and member.paused_until > tx.now


def is_busy(tx: Tx, member: Member) -> bool:
    return bool(member.busy) and tx.now - member.called_at <= tx.settings.quiet


def _covered_until(tx: Tx, member: Member) -> float:
    """The end of the member's pause, and then a moment to wake up in."""
    return member.paused_until + min(tx.settings.grace, tx.settings.lease) if member.paused_until else 0


def lease_until(tx: Tx, member: Member) -> float:
    """A lease runs from its holder's last call, or from the next heartbeat of a connection that has said `busy`."""
    length = tx.settings.lease
    until = max(member.called_at + length, _covered_until(tx, member))
    if until - tx.now > length / 2:
        return until  # Most leases are fresh, and need no look at the connections.
    found = of(tx, member)
    return max([until, *(link.beat_at + tx.settings.beat + length for link in found.open + found.dead if link.busy)])


def has_stopped(tx: Tx, member: Member) -> bool:
    """Whether peers may take its cards and paths: it is gone past the grace, or quiet with no lease running."""
    found, settings = of(tx, member), tx.settings
    if tx.now < _covered_until(tx, member):
        return False
    if found.gone_at is not None:
        return tx.now - found.gone_at >= settings.grace
    if found.state != "quiet":
        return False
    return lease_until(tx, member) <= tx.now or not tx.store.row("cards.leased_by", holder=member.id)
