"""The JSON that a host writes to a hook's stdin, read into terms that all hosts share."""

import json
import os
from collections.abc import Mapping
from typing import Literal, TypedDict

from teamrpc.protocol.vocabulary import HostEvent

Kind = Literal[HostEvent, "before"]
"""An event that the `turn` method takes, or "before": a tool is about to run."""

NEW_CONTEXT = ("start", "clear", "compact")
"""The kinds of event after which the model knows nothing of what it was told."""


class Planning(TypedDict, total=False):
    """Whether the host is in plan mode, as a method's param. It is left out if the event does not say."""

    planning: bool


class Trouble(TypedDict, total=False):
    """What an event says about a failure or a tool call, as params of the `turn` method."""

    failure: Literal["limit", "fault"]
    detail: str
    retry_after: int
    tmux_pane: int


class HookEvent:
    """A field that is missing, or has the wrong type, is read as empty."""

    def __init__(self, given: Mapping[str, object], kinds: Mapping[str, Kind]) -> None:
        self.given = given
        """For the fields that only one host has."""
        self.name = _text(given, "hook_event_name")
        self.kind = _kind(given, kinds.get(self.name))
        """None for an event that is to be ignored."""
        self.session = _text(given, "session_id")
        self.folder = _text(given, "cwd") or "."
        mode = _text(given, "permission_mode")
        self.planning: Planning = {"planning": mode == "plan"} if mode else {}
        self.in_subagent = bool(given.get("agent_id"))
        self.in_server = False
        """Whether the session's MCP server is answering it, and not a process that the hook has started."""
        self.was_prolonged = bool(given.get("stop_hook_active"))
        """Whether a hook has already kept this turn from ending."""
        self.tool = _text(given, "tool_name")
        arguments = given.get("tool_input")
        self.arguments: Mapping[str, object] = arguments if isinstance(arguments, dict) else {}
        self.command = _text(self.arguments, "command")

    def text(self, key: str) -> str:
        return _text(self.given, key)

    def resolve(self, path: str) -> str:
        """The whole path. Hosts drop each `folder/..` from the text, before they follow any link."""
        return os.path.abspath(os.path.join(self.folder, path))

    def path_arguments(self) -> list[str]:
        return [path for key in ("file_path", "notebook_path", "path") if (path := _text(self.arguments, key))]


def as_object(text: str) -> dict[str, object] | None:
    """None if the text is not a JSON object."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _kind(given: Mapping[str, object], kind: Kind | None) -> Kind | None:
    if kind == "start" and given.get("source") == "clear":
        return "clear"
    if kind == "start" and given.get("source") == "compact":
        return "compact"
    if kind == "end" and given.get("reason") == "clear":
        return None  # The session that follows goes on as the same member.
    return kind


def _text(given: Mapping[str, object], key: str) -> str:
    return value if isinstance(value := given.get(key), str) else ""
