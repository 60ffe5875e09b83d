"""Gemini CLI. Nothing outside can wake it, so with `--wake` the model is asked to start a background wait itself."""

import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from teamagents import sessions
from teamagents.hosts.event import HookEvent, Kind
from teamagents.hosts.host import (
    HOOK_SECONDS,
    Answer,
    Handler,
    Host,
    needs_waiter,
    settings_folder,
    with_options,
)
from teamclient import Client
from teamrpc.protocol import identity
from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace.checkout import Checkout

if TYPE_CHECKING:
    from teamagents.hosts.settings import Setting
    from teamrpc.protocol import results

_EVENTS: dict[str, Kind] = {
    "SessionStart": "start",
    "SessionEnd": "end",
    "BeforeAgent": "prompt",
    "BeforeModel": "before",
    "BeforeTool": "before",
    "Notification": "permission",
    "AfterTool": "tool",
    "AfterAgent": "stop",
}
_SHELL_TOOL = "run_shell_command"
_SWITCHES = r"-[dsy]|--(debug|sandbox|yolo|skip-trust|screen-reader|raw-output|accept-raw-output-risk|no-.*)"
_LISTS = r"-e|--(extensions|(admin-)?policy|allowed-.*|include-directories)"
_WAIT_COMMAND = "team hook gemini --wait"
# Gemini keeps these from an MCP server, most of them for looking like secrets. One that is unset gets the value here.
_SERVER_VARIABLES = {
    **dict.fromkeys(("TEAM_ID", "TEAM_STORE", "TEAM_SERVER", "TEAM_MODE", "TEAM_MACHINE", "SSH_AUTH_SOCK"), ""),
    **dict.fromkeys(("PGPASSWORD", "PGREQUIREAUTH", "PGSSLCERT", "PGSSLKEY", "PGSSLROOTCERT"), ""),
    "PGSSLCERTMODE": "allow",
}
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
    shell_tool = _SHELL_TOOL
    always_prolongs = True  # Once it is idle, it may never be woken.
    forgets_briefing = True  # It drops what a hook says at /clear, and sends no event when it has compacted.
    sandbox = "optional"
    wake_is_optional = True

    def readings(self, event: HookEvent, path: str) -> list[str]:
        """Gemini drops NULs and a leading `@`, and decodes `%20`. `replace` also takes the end of a file's path."""
        path = path.replace("\0", "")
        typed = [path]
        if path.startswith("@") and not os.path.exists(event.resolve(path)):
            typed.append(path[1:].lstrip("/\\"))
        found = [event.resolve(each) for each in typed]
        searches = event.tool == "replace" and event.arguments.get("old_string") != "" and not os.path.isabs(path)
        if searches and not any(map(os.path.exists, found)) and Checkout.find(event.folder):
            from teamagents.hosts import paths

            found += paths.ending_with(os.path.abspath(event.folder), typed[-1].replace("\\", "/"))
        for each in found:  # The list grows, since a path may be decoded more than once.
            if "%" in each:
                from urllib.parse import unquote

                found += {os.path.normpath(unquote(each))} - set(found)
        return found

    def tool_call(self, event: HookEvent) -> str:
        """Its notification of a prompt, which is the only one that it has, describes the call in terms of its own."""
        if not isinstance(details := event.given.get("details"), dict):
            return super().tool_call(event)
        if path := details.get("filePath"):
            return f"edit {path}"
        return str(details.get("command") or details.get("toolName") or event.text("message"))

    def deny_tool(self, reason: str) -> Answer:
        return {"decision": "deny", "reason": reason}

    def allow_tool(self, event: HookEvent, client: Client) -> Answer | None:
        """Put `TEAM_ID` before a shell command that runs `team`, since Gemini's shell has no session variable."""
        if event.name == "BeforeModel":
            return self._stop_unguarded_model(client)
        if event.tool != _SHELL_TOOL:
            return None
        if not re.search(r"(^|[\s;&|(`/])team($|[\s;&|)`])(?!hook gemini)", event.command):
            return None
        if identity.session_ids(os.environ) or client.typed.guard()["displaced"]:
            who = client.identity or ""  # What its shell inherits is another session's.
        elif sessions.given():
            return None
        else:
            who = identity.of_session(event.session)
        import shlex

        command = f"export TEAM_ID={shlex.quote(who)}; {event.command}"
        # Gemini takes this in place of the model's arguments, though its manual says that the two are merged.
        arguments = {**event.arguments, "command": command}
        return {"hookSpecificOutput": {"hookEventName": event.name, "tool_input": arguments}}

    def _stop_unguarded_model(self, client: Client) -> Answer | None:
        """Under `--acp` Gemini runs no hook before a tool, so a hold can be kept only by not calling the model."""
        held = client.typed.guard(paths=["."])["held"]
        if not held:
            return None
        from teamrpc.workspace import processes

        if not any(re.fullmatch("--(experimental-)?acp(=true)?", word) for word in processes.arguments(self.pid())):
            return None
        holders = ", ".join(sorted({each["holder"] for each in held}))
        reason = (
            f"team: under --acp Gemini cannot be kept off held paths, and some are held by {holders} (`team holds`). "
            "Run gemini in a terminal, or try again once they are let go."
        )
        # The editor is not shown a hook's reason, so it is also given as the model's answer.
        said = {"candidates": [{"content": {"role": "model", "parts": [reason]}, "finishReason": "STOP"}]}
        output = {"hookEventName": "BeforeModel", "llm_response": said}
        return {"decision": "deny", "reason": reason, "hookSpecificOutput": output}

    def arrange_wake(self, event: HookEvent, report: "results.Report", opted_in: bool) -> str:
        was_just_asked = event.was_prolonged and not report["prompt"]
        if not opted_in or not needs_waiter(event, report) or was_just_asked:
            return ""
        import shlex

        command = f"{_WAIT_COMMAND} --session {shlex.quote(event.session)}"
        return f"So that team mail can wake you, run `{command}` with is_background set, then end your turn in silence."

    def wait(self, folder: str, session: str | None, data: bytes) -> int:
        """This runs as a background command of the agent's shell. When it ends, Gemini shows the model its output."""
        from teamagents.hosts import waking

        with Client(folder, session and sessions.of_hook(self.name, session).identity, transient=True) as client:
            senders = waking.wait_for_mail(client, self.pid())
        print(waking.message(senders) if senders else "No team mail; there is nothing to do.")
        return 0

    def hooks_file(self) -> str:
        return f"{_folder()}/settings.json"

    def handlers(self, kind: Kind, command: str) -> list[Handler]:
        return [{"type": "command", "command": command, "timeout": HOOK_SECONDS * 1000, "name": "team"}]

    def settings(self, program: str, wake: bool) -> "Iterator[Setting]":
        from teamagents.hosts.settings import McpServer, Value, WholeFile, WritableFolders

        path = self.hooks_file()
        variables = {name: f"${{{name}:-{unset}}}" for name, unset in _SERVER_VARIABLES.items()}
        yield McpServer(path, "mcpServers.team", {"trust": True, "env": variables})
        yield WritableFolders(path, "tools.sandboxAllowedPaths")
        if wake:
            yield WholeFile("wake", f"{_folder()}/policies/team.toml", "#", _POLICY)
            yield Value("wake", path, "experimental.modelSteering", True)
            yield Value("wake", path, "tools.shell.backgroundCompletionBehavior", "inject")

    def launch(self, command: str, words: list[str]) -> str:
        from teamagents.hosts import first_prompt

        has_prompt = first_prompt.is_in(words, "-[ip]|--prompt(-interactive)?|--(experimental-)?acp", _SWITCHES, _LISTS)
        return command if has_prompt else with_options(command, words[0], ["-i", first_prompt.TEXT])

    def sandbox_obstacle(self, folder: str, store: str) -> Refusal | None:
        from teamagents.hosts import commented_json

        for path in (f"{folder}/.gemini/settings.json", self.hooks_file()):
            security = commented_json.read(path).get("security")
            if isinstance(security, dict) and "toolSandboxing" in security:
                message = "gemini's sandbox cannot write the store: `security.toolSandboxing` opens no folder"
                repair = f"turn it off in {path}, or use `tools.sandbox` in its place"
                return Refusal("setup.sandbox", message, repair) if security["toolSandboxing"] else None
        return None


def _folder() -> str:
    return f"{settings_folder('GEMINI_CLI_HOME', '~')}/.gemini"


HOST = Gemini()
