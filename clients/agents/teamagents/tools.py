"""The method table as tools for a model: one that looks and one that acts, each with an action and flat fields."""

import json
from types import UnionType
from typing import TypedDict, get_args, get_origin

from teamrpc.protocol import methods, openrpc
from teamrpc.protocol.methods import METHODS
from teamrpc.protocol.params import Field, fields
from teamrpc.protocol.remedies import READ_MAIL, Remedy, Value, call, command_of

# A tool call cannot receive notifications.
ACTIONS = [name for name, method in methods.ACTIONS.items() if method.subscription != "sets"]
LOOKS = [name for name in ACTIONS if METHODS[name].access == "reads"]
ACTS = [name for name in ACTIONS if name not in LOOKS]
SHELL_FIELDS = {
    name for action in ACTIONS for name, field in fields(METHODS[action].params).items() if field.from_a_run
}

LOOK_PURPOSE = "Read your team's board."
ACT_PURPOSE = "Work with your team: cards, mail and path holds."
_PREFACE = "Pass `action` and its fields (? is optional). `team ACTION …` in any text means this."
_COMMON = ("key", "rev")  # So many actions take these that they are in a signature only where they are required.

# A tool has one description for each field, so a field whose meaning depends on the action needs one that fits all.
_SHARED_MEANINGS = {
    "card": "a card's id",
    "note": "a note for the card",
    "parent": "a parent card's id",
    "reason": "why",
    "text": "the note, message, answer or search text",
    "to": "a member, owner, or (send) all",
    "wait": "wait for a card or an answer",
}
# The definitions take up the model's context in every request, so the longest meanings are cut down.
_SHORTER_MEANINGS = {
    "blocked_by": "cards that must land first",
    "cursor": "where the last page ended",
    "description": "the details",
    "for": "such as 90s or 1.5h; 0 ends a pause",
    "id": "an id you choose",
    "ids": "mail ids",
    "key": "any text, with any action that writes; a repeat does nothing",
    "kind": "of block",
    "limit": "the most rows",
    "on": "a card to wait for",
    "parent": "a parent card's id",
    "repos": "repositories a seat needs to pull it",
    "rev": "the card's, as you saw it; any action on a card takes it",
    "sent": "the mail that you sent",
    "status": "done, if finished",
    "takeover": "also inherit from a silent member",
    "text": "text to find in cards",
    "timeout": "how long to wait, such as 30s",
    "title": "one line",
}
# For the actions whose name and fields do not say enough.
_HINTS = {
    "next": "take the best card, or renew your lease",
    "add": "with your card as parent, splits it",
    "start": "plan to execute",
    "block": "on a card, or kind+note to the lead",
    "pause": "keep your lease through a long job",
    "hold": "keep peers off them",
    "offer": "to all; first claim wins",
    "reclaim": "back to backlog",
    "contract": "then needs approve and review",
    "reject": "back to its holder",
    "landed": "its work is merged",
    "edit": "empty text clears",
    "ack": "mark mail read",
    "wait": "for mail",
    "join": "pick your name",
}


class Definition(TypedDict):
    description: str
    inputSchema: openrpc.Schema


def definition(purpose: str, actions: list[str], brief: bool = False) -> Definition:
    """With `brief`, the actions' summaries give way to hints, for a host that limits a tool's description."""
    uses: dict[str, list[Field]] = {}
    for action in actions:
        for name, field in offered_fields(action).items():
            uses.setdefault(name, []).append(field)
    properties = {name: _property(name, each) for name, each in uses.items()}
    return {
        "description": "\n".join([f"{purpose} {_PREFACE}", *(_signature(action, brief) for action in actions)]),
        "inputSchema": {
            "type": "object",
            "properties": {"action": {"type": "string", "enum": actions}, **properties},
            "required": ["action"],
        },
    }


def offered_fields(action: str) -> dict[str, Field]:
    return {name: field for name, field in fields(METHODS[action].params).items() if name not in SHELL_FIELDS}


def _signature(action: str, brief: bool) -> str:
    listed = {name: field for name, field in offered_fields(action).items() if field.required or name not in _COMMON}
    names = [name if field.required else f"{name}?" for name, field in listed.items()]
    summary = _HINTS.get(action) if brief else METHODS[action].summary
    return f"{action}({' '.join(names)})" + (f": {summary}" if summary else "")


def _property(name: str, uses: list[Field]) -> openrpc.Schema:
    agree = len({field.meaning for field in uses}) == 1
    meaning = _SHORTER_MEANINGS.get(name, uses[0].meaning) if agree else _SHARED_MEANINGS[name]
    return {**_schema(uses[0].kind), "description": meaning}


def _schema(kind: object) -> openrpc.Schema:
    """Gemini's API allows a field only one type, so one that takes a text or a number is offered as a text."""
    if get_origin(kind) is list:
        return {"type": "array", "items": _schema(get_args(kind)[0])}
    return openrpc.schema(str if isinstance(kind, UnionType) and str in get_args(kind) else kind, {})


def _as_offered(value: Value, field: Field) -> Value:
    """A host may check a call against the schema, and would refuse a number where that has a text."""
    return str(value) if type(value) is int and _schema(field.kind).get("type") == "string" else value


def line_of(remedy: Remedy) -> str | None:
    """A remedy as a tool call, or as a shell command if no tool can do it. pi/remedies.ts does the same for pi."""
    if "by" in remedy:
        return command_of(remedy)  # Somebody else is to run it, and that may be a person.
    if remedy == READ_MAIL:  # Only the shell reads and acks in one step.
        return f"{_tool_call(call('inbox'))}, then {_tool_call(call('ack', ids=...))}"
    if remedy.get("method") in ACTIONS and not remedy.get("shell_only"):
        return _tool_call(remedy)
    command = command_of(remedy)
    return command and f"in your shell: {command}"


def _tool_call(remedy: Remedy) -> str:
    action = remedy["method"]
    known = fields(METHODS[action].params)
    given = {name: _as_offered(value, known[name]) for name, value in remedy.get("params", {}).items()}
    arguments = {"action": action, **given, **dict.fromkeys(remedy.get("fill", ()), "…")}
    return f"{'look' if action in LOOKS else 'act'} {json.dumps(arguments, ensure_ascii=False, separators=(',', ':'))}"
