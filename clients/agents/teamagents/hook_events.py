"""What a host writes to a hook, read into our own terms. Setup installs a hook for each event named here."""

import json
import os
import re
from typing import Any

from teamrpc.protocol.refusal import Refusal

_COMMON = {"SessionStart": "start", "SessionEnd": "end"}
_CLAUDE_SHAPED = {
    **_COMMON,
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before",
    "PostToolUse": "tool",
    "Stop": "stop",
    "Interrupt": "halt",
}
EVENTS = {
    "claude": {**_CLAUDE_SHAPED, "PostToolUseFailure": "tool", "StopFailure": "halt"},
    "codex": _CLAUDE_SHAPED,
    "gemini": {**_COMMON, "BeforeAgent": "prompt", "BeforeTool": "before", "AfterTool": "tool", "AfterAgent": "stop"},
    "pi": {**_COMMON, "PreToolUse": "before"},  # Our extension sends these, and tells the server of the rest.
}
EDIT_TOOLS = {
    "claude": ("Edit", "Write", "MultiEdit", "NotebookEdit"),
    "codex": ("Edit", "Write", "apply_patch"),
    "gemini": ("write_file", "replace"),
    "pi": ("write", "edit"),
}
SHELL_TOOLS = {"claude": "Bash", "codex": "Bash", "gemini": "run_shell_command"}


class HookEvent:
    def __init__(self, host: str, data: bytes) -> None:
        try:
            given = json.loads(data.decode(errors="replace"))
        except (ValueError, RecursionError):
            given = None
        if not isinstance(given, dict):
            raise Refusal("hook.input", "its input is not a JSON object", f"team setup {host}")
        self.host = host
        self.name = _text(given, "hook_event_name")
        self.session = _text(given, "session_id")
        self.folder = _text(given, "cwd") or "."
        self.kind = EVENTS[host].get(self.name)
        if self.kind == "start" and given.get("source") in ("clear", "compact"):
            self.kind = given["source"]
        if self.kind == "end" and given.get("reason") == "clear":
            self.kind = None  # The session that follows goes on as the same member.
        mode = _text(given, "permission_mode")
        self.planning = {"planning": mode == "plan"} if mode else {}
        self.in_subagent = bool(given.get("agent_id"))
        self.was_prolonged = bool(given.get("stop_hook_active"))
        self.tool = _text(given, "tool_name")
        self.input = given["tool_input"] if isinstance(given.get("tool_input"), dict) else {}
        self.command = _text(self.input, "command")

    def edited_paths(self) -> list[str]:
        """Codex edits by patches, which it also takes from its shell."""
        if self.host == "codex" and (self.tool in EDIT_TOOLS["codex"] or "apply_patch" in self.command):
            named = re.findall(r"(?m)^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", self.command)
            return [path.strip() for path in named]
        if self.tool not in EDIT_TOOLS[self.host]:
            return []
        named = [_text(self.input, key) for key in ("file_path", "notebook_path", "path")]
        # pi takes a path with the @ that its editor puts before one.
        paths = [path.removeprefix("@" * (self.host == "pi")) for path in named if path]
        return [os.path.expanduser(path) if path.partition("/")[0].isprintable() else path for path in paths]


def _text(given: dict[str, Any], key: str) -> str:
    return value if isinstance(value := given.get(key), str) else ""
