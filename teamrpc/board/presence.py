"""Who is there: states and leases, derived from calls, open connections and the time."""

import os
from typing import TYPE_CHECKING

from teamrpc.board import members
from teamrpc.board.rows import OWNER_ID, Link, Member
from teamrpc.board.turn import Turn

if TYPE_CHECKING:
    from teamrpc import shapes


class Standing:
    """A member's presence at one moment."""

    def __init__(self, member: Member, links: list[Link], alive: set[str], turn: Turn) -> None:
        now, settings = turn.now, turn.settings
        self.open = [link for link in links if link.id in alive]
        self.dead = [link for link in links if link.id not in alive]
        self.connected = any(not link.transient for link in self.open)
        self.seen_at = max([member.seen_at, member.called_at, *(link.beat_at for link in links)])
        self.gone_at = member.gone_at
        crashed = [link.beat_at + settings.beat for link in self.dead if not link.transient]
        if crashed and self.gone_at is None and not self.connected:
            # It died before its next heartbeat was due. A call since then would have cleared the dead links.
            self.gone_at = min(now, max(member.called_at, turn.store.up_since, *crashed))
        modes = [link.listening for link in self.open]
        self.listening: shapes.Listening = "wake" if "wake" in modes else "on" if "on" in modes else "off"
        self.state: shapes.State = "live"
        if member.id == OWNER_ID:
            self.gone_at = None
        elif not member.joined:
            self.state = "absent"
        elif self.gone_at is not None:
            self.state = "gone"
        elif now - self.seen_at > settings.quiet:
            self.state = "quiet"


def _assess(turn: Turn, team: list[Member], links: list[Link]) -> None:
    alive = turn.store.open_bells([link.id for link in links if link.id != turn.line.link]) | {turn.line.link}
    by_member: dict[int, list[Link]] = {}
    for link in links:
        by_member.setdefault(link.member, []).append(link)
    for member in team:
        turn.standings[member.id] = Standing(member, by_member.get(member.id, []), alive, turn)


def of(turn: Turn, member: Member) -> Standing:
    if member.id not in turn.standings:
        _assess(turn, [member], [Link(row) for row in turn.store.rows("links.of_member", member=member.id)])
    standing: Standing = turn.standings[member.id]
    return standing


def survey(turn: Turn) -> list[Member]:
    """Every member, with all their standings read at once."""
    team = members.everyone(turn)
    _assess(turn, [members.get(turn, OWNER_ID), *team], [Link(row) for row in turn.store.rows("links.all")])
    return team


def is_paused(turn: Turn, member: Member) -> bool:
    return member.paused_until is not None and member.paused_until > turn.now


def is_busy(turn: Turn, member: Member) -> bool:
    return bool(member.busy) and turn.now - member.called_at <= turn.settings.quiet


def _covered_until(turn: Turn, member: Member) -> float:
    """The end of the member's pause, and then a moment to wake up in."""
    return member.paused_until + min(turn.settings.grace, turn.settings.lease) if member.paused_until else 0


def lease_until(turn: Turn, member: Member) -> float:
    """A lease is its holder's last call plus its length."""
    return max(member.called_at + turn.settings.lease, _covered_until(turn, member))


def has_stopped(turn: Turn, member: Member) -> bool:
    standing, settings = of(turn, member), turn.settings
    if turn.now < _covered_until(turn, member):
        return False
    if standing.gone_at is not None:
        return turn.now - standing.gone_at >= settings.grace
    if standing.state != "quiet":
        return False
    return lease_until(turn, member) <= turn.now or not turn.store.row("cards.leased_by", holder=member.id)


def call_is_worth_recording(turn: Turn, member: Member) -> bool:
    """Whether a reading call should pay for a write: now and then, and whenever it changes the member's state."""
    standing = of(turn, member)
    stale = abs(turn.now - member.called_at) > min(turn.settings.lease, turn.settings.quiet) / 60
    unlinked = _wants_link(turn) and all(link.id != turn.line.link for link in standing.open)
    return unlinked or bool(standing.dead) or (member.id != OWNER_ID and (stale or standing.state == "gone"))


