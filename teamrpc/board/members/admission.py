"""From an identity to a member: the join that every action makes by itself."""

import os

from teamrpc.board.members import members, presence
from teamrpc.board.model import Member
from teamrpc.board.tx import Tx
from teamrpc.protocol.identity import is_uuid
from teamrpc.protocol.refusal import Refusal

PANE_PREFIX = "seat:"
SPARE_PREFIX = "team-agent-"


def arrive(tx: Tx, even_unjoined: bool) -> None:
    """Make sure that the caller is a member. If its name is refused, `even_unjoined` lets it go on, as absent."""
    identity = tx.connection.identity
    if identity and not (tx.caller and tx.caller.joined):
        chosen = identity if members.is_name(identity) and not is_uuid(identity) else None
        refusal = off_its_pane(tx, identity) or (name_in_use(tx, chosen) if chosen else None)
        if refusal and not even_unjoined:
            raise refusal
        if refusal:
            tx.warn(f"Not on the team: {refusal.message}; {refusal.repair}")
            tx.caller = tx.caller or enrol(tx, spare_name(tx), joined=False)
        else:
            take_name(tx, chosen or tx.caller_name or spare_name(tx))
    if tx.caller:
        presence.record_call(tx, tx.caller)


def spare_name(tx: Tx) -> str:
    while members.named(tx, name := f"{SPARE_PREFIX}{os.urandom(3).hex()}"):
        pass
    return name


def enrol(tx: Tx, name: str, joined: bool) -> Member:
    member = members.create(tx, name, joined)
    tx.store.insert("identities", {"id": tx.connection.identity, "member": member.id})
    return member


def take_name(tx: Tx, name: str) -> None:
    """Join under a free name, or rename. Cards and mail point at the row, so they follow."""
    former = tx.caller_name if tx.caller and tx.caller.joined else None
    tx.caller = tx.caller or enrol(tx, name, joined=True)
    members.change(tx, tx.caller, name=name, name_key=name.lower(), joined=1)
    if former != name:
        tx.log("renamed" if former else "joined", detail=f"was {former}" if former else "")


def off_its_pane(tx: Tx, identity: str) -> Refusal | None:
    """The refusal for a seat's name, or a pane that it no longer has, used as an identity."""
    name = identity.split(":")[1] if identity.startswith(PANE_PREFIX) else identity
    seat = members.named(tx, name) if name.lower() in tx.settings.seats else None
    if not seat or (seat.pane and tx.is_caller(seat.id)):
        return None
    repair = f"the owner starts it with `team up {seat.name}`"
    if not seat.pane:
        return Refusal("seat.pane", f"no pane is recorded for seat {seat.name}; {repair}", f"team up {seat.name}")
    where = f"the state records pane …{seat.pane[-6:]} for seat {seat.name}, and this call is not on it"
    return Refusal("seat.pane", f"{where}; {repair}", f"team up {seat.name}")


def name_in_use(tx: Tx, name: str) -> Refusal | None:
    other = members.named(tx, name)
    if not other or tx.is_caller(other.id):
        return None
    state = presence.of(tx, other).state
    message = f"the name {other.name} belongs to another member, who is {state}"
    if tx.is_lead(other):
        message += "; it is the lead's, and another name cannot sign"
    if state == "gone":
        repair = f"team join {other.name} (to inherit its cards and mail), or team join ANOTHER-NAME"
    elif presence.has_stopped(tx, other):
        repair = f"team join {other.name} --takeover, or team join ANOTHER-NAME"
    else:
        repair = "team join ANOTHER-NAME"
    return Refusal("name.taken", message, repair)
