"""Choosing a name, leaving and pausing."""

from typing import TYPE_CHECKING, NotRequired, TypedDict

from teamrpc.board import arrival, cards, limits, members, presence, views
from teamrpc.board.rows import OWNER_ID, Member
from teamrpc.board.turn import Turn, nobody
from teamrpc.refusal import Invalid, Refusal
from teamrpc.text import card_list, quoted
from teamrpc.times import span

if TYPE_CHECKING:
    from teamrpc import shapes


class JoinParams(TypedDict, total=False):
    name: str
    takeover: bool


def join(turn: Turn, params: JoinParams) -> "shapes.MemberResult":
    if not turn.line.identity:
        raise nobody()
    if "name" in params:
        _choose_name(turn, params["name"], params.get("takeover", False))
    arrival.arrive(turn, even_unjoined=False)
    return {"member": views.member(turn, turn.me)}


def _choose_name(turn: Turn, name: str, takeover: bool) -> None:
    if turn.is_caller(OWNER_ID):
        raise Refusal("join.owner", "the owner needs no name", "TEAM_ID=NAME team join")
    if name.lower() in members.RESERVED:
        raise Refusal("name.reserved", f"the name {name} is reserved", "team join ANOTHER-NAME")
    if not members.is_name(name):
        raise Invalid("name.invalid", f"{quoted(name)} is not a name: {members.NAME_RULE}", "team join NAME")
    if turn.caller and turn.caller.pane and turn.is_seat(turn.caller):
        if name.lower() == turn.caller.name_key:
            return
        raise Refusal("join.seat", f"{turn.caller.name} is a seat, and the team file names it", "edit the team file")
    if name.lower() in turn.settings.seats:
        raise Refusal("name.seat", f"{name} is a seat, which only `team up` starts", f"team up {name}")
    if refusal := arrival.name_in_use(turn, name):
        other = members.named(turn, name)
        assert other
        state = presence.of(turn, other).state
        if state not in ("gone", "absent") and not (takeover and presence.has_stopped(turn, other)):
            raise refusal
        _inherit(turn, other)
    arrival.take_name(turn, name)


def _inherit(turn: Turn, former: Member) -> None:
    """The caller takes over a member's row, and brings along whatever it had under another name."""
    turn.store.run("members.forget_identities", member=former.id)
    turn.store.run("links.forget", member=former.id)
    if turn.caller:
        _merge(turn, turn.caller, former)
    turn.store.insert("identities", {"id": turn.line.identity, "member": former.id})
    members.change(turn, former, busy=0, paused_until=None, pane=None, idle=None, nudged=None)
    turn.standings.pop(former.id, None)
    turn.caller = former
    turn.log("inherited")


def _merge(turn: Turn, member: Member, heir: Member) -> None:
    for query in ("members.pass_received_mail", "members.pass_sent_mail", "members.pass_holds"):
        turn.store.run(query, member=member.id, heir=heir.id)
    for query in ("members.forget_identities", "links.forget", "mail.forget_chatter"):
        turn.store.run(query, member=member.id)
    # A signature follows its signer, so that it cannot come to count on a card that the signer now holds.
    for card in cards.select(turn, "cards.signed"):
        if card.approval and card.approval["member"] == member.id:
            cards.change(turn, card, approval={**card.approval, "member": heir.id})
    has_lease = bool(cards.leased_by(turn, heir))
    for card in cards.held_by(turn, member):
        cards.change(turn, card, holder=heir.id, leased=int(card.leased and not has_lease))
    members.change(turn, heir, unread=heir.unread + member.unread)
    turn.store.delete("members", member.id)


class NoParams(TypedDict):
    pass


def leave(turn: Turn, params: NoParams) -> "shapes.MemberResult":
    me = turn.me
    if me.id == OWNER_ID:
        raise Refusal("leave.owner", "the owner does not leave", "TEAM_ID=NAME team leave")
    turn.line.mode, turn.line.changes = "off", False
    presence.update_link(turn, me)
    members.change(turn, me, gone_at=turn.now, idle=None, nudged=None, busy=0, paused_until=None)
    turn.log("left")
    if held := [card.id for card in cards.held_by(turn, me)]:
        turn.warn(f"you still hold {card_list(held)}; `team reclaim CARD` hands one back")
    return {"member": views.member(turn, me)}


PauseParams = TypedDict("PauseParams", {"for": str, "member": NotRequired[str]})


def pause(turn: Turn, params: PauseParams) -> "shapes.MemberResult":
    length = limits.duration("for", params["for"])
    member = members.require(turn, params["member"]) if "member" in params else turn.me
    if member.id == OWNER_ID:
        raise Refusal("pause.owner", "the owner has no lease to keep", "team pause DURATION member NAME")
    if member is not turn.me and not turn.leads:
        raise Refusal("pause.caller", "only the lead or the owner pauses another member", f"team ask to {member.name}")
    members.change(turn, member, paused_until=turn.now + length if length or member is not turn.me else None)
    turn.concerned.add(member.id)
    turn.log("paused", detail=f"{member.name} for {span(length)}")
    return {"member": views.member(turn, member)}
