"""Codex. A hook leaves a process behind that waits for mail, and wakes the session with `codex queue`."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

from teamagents import sessions
from teamagents.hosts.event import NEW_CONTEXT, HookEvent, Kind
from teamagents.hosts.host import (
    HOOK_FIELDS,
    HOOK_SECONDS,
    Handler,
    Host,
    needs_waiter,
    settings_folder,
    with_options,
)
from teamclient import Client
from teamrpc.protocol.refusal import Refusal

if TYPE_CHECKING:
    from teamagents.hosts.settings import Access, Setting
    from teamrpc.protocol import results

_CLOSING_SECONDS = 3  # the most that Codex allows a hook at an interrupt or an exit
_CHANGE_FOLDER = r"""\bcd\s+(?:'([^']*)'|"([^"]*)"|([^\s;&]+))"""
_PID_VARIABLE = "TEAM_CODEX_PID"  # tells the waiter, which is not Codex's child, whose end to look for
_TRANSCRIPT_VARIABLE = "TEAM_CODEX_TRANSCRIPT"
_SWITCHES = r"--(no-.*|dangerously-.*|oss|search|strict-config|approve-for-me|worktree|cloud|yolo)"

# Codex gives an MCP server only the variables that are listed. Ours may run ssh, or connect through libpq.
_SERVER_VARIABLES = """
    TEAM_ID TEAM_STORE TEAM_SERVER TEAM_MODE TEAM_MACHINE SSH_AUTH_SOCK KRB5CCNAME KRB5_CONFIG SSL_CERT_FILE
    SSL_CERT_DIR PGHOST PGHOSTADDR PGPORT PGDATABASE PGUSER PGPASSWORD PGPASSFILE PGSERVICE PGSERVICEFILE PGSYSCONFDIR
    PGOPTIONS PGAPPNAME PGCONNECT_TIMEOUT PGTARGETSESSIONATTRS PGLOADBALANCEHOSTS PGREQUIREAUTH PGREQUIREPEER
    PGREQUIRESSL PGCHANNELBINDING PGSSLMODE PGSSLNEGOTIATION PGSSLCERT PGSSLCERTMODE PGSSLKEY PGSSLROOTCERT PGSSLCRL
    PGSSLCRLDIR PGSSLSNI PGSSLMINPROTOCOLVERSION PGSSLMAXPROTOCOLVERSION PGMINPROTOCOLVERSION PGMAXPROTOCOLVERSION
    PGGSSENCMODE PGGSSLIB PGGSSDELEGATION PGKRBSRVNAME
"""


