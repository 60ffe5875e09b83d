"""Finding and recording members."""

import re
from typing import Any

from teamrpc.board.rows import OWNER_ID, Member
from teamrpc.board.turn import Turn
from teamrpc.refusal import Refusal, nearest
from teamrpc.text import quoted

NAME_RULE = "a name is 1 to 40 letters, digits, dots, dashes or underscores, and starts with a letter or digit"
RESERVED = ("owner", "all")


def is_name(text: str) -> bool:
    return bool(re.fullmatch("[A-Za-z0-9][A-Za-z0-9._-]{0,39}", text)) and text.lower() not in RESERVED


def load(turn: Turn, row: dict[str, Any]) -> Member:
    return turn.members.setdefault(row["id"], Member(row))


def _find(turn: Turn, query: str, **arguments: Any) -> Member | None:
    row = turn.store.row(query, **arguments)
    return load(turn, row) if row else None


def get(turn: Turn, id: int) -> Member:
    if turn.line.store_is_shared and id not in turn.members and len(turn.members) > 1:
        everyone(turn)  # One round trip, and not one for each name in a long list.
    return turn.members.get(id) or load(turn, turn.store.rows("members.by_id", id=id)[0])


def name_of(turn: Turn, id: int | None) -> str | None:
    return None if id is None else get(turn, id).name


def key_of(name: str) -> str:
    return name.strip().removeprefix("@").lower()


def named(turn: Turn, name: str) -> Member | None:
    key = key_of(name)
    loaded = next((member for member in turn.members.values() if member.name_key == key), None)
    return loaded or _find(turn, "members.by_name", name_key=key)


def identified(turn: Turn, identity: str | None) -> Member | None:
    return _find(turn, "members.by_identity", identity=identity) if identity else None


def everyone(turn: Turn) -> list[Member]:
    """All but the owner."""
    return [member for row in turn.store.rows("members.all") if (member := load(turn, row)).id != OWNER_ID]


def require(turn: Turn, name: str) -> Member:
    """Whoever answers to `name`, or the seat that will. `lead` also finds a lead of another name."""
    member = named(turn, name) or (named(turn, turn.settings.lead) if name.lower() == "lead" else None)
    if member and (member.joined or turn.is_seat(member)):
        return member
    names = [each.name for each in everyone(turn) if each.joined or turn.is_seat(each)] + ["owner"]
    near = nearest(name, names, 3)
    hint = f"did you mean {' or '.join(near)}?" if near else f"the team is {', '.join(names[-12:])}"
    raise Refusal("member.unknown", f"nobody answers to {quoted(name)}; {hint}", "team round")


def create(turn: Turn, name: str, joined: bool) -> Member:
    called_at = turn.now if joined else 0.0
    row = dict.fromkeys(("pane", "gone_at", "paused_until", "planning_until", "idle", "nudged", "released")) | {
        "id": turn.advance("member"),
        "name": name,
        "name_key": name.lower(),
        "joined": int(joined),
        "called_at": called_at,
        "seen_at": called_at,
        "busy": 0,
        "unread": 0,
    }
    turn.store.insert("members", row)
    turn.changed = True
    return load(turn, row)


def change(turn: Turn, member: Member, **columns: Any) -> None:
    if changes := {name: value for name, value in columns.items() if getattr(member, name) != value}:
        turn.store.update("members", member.id, changes)
        vars(member).update(changes)
        turn.standings.pop(member.id, None)
