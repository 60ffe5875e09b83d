"""The method table as tools for a model: one that looks and one that acts, each with an action and flat fields."""

from typing import Any

from teamrpc.protocol import methods, openrpc
from teamrpc.protocol.methods import METHODS
from teamrpc.protocol.params import Field, fields

# A tool call cannot receive notifications.
ACTIONS = [name for name, method in methods.ACTIONS.items() if method.subscription != "sets"]
LOOKS = [name for name in ACTIONS if METHODS[name].access == "reads"]
ACTS = [name for name in ACTIONS if name not in LOOKS]
SHELL_FIELDS = {
    name for action in ACTIONS for name, field in fields(METHODS[action].params).items() if field.from_a_run
}

_PREFACE = "Pass `action` and that action's fields (? is optional). `team ACTION FIELD VALUE` in any text means this."


def offered_fields(action: str) -> dict[str, Field]:
    return {name: kind for name, kind in fields(METHODS[action].params).items() if name not in SHELL_FIELDS}


def _signature(action: str) -> str:
    method = METHODS[action]
    names = [name + "?" * (not field.required) for name, field in offered_fields(action).items()]
    return f"{action}({' '.join(names)}): {method.summary}"


def definition(purpose: str, actions: list[str]) -> dict[str, Any]:
    properties: dict[str, Any] = {"action": {"type": "string", "enum": actions}}
    for action in actions:
        for name, field in offered_fields(action).items():
            properties.setdefault(name, {**openrpc.schema(field.kind, {}), "description": field.meaning})
    return {
        "description": "\n".join([f"{purpose} {_PREFACE}", *map(_signature, actions)]),
        "inputSchema": {"type": "object", "properties": properties, "required": ["action"]},
    }


def for_mcp() -> list[dict[str, Any]]:
    """No action is destructive: a dropped card reopens, and the log keeps every change."""
    return [
        {
            "name": "look",
            **definition("Read your team's board.", LOOKS),
            "annotations": {"readOnlyHint": True, "openWorldHint": False},
        },
        {
            "name": "act",
            **definition("Work with your team: cards, mail and path holds.", ACTS),
            "annotations": {"destructiveHint": False, "openWorldHint": False},
        },
    ]
