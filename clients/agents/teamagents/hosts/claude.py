"""Claude Code. A background hook waits for mail, and wakes the session by exiting with code 2."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from teamagents.hosts.event import HookEvent, Kind
from teamagents.hosts.host import COMMON_EVENTS, Answer, Handler, Host, command_line, settings_folder
from teamrpc.protocol.refusal import Refusal

if TYPE_CHECKING:
    from teamagents.hosts.settings import Access, Setting
    from teamclient import Client

_ACT_TOOL = "mcp__team__act"
_EXIT_TO_WAKE = 2
_LONGEST_WAIT_SECONDS = 2_000_000  # just under the longest timer that JavaScript has
_EVENTS: dict[str, Kind] = {**COMMON_EVENTS, "PostToolUseFailure": "tool", "StopFailure": "halt"}


class Claude(Host):
    name = "claude"
    events = _EVENTS
    edit_tools = ("Edit", "Write", "MultiEdit", "NotebookEdit")
    other_guarded_tools = ("Bash", _ACT_TOOL)
    sandbox = "optional"

    def project_folder(self) -> str | None:
        return os.environ.get("CLAUDE_PROJECT_DIR")

    def pid(self) -> int:
        return int(os.environ.get("CLAUDE_PID", 0)) or os.getppid()

    def allow_tool(self, event: HookEvent, client: "Client") -> Answer | None:
        """Tell the MCP server where the session is now. It stays in the folder that it was started in."""
        if event.tool != _ACT_TOOL:
            return None
        arguments = {**event.arguments, "host_cwd": os.path.abspath(event.folder)}
        return {"hookSpecificOutput": {"hookEventName": event.name, "updatedInput": arguments}}

    def wait(self, folder: str, session: str | None) -> int:
        from teamagents.hosts import waking

        event = self.read_event()
        if event.in_subagent or not self._can_idle() or not (client := self.connect(event)):
            return 0
        with client:
            senders = waking.wait_for_mail(client, self.pid(), {"event": event.kind, **self.process()})
        if not senders:
            return 0
        print(waking.message(senders), file=sys.stderr)
        return _EXIT_TO_WAKE

    def _can_idle(self) -> bool:
        """False for a run such as `claude -p`, which runs the waiting hook in the foreground, and so would hang."""
        entry = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "cli")
        if entry == "cli" or entry.startswith("sdk"):
            return entry == "cli"
        # A `claude -p` under an editor inherits the editor's entry point, so only the command line tells them apart.
        return b"--input-format stream-json" in command_line(self.pid()).replace(b"=", b" ")

    def hooks_file(self) -> str:
        return f"{settings_folder('CLAUDE_CONFIG_DIR', '~/.claude')}/settings.json"

    def handlers(self, kind: Kind, command: str) -> list[Handler]:
        waiter: Handler = {
            "type": "command",
            "command": f"{command} --wait",
            "timeout": _LONGEST_WAIT_SECONDS,
            "asyncRewake": True,
            "rewakeSummary": "Team mail",
        }
        # A hook that starts at an interrupt cannot wake the session, so one is already waiting from the prompt on.
        return super().handlers(kind, command) + ([waiter] if kind in ("start", "prompt", "stop") else [])

    def settings(self, program: str, wake: bool) -> "Iterator[Setting]":
        from teamagents.hosts.settings import ListItem, McpServer, WritableFolders

        state = f"{settings_folder('CLAUDE_CONFIG_DIR', '~')}/.claude.json"
        yield McpServer(state, "mcpServers.team", {"type": "stdio"})
        yield ListItem("MCP server", self.hooks_file(), "permissions.allow", "mcp__team")
        yield WritableFolders(self.hooks_file(), "sandbox.filesystem.allowWrite")

    def sandbox_options(self, folder: str, words: list[str], access: "Callable[[], Access]") -> list[str]:
        """Claude Code opens git's folders by itself, but only to a session that starts at the worktree's root."""
        if os.path.exists(f"{folder}/.git"):
            return []
        try:
            needed = access()
        except Refusal:
            return []  # Its sandbox is off by default, so this is no reason to keep the seat from starting.
        filesystem = {"allowWrite": needed.writable, "denyWrite": needed.read_only}
        return ["--settings", json.dumps({"sandbox": {"filesystem": filesystem}})]


HOST = Claude()
