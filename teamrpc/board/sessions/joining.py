"""Choosing a name, leaving and pausing."""

from typing import TYPE_CHECKING, NotRequired, TypedDict

from teamrpc.board.cards import cards, views
from teamrpc.board.members import admission, members, presence
from teamrpc.board.model import OWNER_ID, Member
from teamrpc.board.tx import Tx, nobody
from teamrpc.protocol import limits
from teamrpc.protocol.refusal import Invalid, Refusal
from teamrpc.protocol.text import card_list, quoted
from teamrpc.protocol.times import span

if TYPE_CHECKING:
    from teamrpc.protocol import results


class JoinParams(TypedDict, total=False):
    name: str
    takeover: bool


def join(tx: Tx, params: JoinParams) -> "results.MemberResult":
    if not tx.connection.identity:
        raise nobody()
    if "name" in params:
        _choose_name(tx, params["name"], params.get("takeover", False))
    admission.arrive(tx, even_unjoined=False)
    return {"member": views.member(tx, tx.me)}


def _choose_name(tx: Tx, name: str, takeover: bool) -> None:
    if tx.is_caller(OWNER_ID):
        raise Refusal("join.owner", "the owner needs no name", "TEAM_ID=NAME team join")
    if name.lower() in members.RESERVED:
        raise Refusal("name.reserved", f"the name {name} is reserved", "team join ANOTHER-NAME")
    if not members.is_name(name):
        raise Invalid("name.invalid", f"{quoted(name)} is not a name: {members.NAME_RULE}", "team join NAME")
    if tx.caller and tx.caller.pane and tx.is_seat(tx.caller):
        if name.lower() == tx.caller.name_key:
            return
        raise Refusal("join.seat", f"{tx.caller.name} is a seat, and the team file names it", "edit the team file")
    if name.lower() in tx.settings.seats:
        raise Refusal("name.seat", f"{name} is a seat, which only `team up` starts", f"team up {name}")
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
    tx.store.run("members.forget_identities", member=former.id)
    tx.store.run("links.forget", member=former.id)
    if tx.caller:
        _merge(tx, tx.caller, former)
    tx.store.insert("identities", {"id": tx.connection.identity, "member": former.id})
    members.change(tx, former, busy=0, paused_until=None, pane=None, idle=None, nudged=None)
    tx.presences.pop(former.id, None)
    tx.caller = former
    tx.log("inherited")


def _merge(tx: Tx, member: Member, heir: Member) -> None:
    for query in ("members.pass_received_mail", "members.pass_sent_mail", "members.pass_holds"):
        tx.store.run(query, member=member.id, heir=heir.id)
    for query in ("members.forget_identities", "links.forget", "mail.forget_chatter"):
        tx.store.run(query, member=member.id)
    # A signature follows its signer, so that it cannot come to count on a card that the signer now holds.
    for card in cards.select(tx, "cards.signed"):
        if card.approval and card.approval["member"] == member.id:
            cards.change(tx, card, approval={**card.approval, "member": heir.id})
    has_lease = bool(cards.leased_by(tx, heir))
    for card in cards.held_by(tx, member):
        cards.change(tx, card, holder=heir.id, leased=int(card.leased and not has_lease))
    members.change(tx, heir, unread=heir.unread + member.unread)
    tx.store.delete("members", member.id)


class NoParams(TypedDict):
    pass


def leave(tx: Tx, params: NoParams) -> "results.MemberResult":
    me = tx.me
    if me.id == OWNER_ID:
        raise Refusal("leave.owner", "the owner does not leave", "TEAM_ID=NAME team leave")
    tx.connection.mode, tx.connection.changes = "off", False
    presence.update_link(tx, me)
    members.change(tx, me, gone_at=tx.now, idle=None, nudged=None, busy=0, paused_until=None)
    tx.log("left")
    if held := [card.id for card in cards.held_by(tx, me)]:
        tx.warn(f"you still hold {card_list(held)}; `team reclaim CARD` hands one back")
    return {"member": views.member(tx, me)}


PauseParams = TypedDict("PauseParams", {"for": str, "member": NotRequired[str]})


def pause(tx: Tx, params: PauseParams) -> "results.MemberResult":
    length = limits.duration("for", params["for"])
    member = members.require(tx, params["member"]) if "member" in params else tx.me
    if member.id == OWNER_ID:
        raise Refusal("pause.owner", "the owner has no lease to keep", "team pause DURATION member NAME")
    if member is not tx.me and not tx.leads:
        raise Refusal("pause.caller", "only the lead or the owner pauses another member", f"team ask to {member.name}")
    members.change(tx, member, paused_until=tx.now + length if length or member is not tx.me else None)
    tx.concerned.add(member.id)
    tx.log("paused", detail=f"{member.name} for {span(length)}")
    return {"member": views.member(tx, member)}
