"""Waking an idle session by its host's own means. The wake names only senders: the turn's first hook shows the mail."""

import os
import shlex
import subprocess
import sys

from teamagents import hook, sessions
from teamagents.hook_events import HookEvent
from teamclient import Client
from teamrpc.protocol import identity
from teamrpc.protocol.refusal import Refusal
from teamshell.shell import Shell

GEMINI_WAIT = "team hook gemini --wait"
_REWAKE = 2
_LOOK_FOR_HOST = 2.0


def _message(senders: list[str]) -> str:
    return f"Team mail from {', '.join(senders)}. If it is not shown with this message, run `team inbox --ack`."


def request_to_gemini(event: HookEvent) -> str:
    command = GEMINI_WAIT + ("" if sessions.explicit_identity() else f" --session {shlex.quote(event.session)}")
    return f"So that team mail can wake you, run `{command}` with is_background set, then end your turn in silence."


def wait_for_host(shell: Shell, host: str, session: str | None) -> int:
    if host == "gemini":  # a background command of the agent's shell, whose output Gemini hands to the model
        with Client(shell.folder, session and identity.of_session(session), transient=True) as waiting:
            senders = _keep_vigil(waiting, os.getppid(), {})
        print(_message(senders) if senders else "No team mail; there is nothing to do.")
        return 0
    event = hook.read_event(host)
    if host != "claude" or event.in_subagent or not _claude_can_idle():
        return 0
    if not (client := hook.connect(event)):
        return 0
    with client:
        senders = _keep_vigil(client, hook.host_pid(host), {"event": event.kind, **hook.process_of(host)})
    if senders:
        print(_message(senders), file=sys.stderr)
    return _REWAKE if senders else 0


def _claude_can_idle() -> bool:
    """With neither a terminal nor a stream to idle on, Claude Code runs this hook in the foreground, and would hang."""
    entry = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "cli")
    if entry == "cli" or entry.startswith("sdk"):
        return entry == "cli"
    # An editor's name is inherited by any `claude -p` under it, so only the command line tells the two apart.
    words = subprocess.run(["ps", "-ww", "-o", "args=", "-p", str(hook.host_pid("claude"))], capture_output=True).stdout
    return b"--input-format stream-json" in words.replace(b"=", b" ")


def leave_codex_waiter(event: HookEvent) -> None:
    """Hooks run outside Codex's sandbox, so a process that one leaves behind can call `codex queue`."""
    codex = hook.host_pid("codex")
    if os.fork():
        return
    try:
        os.setsid()
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1, 2):
            os.dup2(nowhere, stream)  # Codex waits for the hook's pipes to close.
        if client := hook.connect(event):
            with client:
                while senders := _keep_vigil(client, codex, {}):
                    _queue(event.session, _message(senders))
    finally:
        os._exit(0)


def _queue(thread: str, message: str) -> None:
    """If this fails the mail is still owed, and its reminder tries again."""
    try:
        subprocess.run(["codex", "queue", f"--thread={thread}", f"--message={message}"], timeout=60)
    except subprocess.TimeoutExpired:
        pass


def _keep_vigil(client: Client, host_pid: int, params: dict[str, str | None]) -> list[str]:
    """The senders of the mail that wakes; none once a newer vigil has begun, or the session or its host has ended."""
    id = client.begin("vigil", {**params, "wait": True}, checked=True)
    while not client.pump(lambda: client.is_answered(id), _LOOK_FOR_HOST):
        try:
            os.kill(host_pid, 0)
        except OSError:
            client.call("turn", {"event": "end"}, checked=True)
            return []
    client.inbound.clear()
    try:
        senders: list[str] = client.result(id)["senders"]
    except Refusal as refusal:
        if refusal.id != "caller.replaced":
            raise
        return []
    return senders
