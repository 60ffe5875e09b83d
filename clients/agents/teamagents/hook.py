"""`team hook HOST`: one event in, one answer out. It runs around every tool call, so it imports little."""

import json
import os
import re
import signal
import sys
from typing import Any, Literal, NotRequired, TypedDict

from teamagents import sessions
from teamagents.hook_events import SHELL_TOOLS, HookEvent
from teamclient import Client, location
from teamrpc.protocol import identity
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import gist, quoted
from teamrpc.workspace.checkout import Checkout
from teamshell.shell import Shell

Answer = dict[str, Any]

_SECONDS = 10
_NEW_CONTEXT = ("start", "clear", "compact")


class HookParams(TypedDict):
    """
    host: the agent host that is calling; its event is read from stdin
    wait: wait until the idle session is to be woken
    session: for Gemini's wait, the session's id
    wake: have Gemini start that wait in the background whenever it goes idle
    """

    host: Literal["claude", "codex", "gemini", "pi"]
    wait: NotRequired[bool]
    session: NotRequired[str]
    wake: NotRequired[bool]


def hook(shell: Shell, params: HookParams) -> int:
    """Hosts take exit 2 as a veto, so whatever goes wrong here is only reported."""
    host = params["host"]
    try:
        if params.get("wait"):
            from teamagents import waking

            return waking.wait_for_host(shell, host, params.get("session"))
        signal.signal(signal.SIGALRM, _give_up)
        signal.alarm(_SECONDS)
        answer = _answer(read_event(host), params.get("wake", False))
    except Exception as fault:
        said = (
            f"{fault.message} (→ {fault.repair})" if isinstance(fault, Refusal) else f"{type(fault).__name__}: {fault}"
        )
        answer = {"systemMessage": f"team hook: {gist(said, 600)}. The agent goes on without its team."}
    signal.alarm(0)
    if answer:
        print(json.dumps(answer))
    return 0


def _give_up(number: int, frame: object) -> None:
    raise RuntimeError(f"the board gave no answer in {_SECONDS}s; see `team doctor`")


def read_event(host: str) -> HookEvent:
    return HookEvent(host, b"" if os.isatty(0) else sys.stdin.buffer.read())


def connect(event: HookEvent) -> Client | None:
    """None where there is no team. A session that has changed into another folder stays with its project's."""
    project = os.environ.get("CLAUDE_PROJECT_DIR") if event.host == "claude" else None
    folder = next((each for each in (project, event.folder) if each and location.has_team(each)), None)
    if not folder or not event.kind:
        return None
    who = sessions.explicit_identity() or (event.session and identity.of_session(event.session))
    if not who:
        raise Refusal("hook.input", "its input has no session_id", f"team setup {event.host}")
    return Client(folder, who, transient=True)


def host_pid(host: str) -> int:
    return int(os.environ.get("CLAUDE_PID", 0) if host == "claude" else 0) or os.getppid()


def process_of(host: str) -> dict[str, str]:
    """Codex's sessions may share one process, and `TEAM_ID` outlasts a session by itself."""
    return {} if host == "codex" or sessions.explicit_identity() else {"process": sessions.of_process(host_pid(host))}


def _answer(event: HookEvent, gemini_wakes: bool) -> Answer | None:
    client = connect(event)
    if not client:
        return None
    with client:
        if event.kind == "before":
            return _before_tool(client, event)
        if event.kind == "tool" and not client.call("guard", event.planning, checked=True)["news"]:
            return None
        # What a subagent is shown never reaches the session, and it may work on while the session is idle.
        if event.in_subagent:
            return None
        report = _report(client, event)
        texts = [_briefing(client, event), report["prompt"]]
    unheard = event.kind in ("stop", "halt") and report["listening"] != "wake"
    if event.host == "codex" and (unheard or event.kind in ("start", "clear")):
        from teamagents import waking

        waking.leave_codex_waiter(event)
    if gemini_wakes and unheard and (report["prompt"] or not event.was_prolonged):
        from teamagents import waking

        texts.append(waking.request_to_gemini(event))
    return _saying("\n\n".join(filter(None, texts)), client, event) if any(texts) else None


def _report(client: Client, event: HookEvent) -> Any:
    # Gemini has no dependable wake, so its turn is prolonged for as long as mail keeps coming.
    prolongs = event.kind == "stop" and (event.host == "gemini" or not event.was_prolonged)
    process = process_of(event.host) if event.kind in (*_NEW_CONTEXT, "end") else {}
    params = {"event": event.kind, "show": prolongs or event.kind in ("prompt", "tool"), **process, **event.planning}
    report = client.call("turn", params, checked=True)
    if event.host == "codex" and event.kind in ("start", "clear"):
        # Codex reports a start only as a prompt is sent, so mail that is waiting needs no wake besides.
        client.call("turn", {"event": "prompt"}, checked=True)
    return report


def _briefing(client: Client, event: HookEvent) -> str:
    # Gemini drops what a hook says at /clear, and does not tell when it has compacted, so every prompt reminds it.
    if event.kind not in _NEW_CONTEXT and (event.host, event.kind) != ("gemini", "prompt"):
        return ""
    from teamagents import briefing

    me = client.call("me", checked=True)
    return briefing.text(me) if event.kind in _NEW_CONTEXT else briefing.job({**me, "mail": []})


def _saying(text: str, client: Client, event: HookEvent) -> Answer:
    if event.kind == "stop":
        return {"decision": "block", "reason": text}
    answer: Answer = {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}}
    if event.host == "pi":
        from teamagents import briefing

        answer["team"] = briefing.for_pi(client)
    return answer


def _before_tool(client: Client, event: HookEvent) -> Answer | None:
    checkout, paths = Checkout.require(client.root), []
    for path in event.edited_paths():
        try:
            paths.append(checkout.relative(path, os.path.abspath(event.folder)))
        except Refusal:
            pass  # Outside the repository nothing is held.
    guard = client.call("guard", {"paths": paths, **event.planning}, checked=True)
    if guard["held"]:
        return _denial(event, guard["held"])
    if event.planning and guard["mode_differs"] and not event.in_subagent:
        client.call("turn", {"event": "tool", **event.planning}, checked=True)
    if event.host == "gemini" and event.tool == SHELL_TOOLS["gemini"] and not sessions.explicit_identity():
        return _with_identity(event, client.identity or "")
    return None


def _denial(event: HookEvent, held: list[Any]) -> Answer:
    holds = "; ".join(f"{quoted(each['path'], 200)} is held by {each['holder']}" for each in held[:5])
    reason = f"{holds}. Do not change it by other means: do something else, or `team ask to {held[0]['holder']}`."
    if event.host == "gemini":
        return {"decision": "deny", "reason": reason}
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": event.name, **decision}}


def _with_identity(event: HookEvent, who: str) -> Answer | None:
    """Gemini tells its shell nothing of the session, so a command that runs `team` is given the identity."""
    if not re.search(r"(^|[\s;&|(`/])team($|[\s;&|)`])(?!hook gemini)", event.command):
        return None
    import shlex

    command = f"export TEAM_ID={shlex.quote(who)}; {event.command}"
    # Gemini takes this in place of the model's arguments, though its manual says that the two are merged.
    return {"hookSpecificOutput": {"hookEventName": event.name, "tool_input": {**event.input, "command": command}}}
