"""A member that lives in an agent host: what each moment of its session means for its presence and its mail."""

from typing import TYPE_CHECKING, Literal, NotRequired, TypedDict

from teamrpc.board import arrival, cards, mail, members, presence, wakes
from teamrpc.board.rows import OWNER_ID, Mail, Member
from teamrpc.board.turn import Turn, nobody
from teamrpc.refusal import Refusal

if TYPE_CHECKING:
    from teamrpc import shapes

Event = Literal["start", "clear", "compact", "prompt", "tool", "stop", "halt", "end"]


class GuardParams(TypedDict, total=False):
    paths: list[str]
    planning: bool


def guard(turn: Turn, params: GuardParams) -> "shapes.Guard":
    """All that most tool calls need, so that they write nothing."""
    held: list[shapes.Hold] = []
    if params.get("paths"):
        from teamrpc.board import paths

        held = [each for each in paths.holds(turn, {"paths": params["paths"]})["paths"] if each["blocks"]]
    me = turn.caller
    if not me:
        return {"held": held, "mode_differs": True, "news": True}
    # Plan mode is recorded for a time only, and is renewed once half of that has passed.
    left = (me.planning_until or 0) - turn.now
    differs = "planning" in params and (left < turn.settings.quiet / 2 if params["planning"] else left > 0)
    news = differs or not presence.is_busy(turn, me) or bool(_to_show(turn, me))
    return {"held": held, "mode_differs": differs, "news": news}


class TurnParams(TypedDict):
    event: Event
    process: NotRequired[str]
    planning: NotRequired[bool]
    show: NotRequired[bool]


def report(turn: Turn, params: TurnParams) -> "shapes.Report":
    event = params["event"]
    if event == "end":
        _end(turn, params.get("process"))
        return {"prompt": "", "listening": "off"}
    me = _admit(turn, params.get("process"), carry=event in ("clear", "compact"))
    if event in ("start", "clear", "compact"):
        # The model knows nothing of what it was shown before, so none of that may be taken as read.
        turn.store.run("mail.unshow", member=me.id)
        turn.store.run("mail.owe_again", member=me.id)
    if event == "stop":
        for each in mail.select(turn, "mail.shown_unread", member=me.id):
            if wakes.is_quoted_whole(each.text):
                mail.mark_read(turn, each)
    due = _to_show(turn, me) if params.get("show") else []
    if event == "stop" and not any(each.wake_at is not None for each in due):
        due = []  # Mail that wakes nobody does not prolong a turn either.
    prompt = wakes.show_in_turn(turn, due) if due else ""
    if "planning" in params or event == "start":
        members.change(turn, me, planning_until=turn.now + turn.settings.quiet if params.get("planning") else None)
    busy = int(event in ("prompt", "tool") or bool(prompt))
    if event != "compact" and busy != me.busy:
        members.change(turn, me, busy=busy)
        turn.changed = True
    turn.concerned.add(me.id)
    return {"prompt": prompt, "listening": presence.of(turn, me).listening}


def _to_show(turn: Turn, me: Member) -> list[Mail]:
    return mail.select(turn, "mail.to_show", member=me.id, now=turn.now, limit=20) if me.unread else []


def _admit(turn: Turn, process: str | None, carry: bool) -> Member:
    """Join; or, for a session that has taken another's place in the same process, go on as that one's member."""
    if not turn.line.identity:
        raise nobody()
    if turn.is_caller(OWNER_ID) or process == "owner":
        raise Refusal("host.owner", "an agent is never the owner", "unset TEAM_ID")
    former = members.identified(turn, process)
    if former and carry and not turn.caller:
        turn.store.insert("identities", {"id": turn.line.identity, "member": former.id})
        turn.caller = former
    arrival.arrive(turn, even_unjoined=False)
    if process and former is not turn.me:
        turn.store.delete("identities", process)
        turn.store.insert("identities", {"id": process, "member": turn.me.id})
    return turn.me


def _end(turn: Turn, process: str | None) -> None:
    me = turn.caller
    if not me or me.id == OWNER_ID:
        return
    if process and members.identified(turn, process) is me:
        turn.store.delete("identities", process)
    members.change(turn, me, busy=0, planning_until=None)
    standing = presence.of(turn, me)
    # A seat goes with its pane: this may be only a helper process that inherited the seat's identity.
    if standing.gone_at is None and not (me.pane and standing.connected):
        members.change(turn, me, gone_at=turn.now, idle=None, nudged=None)
    if me.name.startswith(arrival.SPARE_PREFIX) and not standing.connected and not _has_left_a_trace(turn, me):
        # Every session joins at its start. One that then had nothing to do with the team is not kept in the round.
        turn.store.run("members.forget_identities", member=me.id)
        turn.store.run("links.forget", member=me.id)
        turn.store.delete("members", me.id)
    turn.concerned.add(me.id)
    turn.changed = True


def _has_left_a_trace(turn: Turn, me: Member) -> bool:
    traces = ("mail.any_of_member", "holds.of_member")
    signed = any(card.approval and card.approval["member"] == me.id for card in cards.select(turn, "cards.signed"))
    return signed or bool(cards.held_by(turn, me)) or any(turn.store.row(query, member=me.id) for query in traces)


class VigilParams(TypedDict, total=False):
    process: str
    event: Event
    wait: bool


def vigil(turn: Turn, params: VigilParams) -> "shapes.Vigil":
    """It takes the place of the member's earlier vigil. Only at a session's start does it count as a call."""
    if params.get("event") in ("start", "clear"):
        _admit(turn, params.get("process"), carry=params["event"] == "clear")
    if turn.caller:
        wakes.listen(turn, {"mode": "wake"})
    return {"senders": []}


def await_wake(turn: Turn, params: VigilParams, nothing: "shapes.Vigil") -> "shapes.Vigil | None":
    """Nothing is marked as shown: the turn that the wake starts shows it. So a wake that fails loses no mail."""
    me = turn.me
    standing = presence.of(turn, me)
    if standing.state == "gone" or any(link.wake_rank > turn.line.wake_rank for link in standing.open):
        return nothing
    wakes.post_what_time_has_brought(turn, me)
    wake = None if presence.is_busy(turn, me) else wakes.owed(turn, me)
    if not wake:
        return None
    wakes.mark_woken(turn, me, {**wake, "mail": []}, turn.count("mail"))
    return {"senders": list(dict.fromkeys(each["from"] or "the board" for each in wake["mail"]))}
