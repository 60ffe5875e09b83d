"""From an identity to a member. A caller's first action joins it to the team."""

import os

from teamrpc.board.members import links, members, presence
from teamrpc.board.model import Attempt, Member
from teamrpc.board.tx import Tx, nobody
from teamrpc.protocol.identity import ATTEMPT_PREFIX, is_name, is_uuid, session_in
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.remedies import call, run

PANE_PREFIX = "seat:"
SPARE_PREFIX = "team-agent-"


def caller(tx: Tx) -> Member | None:
    """The member that the connection calls as, if it has one yet."""
    identity = tx.connection.identity or ""
    member, session = members.identified(tx, identity), session_in(identity)
    if (given := session.given if session else identity).startswith(ATTEMPT_PREFIX):
        return _of_attempt(tx, given)
    if member or not session:
        return member
    from teamrpc.board.members import host_sessions

    tx.caller_is_unbound = True
    return host_sessions.find(tx, session)


def _of_attempt(tx: Tx, identity: str) -> Member:
    """An agent of `team run` is its seat while its attempt lasts, and afterwards nobody at all."""
    seat = members.identified(tx, identity)
    if not seat or not (row := tx.store.row("attempts.open_of_seat", seat=seat.name)):
        raise Refusal("attempt.over", "`team run` has ended this agent's attempt", "stop; another agent goes on")
    tx.attempt = Attempt(row)
    tx.connection.transient = True  # The seat is there for as long as its runner is, whatever the agent leaves open.
    return seat


def displaced(tx: Tx) -> str | None:
    """Why the caller is not the member that its `TEAM_ID` names, if another agent host session is."""
    session = session_in(tx.connection.identity)
    other = members.identified(tx, session.given) if session else None
    if not other or tx.is_caller(other.id):
        return None
    return f"another session is {other.name}, so this one is somebody else, without its cards, holds or mail"


def _given(tx: Tx, identity: str) -> str:
    """The part of an identity that may name a member or a seat; empty if another session is that member."""
    session = session_in(identity)
    return identity if not session else "" if displaced(tx) else session.given


def chosen_name(tx: Tx) -> str | None:
    """The name in the caller's identity, if somebody chose it as one."""
    given = _given(tx, tx.connection.identity or "")
    return given if is_name(given) and not is_uuid(given) else None


def admit(tx: Tx, even_unjoined: bool) -> None:
    """Make sure that the caller is a member. If its name is refused, `even_unjoined` lets it go on, as absent."""
    identity = tx.connection.identity
    if identity and not (tx.caller and tx.caller.joined):
        if why := displaced(tx):
            tx.warn(why)
        chosen = chosen_name(tx)
        refusal = seat_without_pane(tx, identity) or (name_in_use(tx, chosen) if chosen else None)
        if refusal and not even_unjoined:
            raise refusal
        if refusal:
            tx.warn(f"Not on the team: {refusal.message}", *refusal.remedies)
            tx.caller = tx.caller or enrol(tx, spare_name(tx), joined=False)
        else:
            take_name(tx, chosen or tx.caller_name or spare_name(tx))
    if tx.caller and tx.caller_is_unbound and (session := session_in(identity)):
        from teamrpc.board.members import host_sessions

        host_sessions.bind(tx, session)
    if tx.caller:
        links.record_call(tx, tx.caller)


def reader(tx: Tx) -> Member | None:
    """The caller of a method that reads its own state; None if it has not joined yet, and could."""
    identity = tx.connection.identity
    if not identity:
        raise nobody()
    # An empty answer would pass for "no mail" with a caller that takes itself for somebody else.
    if not tx.caller and (why := displaced(tx)):
        raise Refusal("caller.displaced", why, call("join", name=...))
    if not tx.caller and (refusal := seat_without_pane(tx, identity) or name_in_use(tx, _given(tx, identity))):
        raise refusal
    return tx.caller


def spare_name(tx: Tx) -> str:
    while members.named(tx, name := f"{SPARE_PREFIX}{os.urandom(3).hex()}"):
        pass
    return name


def enrol(tx: Tx, name: str, joined: bool) -> Member:
    member = members.create(tx, name, joined)
    identify_as(tx, member)
    return member


def identify_as(tx: Tx, member: Member) -> None:
    """Let the caller's identity lead to this member. An agent host's session is bound to it when it is admitted."""
    session = session_in(tx.connection.identity)
    given = session.given if session else tx.connection.identity
    if given and not members.identified(tx, given):
        members.add_identity(tx, member, given)


def take_name(tx: Tx, name: str) -> None:
    """Join under a free name, or rename. Cards and mail point at the row, so they follow."""
    former = tx.caller_name if tx.caller and tx.caller.joined else None
    tx.caller = tx.caller or enrol(tx, name, joined=True)
    members.change(tx, tx.caller, name=name, name_key=name.lower(), joined=1)
    if former != name:
        tx.log("renamed" if former else "joined", detail=f"was {former}" if former else "")


def seat_without_pane(tx: Tx, identity: str) -> Refusal | None:
    """A seat calls only under the identity that `team up` last gave it: not under its name, or an earlier one."""
    identity = _given(tx, identity)
    name = identity.split(":")[1] if identity.startswith(PANE_PREFIX) else identity
    seat = members.named(tx, name) if name.lower() in tx.settings.seats else None
    if not seat or (seat.pane and tx.is_caller(seat.id)):
        return None
    repair = f"the owner starts it with `team up {seat.name}`"
    if not seat.pane:
        return Refusal("seat.pane", f"no pane is recorded for seat {seat.name}; {repair}", run(f"team up {seat.name}"))
    where = f"the state records pane …{seat.pane[-6:]} for seat {seat.name}, and this call is not on it"
    return Refusal("seat.pane", f"{where}; {repair}", run(f"team up {seat.name}"))


def name_in_use(tx: Tx, name: str) -> Refusal | None:
    other = members.named(tx, name)
    if not other or tx.is_caller(other.id):
        return None
    state = presence.of(tx, other).state
    message = f"the name {other.name} belongs to another member, who is {state}"
    if tx.is_lead(other):
        message += "; it is the lead's, and another name cannot sign"
    rename = call("join", name=...)
    if state == "gone":
        return Refusal(
            "name.taken", message, {**call("join", name=other.name), "text": "to inherit its cards and mail"}, rename
        )
    if presence.has_stopped(tx, other):
        return Refusal("name.taken", message, call("join", name=other.name, takeover=True), rename)
    return Refusal("name.taken", message, rename)