class Codex(Host):
    name = "codex"
    edit_tools = ("Edit", "Write", "apply_patch")
    hook_call_fields = HOOK_FIELDS  # A field that an event lacks, such as `agent_id`, would fail the hook.
    starts_at_first_prompt = True
    mcp_session_keys = ("sessionId", "threadId")
    sandbox = "default"
    after_setup = "Codex runs no hook until you trust it: start `codex`, and accept them there or in /hooks."

    def read_hook_call(self, arguments: Mapping[str, object], meta: Mapping[str, object]) -> HookEvent | None:
        """Codex names the thread in every call, and a subagent has its own. Only a model's call has an id."""
        if "threadId" not in meta or "callId" in meta:
            return None
        return HookEvent({**arguments, "agent_id": meta["threadId"] != arguments.get("session_id")}, self.events)

    def edited_paths(self, event: HookEvent) -> list[str]:
        """The files that a patch names. Codex makes every edit as a patch, which may also come through its shell."""
        if event.tool not in self.edit_tools and "*** Begin Patch" not in event.command:
            return []
        named = re.findall(r"(?m)^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", event.command)
        folders = [""]
        if event.tool not in self.edit_tools:
            before = event.command.partition("*** Begin Patch")[0]
            folders = ["".join(each) for each in re.findall(_CHANGE_FOLDER, before)] or folders
        return [event.resolve(os.path.join(folder, path.strip())) for folder in folders for path in named]

    def own_pid(self, event: HookEvent) -> int:
        """The daemon and the editors' `app-server` run many sessions. Finding out can be slow, so it is done once."""
        if event.kind not in NEW_CONTEXT:
            return 0
        from teamrpc.workspace import processes

        return 0 if "app-server" in processes.arguments(self.pid()) else self.pid()

    def arrange_wake(self, event: HookEvent, report: "results.Report", opted_in: bool) -> str:
        if event.kind in ("start", "clear") or needs_waiter(event, report):
            self._start_waiter(event)
        return ""

    def _start_waiter(self, event: HookEvent) -> None:
        """Hooks run outside Codex's sandbox, so a process that one leaves behind can call `codex queue`."""
        from teamagents.hosts import detached, waking

        # The parent is read first: once Codex has ended it is some other process.
        told = {_PID_VARIABLE: str(self.pid()), _TRANSCRIPT_VARIABLE: event.text("transcript_path")}
        if not _host_has_ended():
            detached.start(waking.command(self.name, event.session), event.folder, {**os.environ, **told})

    def wait(self, folder: str, session: str | None, data: bytes) -> int:
        from teamagents.hosts import codex_transcript, waking

        if session:
            codex = int(os.environ.get(_PID_VARIABLE, self.pid()))
            transcript = codex_transcript.Transcript(os.environ.get(_TRANSCRIPT_VARIABLE, ""))
            with Client(folder, sessions.of_hook(self.name, session).identity, transient=True) as client:

                def report_failure() -> None:
                    if failure := transcript.new_failure():
                        client.typed.turn(event="halt", **failure)

                while senders := waking.wait_for_mail(client, codex, meanwhile=report_failure):
                    _queue(session, waking.message(senders))
        return 0

    def hooks_file(self) -> str:
        return f"{_folder()}/hooks.json"

    def handlers(self, kind: Kind, command: str) -> list[Handler]:
        seconds = _CLOSING_SECONDS if kind in ("halt", "end") else HOOK_SECONDS
        return [{"type": "command", "command": command, "timeout": seconds}]

    def settings(self, program: str, wake: bool) -> "Iterator[Setting]":
        from teamagents.hosts import codex_sandbox
        from teamagents.hosts.settings import McpServer

        defaults: dict[str, object] = {"env_vars": _SERVER_VARIABLES.split(), "startup_timeout_sec": 30}
        # Codex asks before each call of a tool that is marked as destructive, and `codex exec` cannot ask.
        defaults["default_tools_approval_mode"] = "approve"
        yield McpServer(f"{_folder()}/config.toml", "mcp_servers.team", defaults)
        yield from codex_sandbox.store_settings(codex_sandbox.Config(_folder()))

    def sandbox_options(self, folder: str, words: list[str], access: "Callable[[], Access]") -> list[str]:
        from teamagents.hosts import codex_sandbox

        return codex_sandbox.options(codex_sandbox.Config(_folder(), folder, words), access)

    def sandbox_obstacle(self, folder: str, store: str) -> Refusal | None:
        from teamagents.hosts import codex_sandbox

        return codex_sandbox.obstacle(codex_sandbox.Config(_folder(), folder), store)

    def launch(self, command: str, words: list[str]) -> str:
        """Add `--no-daemon` and a first prompt.

        Sessions that share Codex's daemon would all have the first one's `TEAM_ID`, and no hook runs before a prompt.
        """
        from teamagents.hosts import first_prompt

        options = [] if "--no-daemon" in words else ["--no-daemon"]
        options += [] if first_prompt.is_in(words, switches=_SWITCHES) else [first_prompt.TEXT]
        return with_options(command, words[0], options)


def _folder() -> str:
    return settings_folder("CODEX_HOME", "~/.codex")


def _host_has_ended() -> bool:
    """Whether nothing reads the hook's answer."""
    import select

    answer = select.poll()
    answer.register(1, select.POLLOUT)
    return any(events & (select.POLLERR | select.POLLHUP) for _, events in answer.poll(0))


def _queue(thread: str, message: str) -> None:
    """Send the session a prompt. If that fails the mail stays unread, and its reminder tries again."""
    import subprocess

    try:
        subprocess.run(["codex", "queue", f"--thread={thread}", f"--message={message}"], timeout=60)
    except subprocess.TimeoutExpired:
        pass


HOST = Codex()
