"""Claude Code. A background hook waits for mail, and wakes the session by exiting with code 2."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from typing import TYPE_CHECKING

from teamagents.hosts.event import HookEvent, Kind, Trouble, as_object
from teamagents.hosts.host import (
    ACT_TOOL,
    COMMON_EVENTS,
    HOOK_FIELDS,
    Answer,
    Handler,
    Host,
    settings_folder,
    with_options,
)
from teamclient import Client
from teamrpc.protocol.refusal import Refusal

if TYPE_CHECKING:
    from teamagents.hosts.settings import Access, Setting

_EXIT_TO_WAKE = 2
_ONLY_TEAM = {"if": "Bash(*team*)"}
_LONGEST_WAIT_SECONDS = 2_000_000  # just under the longest timer that JavaScript has
_EVENTS: dict[str, Kind] = {**COMMON_EVENTS, "PostToolUseFailure": "tool", "StopFailure": "halt"}
_PASSING_ERRORS = ("rate_limit", "overloaded", "server_error", "max_output_tokens", "unknown")
_SWITCHES = (
    r"-c|--(continue|(allow-)?dangerously-.*|no-.*|verbose|bare|brief|chrome|ide|fork-session|strict-mcp-config)"
)
_LISTS = r"--(add-dir|(dis)?allowed-?[Tt]ools|tools|betas|file|mcp-config)"


class Claude(Host):
    name = "claude"
    events = _EVENTS
    edit_tools = ("Edit", "Write", "MultiEdit", "NotebookEdit")
    shell_filter = _ONLY_TEAM
    hook_call_fields = (*HOOK_FIELDS, "agent_id")
    relays = True
    sandbox = "optional"

    def read_hook_call(self, arguments: Mapping[str, object], meta: Mapping[str, object]) -> HookEvent | None:
        """Claude Code passes every field as text. Only a model's call has an id."""
        if not self.project_folder() or "claudecode/toolUseId" in meta:
            return None
        return HookEvent({**arguments, "tool_input": as_object(str(arguments.get("tool_input")))}, self.events)

    def project_folder(self) -> str | None:
        return os.environ.get("CLAUDE_PROJECT_DIR")

    def pid(self) -> int:
        return int(os.environ.get("CLAUDE_PID", 0)) or os.getppid()

    def own_pid(self, event: HookEvent) -> int:
        """An MCP server is given no `CLAUDE_PID`, so one that it has is that of a session further out."""
        return self.pid() if _is_claude_code(event) and not event.in_server else os.getppid()

    def allow_tool(self, event: HookEvent, client: Client) -> Answer | None:
        """Tell the MCP server where the session is now. It stays in the folder that it was started in."""
        if event.tool != ACT_TOOL:
            return None
        arguments = {**event.arguments, "host_cwd": os.path.abspath(event.folder)}
        return {"hookSpecificOutput": {"hookEventName": event.name, "updatedInput": arguments}}

    def failure(self, event: HookEvent) -> Trouble:
        if not (error := event.text("error")):
            return {}
        from teamagents.hosts import failures

        message = event.text("last_assistant_message") or error
        if error not in _PASSING_ERRORS:
            return failures.lasting(message)
        return failures.passing(message, _seconds_to_reset(event) if error == "rate_limit" else 0)

    def awaits_own_work(self, event: HookEvent) -> bool:
        return bool(event.given.get("background_tasks") or event.given.get("session_crons"))

    def vigil_params(self, event: HookEvent) -> dict[str, object]:
        return {"event": event.kind, "wait": True, **self.process(event)}

    def wait(self, folder: str, session: str | None, data: bytes) -> int:
        """The MCP server waits, if there is one. If it goes away, this command is run again with `--session`."""
        from teamagents import relay
        from teamagents.hosts import waking

        resumed = HookEvent({"hook_event_name": "Stop", "session_id": session, "cwd": folder}, self.events)
        event = resumed if session else self.read_event(data)
        if not event.kind or event.in_subagent or not self._can_idle(event) or not (caller := self.caller(event)):
            return 0
        if not session:
            relay.wait(data, waking.command(self.name, event.session))
        with Client(caller.folder, caller.identity, transient=True) as client:
            senders = waking.wait_for_mail(client, self.pid(), self.vigil_params(event), self._closes_tools_first())
        if not senders:
            return 0
        print(waking.message(senders), file=sys.stderr)
        return _EXIT_TO_WAKE

    def _can_idle(self, event: HookEvent) -> bool:
        """False for `claude -p` and other hosts, which run the waiting hook in the foreground, and so would hang."""
        from teamrpc.workspace import processes

        if not _is_claude_code(event):
            return False
        if os.environ.get("CLAUDE_CODE_ENTRYPOINT", "cli") == "cli":
            return True
        # Editors and the Agent SDK drive it by a stream. A `claude -p` under them inherits their entry point.
        words = processes.arguments(self.pid())
        return "--input-format=stream-json" in words or ("--input-format", "stream-json") in pairwise(words)

    def _closes_tools_first(self) -> bool:
        """When the Agent SDK closes its input, it stops its MCP servers, and then waits 30 s for a waiting hook."""
        from teamrpc.workspace import processes

        is_sdk = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")
        return is_sdk and "--strict-mcp-config" not in processes.arguments(self.pid())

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

    def launch(self, command: str, words: list[str]) -> str:
        """The prompt goes first, where no option that takes a list can swallow it."""
        from teamagents.hosts import first_prompt

        has_prompt = first_prompt.is_in(words, "-p|--print", _SWITCHES, _LISTS)
        return command if has_prompt else with_options(command, words[0], [first_prompt.TEXT])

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


def _seconds_to_reset(event: HookEvent) -> float:
    """0 if the time is not known. It is only in the transcript, which may be written a moment after the event."""
    from teamagents.hosts.records import field, last_records

    for _ in range(10 if event.text("transcript_path") else 0):
        said = (
            each for each in last_records(event.text("transcript_path")) if each.get("type") in ("user", "assistant")
        )
        if field(last := next(said, None), "isApiErrorMessage"):
            reset = field(last, "quotaLimits", "resetsAt")
            return reset - time.time() if isinstance(reset, int) else 0
        time.sleep(0.1)
    return 0


def _is_claude_code(event: HookEvent) -> bool:
    """Other hosts run Claude's hooks too. They lack its variables, or have inherited another session's."""
    is_marked = "CLAUDE_PID" in os.environ or "CLAUDE_CODE_ENTRYPOINT" in os.environ
    return is_marked and os.environ.get("CLAUDE_CODE_SESSION_ID", event.session) == event.session


HOST = Claude()
