"""Choosing a name, leaving and pausing."""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamrpc.board.cards import cards
from teamrpc.board.members import admission, links, members, pauses, presence
from teamrpc.board.model import OWNER_ID, Member
from teamrpc.board.tx import Tx, nobody
from teamrpc.protocol import limits
from teamrpc.protocol.identity import NAME_RULE, RESERVED, is_name
from teamrpc.protocol.refusal import Invalid, Refusal
from teamrpc.protocol.remedies import call, run
from teamrpc.protocol.text import card_list, quoted
from teamrpc.protocol.times import span

if TYPE_CHECKING:
    from teamrpc.protocol import results
    from teamrpc.protocol.params import KeyParams
    from teamrpc.protocol.params.sessions import JoinParams, PauseParams


def join(tx: Tx, params: JoinParams) -> results.MemberResult:
    if not tx.connection.identity:
        raise nobody()
    if "name" in params:
        _choose_name(tx, params["name"], params.get("takeover", False))
    admission.admit(tx, even_unjoined=False)
    return {"member": presence.view(tx, tx.me)}


def _choose_name(tx: Tx, name: str, takeover: bool) -> None:
    if tx.is_caller(OWNER_ID):
        raise Refusal("join.owner", "the owner needs no name", run("TEAM_ID=NAME team join"))
    if name.lower() in RESERVED:
        raise Refusal("name.reserved", f"the name {name} is reserved", call("join", name=...))
    if not is_name(name):
        raise Invalid("name.invalid", f"{quoted(name)} is not a name: {NAME_RULE}", call("join", name=...))
    if tx.caller and tx.caller.pane and (tx.is_seat(tx.caller) or tx.attempt):
        if name.lower() == tx.caller.name_key:
            return
        raise Refusal("join.seat", f"{tx.caller.name} is a seat, and the team file names it", "edit the team file")
    if name.lower() in tx.settings.seats:
        raise Refusal("name.seat", f"{name} is a seat, which only `team up` starts", run(f"team up {name}"))
    if refusal := admission.name_in_use(tx, name):
        other = members.named(tx, name)
        assert other
        state = presence.of(tx, other).state
        if state not in ("gone", "absent") and not (takeover and presence.has_stopped(tx, other)):
            raise refusal
        _inherit(tx, other)
    admission.take_name(tx, name)


def _inherit(tx: Tx, former: Member) -> None:
    """The caller takes over a member's row, and brings along whatever it had under another name."""
    members.cut_off(tx, former)
    if tx.caller:
        _merge(tx, tx.caller, former)
    admission.identify_as(tx, former)
    members.change(tx, former, busy=0, paused_until=None, pane=None, idle=None, nudged=None)
    tx.presences.pop(former.id, None)
    tx.caller = former
    tx.log("inherited")


def _merge(tx: Tx, member: Member, heir: Member) -> None:
    passed = ("members.pass_identities", "members.pass_received_mail", "members.pass_sent_mail", "members.pass_holds")
    for query in passed:
        tx.store.run(query, member=member.id, heir=heir.id)
    # A signature follows its signer, so that it cannot come to count on a card that the signer now holds.
    for card in cards.approved_by(tx, member):
        cards.change(tx, card, approval=card.approval and {**card.approval, "member": heir.id})
    has_lease = bool(cards.leased_by(tx, heir))
    for card in cards.held_by(tx, member):
        if card.work and card.work.get("by") == member.id:
            cards.change(tx, card, work={**card.work, "by": heir.id})
        cards.change(tx, card, holder=heir.id, leased=int(card.leased and not has_lease))
    members.change(tx, heir, unread=heir.unread + member.unread)
    members.delete(tx, member)


def leave(tx: Tx, params: KeyParams) -> results.MemberResult:
    me = tx.me
    if me.id == OWNER_ID:
        raise Refusal("leave.owner", "the owner does not leave", run("TEAM_ID=NAME team leave"))
    tx.connection.listening, tx.connection.wants_changes = "off", False
    links.update(tx, me)
    members.mark_gone(tx, me)
    members.change(tx, me, paused_until=None)
    tx.log("left")
    if held := [card.id for card in cards.held_by(tx, me)]:
        tx.warn(f"you still hold {card_list(held)}; to hand one back", call("reclaim", card=...))
    return {"member": presence.view(tx, me)}


def pause(tx: Tx, params: PauseParams) -> results.MemberResult:
    length = limits.duration("for", params["for"])
    member = members.require(tx, params["member"]) if "member" in params else tx.me
    if member.id == OWNER_ID:
        raise Refusal("pause.owner", "the owner has no lease to keep", call("pause", **{"for": ...}, member=...))
    if tx.attempt:
        raise Refusal("pause.caller", "`team run` keeps your lease, and pauses its seats itself", "go on")
    if member is not tx.me and not tx.leads:
        raise Refusal("pause.caller", "only the lead or the owner pauses another member", call("ask", to=member.name))
    if length or member is not tx.me:
        pauses.pause(tx, member, tx.now + length, f"{tx.me.name} paused it")
    else:
        members.change(tx, member, paused_until=None)
    tx.to_ring.add(member.id)
    tx.log("paused", detail=f"{member.name} for {span(length)}")
    return {"member": presence.view(tx, member)}
