"""Gemini CLI. Nothing outside can wake it, so with `--wake` the model is asked to start a background wait itself."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from teamagents import sessions
from teamagents.hosts.event import HookEvent, Kind
from teamagents.hosts.host import HOOK_SECONDS, Answer, Handler, Host, needs_waiter, settings_folder
from teamclient import Client
from teamrpc.protocol import identity

if TYPE_CHECKING:
    from teamagents.hosts.settings import Setting
    from teamrpc.protocol import results

_EVENTS: dict[str, Kind] = {
    "SessionStart": "start",
    "SessionEnd": "end",
    "BeforeAgent": "prompt",
    "BeforeTool": "before",
    "AfterTool": "tool",
    "AfterAgent": "stop",
}
_SHELL_TOOL = "run_shell_command"
_WAIT_COMMAND = "team hook gemini --wait"
_POLICY = f"""\
[[rule]]
toolName = "{_SHELL_TOOL}"
commandPrefix = "{_WAIT_COMMAND}"
decision = "allow"
priority = 100
"""


class Gemini(Host):
    name = "gemini"
    events = _EVENTS
    edit_tools = ("write_file", "replace")
    other_guarded_tools = (_SHELL_TOOL,)
    always_prolongs = True  # Once it is idle, it may never be woken.
    forgets_briefing = True  # It drops what a hook says at /clear, and sends no event when it has compacted.
    sandbox = "optional"
    wake_is_optional = True

    def deny_tool(self, event: HookEvent, reason: str) -> Answer:
        return {"decision": "deny", "reason": reason}

    def allow_tool(self, event: HookEvent, client: Client) -> Answer | None:
        """Put `TEAM_ID` before a shell command that runs `team`, since Gemini's shell has no session variable."""
        if event.tool != _SHELL_TOOL or sessions.explicit_identity():
            return None
        if not re.search(r"(^|[\s;&|(`/])team($|[\s;&|)`])(?!hook gemini)", event.command):
            return None
        import shlex

        command = f"export TEAM_ID={shlex.quote(client.identity or '')}; {event.command}"
        # Gemini takes this in place of the model's arguments, though its manual says that the two are merged.
        arguments = {**event.arguments, "command": command}
        return {"hookSpecificOutput": {"hookEventName": event.name, "tool_input": arguments}}

    def arrange_wake(self, event: HookEvent, report: "results.Report", opted_in: bool) -> str:
        was_just_asked = event.was_prolonged and not report["prompt"]
        if not opted_in or not needs_waiter(event, report) or was_just_asked:
            return ""
        import shlex

        command = _WAIT_COMMAND + ("" if sessions.explicit_identity() else f" --session {shlex.quote(event.session)}")
        return f"So that team mail can wake you, run `{command}` with is_background set, then end your turn in silence."

    def wait(self, folder: str, session: str | None) -> int:
        """This runs as a background command of the agent's shell. When it ends, Gemini shows the model its output."""
        from teamagents.hosts import waking

        with Client(folder, session and identity.of_session(session), transient=True) as client:
            senders = waking.wait_for_mail(client, self.pid(), {})
        print(waking.message(senders) if senders else "No team mail; there is nothing to do.")
        return 0

    def hooks_file(self) -> str:
        return f"{_folder()}/settings.json"

    def handlers(self, kind: Kind, command: str) -> list[Handler]:
        return [{"type": "command", "command": command, "timeout": HOOK_SECONDS * 1000, "name": "team"}]

    def settings(self, program: str, wake: bool) -> "Iterator[Setting]":
        from teamagents.hosts.settings import McpServer, Value, WholeFile, WritableFolders

        path = self.hooks_file()
        yield McpServer(path, "mcpServers.team", {"trust": True})
        yield WritableFolders(path, "tools.sandboxAllowedPaths")
        if wake:
            yield WholeFile("wake", f"{_folder()}/policies/team.toml", "#", _POLICY)
            yield Value("wake", path, "experimental.modelSteering", True)
            yield Value("wake", path, "tools.shell.backgroundCompletionBehavior", "inject")


def _folder() -> str:
    return f"{settings_folder('GEMINI_CLI_HOME', '~')}/.gemini"


HOST = Gemini()
