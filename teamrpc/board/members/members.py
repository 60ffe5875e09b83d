"""Finding and recording members."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from teamrpc.board.model import OWNER_ID, Member
from teamrpc.board.tx import Tx
from teamrpc.protocol.refusal import Refusal, nearest
from teamrpc.protocol.remedies import call
from teamrpc.protocol.text import quoted
from teamrpc.store.base import Argument, Row

if TYPE_CHECKING:
    from teamrpc.board import stored


def load(tx: Tx, row: Row) -> Member:
    return tx.members.setdefault(row["id"], Member(row))


def _find(tx: Tx, query: str, **arguments: Argument) -> Member | None:
    row = tx.store.row(query, **arguments)
    return load(tx, row) if row else None


def get(tx: Tx, id: int) -> Member:
    if tx.connection.store_is_shared and id not in tx.members and len(tx.members) > 1:
        everyone(tx)  # One round trip, and not one for each name in a long list.
    return tx.members.get(id) or load(tx, tx.store.rows("members.by_id", id=id)[0])


def name_of(tx: Tx, id: int | None) -> str | None:
    return None if id is None else get(tx, id).name


def key_of(name: str) -> str:
    return name.strip().removeprefix("@").lower()


def named(tx: Tx, name: str) -> Member | None:
    key = key_of(name)
    loaded = next((member for member in tx.members.values() if member.name_key == key), None)
    return loaded or _find(tx, "members.by_name", name_key=key)


def identified(tx: Tx, identity: str | None) -> Member | None:
    return _find(tx, "members.by_identity", identity=identity) if identity else None


def everyone(tx: Tx) -> list[Member]:
    """All but the owner."""
    return [member for row in tx.store.rows("members.all") if (member := load(tx, row)).id != OWNER_ID]


def prefetch_idle(tx: Tx) -> None:
    tx.store.prefetch("members.idle", quiet_start=tx.now - tx.settings.quiet)


def idle(tx: Tx) -> list[Member]:
    return [load(tx, row) for row in tx.store.rows("members.idle", quiet_start=tx.now - tx.settings.quiet)]


def require(tx: Tx, name: str) -> Member:
    """The member or declared seat with this name. `lead` finds the lead, whatever it is called."""
    member = named(tx, name) or (named(tx, tx.settings.lead) if name.lower() == "lead" else None)
    if member and (member.joined or tx.is_seat(member)):
        return member
    raise Refusal("member.unknown", nobody_answers(tx, name), call("round"))


def lead_only(tx: Tx, id: str, what: str) -> Refusal:
    """For a caller that lacks the lead's powers, and so may not do `what`."""
    return Refusal(id, f"only the lead ({tx.settings.lead}) or the owner may {what}", call("ask", to=tx.settings.lead))


def nobody_answers(tx: Tx, name: str) -> str:
    names = [each.name for each in everyone(tx) if each.joined or tx.is_seat(each)] + ["owner"]
    near = nearest(name, names, 3)
    hint = f"did you mean {' or '.join(near)}?" if near else f"the team is {', '.join(names[-12:])}"
    return f"nobody answers to {quoted(name)}; {hint}"


def create(tx: Tx, name: str, joined: bool) -> Member:
    called_at = tx.now if joined else 0.0
    row = dict.fromkeys(Member.__annotations__) | {
        "id": tx.advance("member"),
        "name": name,
        "name_key": name.lower(),
        "joined": int(joined),
        "called_at": called_at,
        "seen_at": called_at,
        "busy": 0,
        "unread": 0,
    }
    tx.store.insert("members", row)
    tx.changed = True
    return load(tx, row)


def change(tx: Tx, member: Member, **columns: Unpack[stored.MemberChanges]) -> None:
    if changes := {name: value for name, value in columns.items() if getattr(member, name) != value}:
        tx.store.update("members", member.id, changes)
        if "paused_until" in changes and (member.paused_until or 0) > tx.now:
            tx.store.run("pauses.cut_short", member=member.name, now=tx.now)
        vars(member).update(changes)
        tx.presences.pop(member.id, None)


def mark_gone(tx: Tx, member: Member) -> None:
    change(tx, member, gone_at=tx.now, idle=None, nudged=None, busy=0)


def add_identity(tx: Tx, member: Member, identity: str | None) -> None:
    tx.store.insert("identities", {"id": identity, "member": member.id})


def cut_off(tx: Tx, member: Member) -> None:
    """No process that has called as this member so far can do so any more."""
    tx.store.run("members.forget_identities", member=member.id)
    tx.store.run("links.forget", member=member.id)


def delete(tx: Tx, member: Member) -> None:
    """Its cards, mail and holds must have been passed on first."""
    cut_off(tx, member)
    tx.store.run("mail.forget_chatter", member=member.id)
    tx.store.delete("run_seats", member.id)
    tx.store.delete("members", member.id)