def record_call(turn: Turn, member: Member) -> None:
    """Any call renews the lease and shows that the member is back."""
    standing = of(turn, member)
    for link in standing.dead:
        turn.store.delete("links", link.id)
    turn.changed |= standing.state != "live"
    over = member.paused_until is not None and member.paused_until <= turn.now
    paused_until = None if over else member.paused_until
    busy = int(is_busy(turn, member))
    members.change(turn, member, called_at=turn.now, gone_at=None, busy=busy, paused_until=paused_until)
    _link(turn, member, standing)
    if standing.dead:
        turn.store.discard_bells(keep=())


def _wants_link(turn: Turn) -> bool:
    line = turn.line
    return not line.transient or line.mode != "off" or line.changes or bool(line.waits)


def update_link(turn: Turn, member: Member) -> None:
    """Bring the connection's row in line with what the connection now wants."""
    _link(turn, member, of(turn, member))


def _link(turn: Turn, member: Member, standing: Standing) -> None:
    line = turn.line
    stored = next((link for link in standing.open if link.id == line.link), None)
    if not stored and not _wants_link(turn):
        return
    wanted = {
        "member": member.id,
        "transient": int(line.transient),
        "listening": "wake" if "wait" in line.waits else line.mode,
        "wake_rank": line.wake_rank if line.mode == "wake" else 0,
        "rings": int(line.mode != "off" or bool(line.waits)),
        "changes": int(line.changes or "next" in line.waits),
    }
    if stored and wanted.items() <= vars(stored).items():
        return
    turn.store.delete("links", line.link)
    if not line.bell:
        # Opened under the write lock and before the row exists, so that no ring is missed and no sweep removes it.
        _sweep(turn)
        line.link = os.urandom(8).hex()
        line.bell = turn.store.open_bell(line.link)
    turn.store.insert("links", {"id": line.link, **wanted, "beat_at": turn.now})
    turn.standings.pop(member.id, None)
    turn.changed |= not stored or stored.listening != wanted["listening"]


def _sweep(turn: Turn) -> None:
    """Turn dead connections' rows into the moment at which their members went."""
    for member in [*survey(turn), members.get(turn, OWNER_ID)]:
        standing = of(turn, member)
        if standing.dead:
            for link in standing.dead:
                turn.store.delete("links", link.id)
            members.change(turn, member, gone_at=standing.gone_at, seen_at=standing.seen_at)
    turn.store.discard_bells(keep=[link.id for standing in turn.standings.values() for link in standing.open])


def beat(turn: Turn) -> None:
    """An open connection's heartbeat. It keeps the member live, and renews no lease."""
    turn.store.update("links", turn.line.link, {"beat_at": turn.now})


def reattach(turn: Turn) -> None:
    """After a lost connection: undo what others made of it. One that left went at the moment of its last call."""
    member = members.identified(turn, turn.line.identity)
    if member and all(link.id != turn.line.link for link in of(turn, member).open):
        if not turn.line.transient and member.gone_at != member.called_at:
            members.change(turn, member, gone_at=None)
        update_link(turn, member)
    beat(turn)


def hang_up(turn: Turn, member: Member) -> None:
    standing = of(turn, member)
    if all(link.id != turn.line.link for link in standing.open):
        return
    turn.store.delete("links", turn.line.link)
    last = all(link.transient for link in standing.open if link.id != turn.line.link)
    gone_at = turn.now if last and not turn.line.transient and standing.gone_at is None else standing.gone_at
    members.change(turn, member, seen_at=turn.now, gone_at=gone_at)
    turn.concerned.add(member.id)  # an older connection may now be the one to wake
    turn.changed = True
