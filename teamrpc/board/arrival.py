"""From an identity to a member: the join that every action makes by itself."""

import os

from teamrpc.board import members, presence
from teamrpc.board.rows import Member
from teamrpc.board.turn import Turn
from teamrpc.identity import is_uuid
from teamrpc.refusal import Refusal

PANE_PREFIX = "seat:"
SPARE_PREFIX = "team-agent-"


def arrive(turn: Turn, even_unjoined: bool) -> None:
    """Make sure that the caller is a member. If its name is refused, `even_unjoined` lets it go on, as absent."""
    identity = turn.line.identity
    if identity and not (turn.caller and turn.caller.joined):
        chosen = identity if members.is_name(identity) and not is_uuid(identity) else None
        refusal = off_its_pane(turn, identity) or (name_in_use(turn, chosen) if chosen else None)
        if refusal and not even_unjoined:
            raise refusal
        if refusal:
            turn.warn(f"Not on the team: {refusal.message}; {refusal.repair}")
            turn.caller = turn.caller or enrol(turn, spare_name(turn), joined=False)
        else:
            take_name(turn, chosen or turn.caller_name or spare_name(turn))
    if turn.caller:
        presence.record_call(turn, turn.caller)


def spare_name(turn: Turn) -> str:
    while members.named(turn, name := f"{SPARE_PREFIX}{os.urandom(3).hex()}"):
        pass
    return name


def enrol(turn: Turn, name: str, joined: bool) -> Member:
    member = members.create(turn, name, joined)
    turn.store.insert("identities", {"id": turn.line.identity, "member": member.id})
    return member


def take_name(turn: Turn, name: str) -> None:
    """Join under a free name, or rename. Cards and mail point at the row, so they follow."""
    former = turn.caller_name if turn.caller and turn.caller.joined else None
    turn.caller = turn.caller or enrol(turn, name, joined=True)
    members.change(turn, turn.caller, name=name, name_key=name.lower(), joined=1)
    if former != name:
        turn.log("renamed" if former else "joined", detail=f"was {former}" if former else "")


def off_its_pane(turn: Turn, identity: str) -> Refusal | None:
    """The refusal for a seat's name, or a pane that it no longer has, used as an identity."""
    name = identity.split(":")[1] if identity.startswith(PANE_PREFIX) else identity
    seat = members.named(turn, name) if name.lower() in turn.settings.seats else None
    if not seat or (seat.pane and turn.is_caller(seat.id)):
        return None
    repair = f"the owner starts it with `team up {seat.name}`"
    if not seat.pane:
        return Refusal("seat.pane", f"no pane is recorded for seat {seat.name}; {repair}", f"team up {seat.name}")
    where = f"the state records pane …{seat.pane[-6:]} for seat {seat.name}, and this call is not on it"
    return Refusal("seat.pane", f"{where}; {repair}", f"team up {seat.name}")


def name_in_use(turn: Turn, name: str) -> Refusal | None:
    other = members.named(turn, name)
    if not other or turn.is_caller(other.id):
        return None
    state = presence.of(turn, other).state
    message = f"the name {other.name} belongs to another member, who is {state}"
    if turn.is_lead(other):
        message += "; it is the lead's, and another name cannot sign"
    if state == "gone":
        repair = f"team join {other.name} (to inherit its cards and mail), or team join ANOTHER-NAME"
    elif presence.has_stopped(turn, other):
        repair = f"team join {other.name} --takeover, or team join ANOTHER-NAME"
    else:
        repair = "team join ANOTHER-NAME"
    return Refusal("name.taken", message, repair)
