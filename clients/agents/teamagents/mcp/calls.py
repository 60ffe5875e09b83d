"""The two tools as MCP lists them, and reading a call of one into an action and its params."""

from collections.abc import Mapping
from typing import NamedTuple, cast

from teamagents import tools
from teamrpc.protocol import remedies
from teamrpc.protocol.methods import METHODS
from teamrpc.protocol.openrpc import Schema
from teamrpc.protocol.refusal import Invalid, did_you_mean
from teamrpc.protocol.text import gist
from teamrpc.protocol.validate import check_call

_DEFAULT_WAIT = "50s"  # Codex gives up on a call after 60


class Tool(tools.Definition):
    annotations: dict[str, bool]


# Claude Code cuts a description at 2,048 characters, and Codex strips a schema of over 5,000 bytes of its descriptions.
TOOLS: dict[str, Tool] = {
    "look": {
        **tools.definition(tools.LOOK_PURPOSE, tools.LOOKS),
        "annotations": {"readOnlyHint": True, "openWorldHint": False},
    },
    "act": {
        **tools.definition(tools.ACT_PURPOSE, tools.ACTS, brief=True),
        # MCP calls a tool destructive unless it only adds. `edit` overwrites, and `reclaim` takes away.
        "annotations": {"destructiveHint": True, "openWorldHint": False},
    },
}
_PROPERTIES = {name: cast("dict[str, Schema]", tool["inputSchema"]["properties"]) for name, tool in TOOLS.items()}
_PROPERTIES["act"]["cwd"] = {"type": "string", "description": "the worktree that you work in, if you have moved"}


class Call(NamedTuple):
    action: str
    params: dict[str, object]
    cwd: str | None
    """The folder that the model says it works in."""
    host_cwd: str | None
    """The session's working folder, which a host's hook adds to the call."""


def read(tool: str, arguments: Mapping[str, object]) -> Call:
    action = _action(tool, str(arguments.get("action") or ""))
    params = _meant(tool, action, arguments)
    cwd, host_cwd = (_folder(name, params.pop(name, None)) for name in ("cwd", "host_cwd"))
    for field in tools.SHELL_FIELDS:
        if field in params:
            in_shell = remedies.call_in_shell(action, card=gist(str(params.get("card", "CARD")), 90))
            raise Invalid("mcp.invocation", f"{field} comes only from a run of verify", in_shell)
    params = check_call(action, params)
    if METHODS[action].waits(params):
        params.setdefault("timeout", _DEFAULT_WAIT)
    return Call(action, params, cwd, host_cwd)


def _action(tool: str, action: str) -> str:
    # `act` takes the reading actions too, since a model that mixes the two up means no harm.
    if action not in tools.ACTIONS:
        known = tools.LOOKS if tool == "look" else tools.ACTS
        fault = f"there is no action {gist(action, 40)}{did_you_mean(action, known)}" if action else "action is needed"
        raise Invalid("mcp.invocation", fault, f"{tool} takes {', '.join(known)}")
    if tool == "look" and action not in tools.LOOKS:
        raise Invalid("mcp.invocation", f"look only reads, and {action} writes", f"call act with action {action}")
    return action


def _meant(tool: str, action: str, arguments: Mapping[str, object]) -> dict[str, object]:
    """The arguments, less those that a strict client sends only because it has to send every field.

    Most such clients send null. One that cannot sends an empty value, or a list's first choice, which must not clear
    a card's fields. A real value in a field of another action is left in, to be refused.
    """
    offered, own = _PROPERTIES[tool], tools.offered_fields(action)
    fills_all = all(arguments.get(name) is not None for name in offered)

    def is_filler(name: str, value: object) -> bool:
        if value is None or name not in offered or (name in own and own[name].required):
            return value is None
        if not fills_all:
            return name not in own and not value
        return not value or [value] == cast("list[str]", offered[name].get("enum", []))[:1]

    return {name: value for name, value in arguments.items() if name != "action" and not is_filler(name, value)}


def _folder(name: str, value: object) -> str | None:
    if value is not None and (not isinstance(value, str) or "\0" in value):
        raise Invalid("mcp.invocation", f"{name} must be a folder's path", "give the absolute path of your worktree")
    return value
