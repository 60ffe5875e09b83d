"""The method table as tools for a model: one that looks and one that acts, each with an action and flat fields."""

from typing import Any

from teamrpc.protocol import openrpc
from teamrpc.protocol.meanings import MEANINGS
from teamrpc.protocol.methods import METHODS, READS
from teamrpc.protocol.validate import fields

# They vouch for a run of verify, which only the shell makes.
SHELL_FIELDS = ("verified", "exit", "commit", "output")

ACTIONS = [name for name, method in METHODS.items() if not method.plumbing and name != "listen"]
LOOKS = [name for name in ACTIONS if METHODS[name].access == READS]
ACTS = [name for name in ACTIONS if name not in LOOKS]

_PREFACE = "Pass `action` and that action's fields (? is optional). `team ACTION FIELD VALUE` in any text means this."


def offered_fields(action: str) -> dict[str, Any]:
    return {name: kind for name, kind in fields(METHODS[action].params).items() if name not in SHELL_FIELDS}


def _signature(action: str) -> str:
    method = METHODS[action]
    names = [name + "?" * (name not in method.params.__required_keys__) for name in offered_fields(action)]
    return f"{action}({' '.join(names)}): {method.summary}"


def definition(purpose: str, actions: list[str]) -> dict[str, Any]:
    properties: dict[str, Any] = {"action": {"type": "string", "enum": actions}}
    for action in actions:
        for name, kind in offered_fields(action).items():
            properties.setdefault(name, {**openrpc.schema(kind, {}), "description": MEANINGS[name]})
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
