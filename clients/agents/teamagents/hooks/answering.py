"""`team hook HOST`: one event in, one answer out. It runs around every tool call, so it imports little."""

import json
import os
import signal
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated, NotRequired, TypedDict

from teamagents import hosts
from teamagents.hosts.event import NEW_CONTEXT, HookEvent, Trouble
from teamagents.hosts.host import Answer, Host
from teamclient import Client
from teamrpc.protocol import identity
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import gist, quoted
from teamrpc.protocol.vocabulary import HostEvent
from teamrpc.workspace.checkout import Checkout
from teamshell.shell import Shell

if TYPE_CHECKING:
    from teamrpc.protocol import results

_SECONDS_TO_ANSWER = 10


class HookParams(TypedDict):
    host: Annotated[hosts.HostName, "the agent host that is calling; its event is read from stdin"]
    wait: NotRequired[Annotated[bool, "wait until mail should wake the idle session"]]
    session: NotRequired[Annotated[str, "the session's id, for a wait that has no event to read it from"]]
    wake: NotRequired[Annotated[bool, "ask the model to start that wait; `team setup HOST --wake` adds this"]]


def hook(shell: Shell, params: HookParams) -> int:
    """Answer the event on stdin. A fault is only reported, since a failing hook can block the agent's tool call."""
    host = hosts.load(params["host"])
    try:
        if params.get("wait"):
            return 0 if _is_under_run() else host.wait(shell.folder, params.get("session"))
        signal.signal(signal.SIGALRM, _give_up)
        signal.alarm(_SECONDS_TO_ANSWER)
        answer = _answer(host, host.read_event(), params.get("wake", False))
    except Exception as fault:
        answer = {"systemMessage": f"team hook: {_said(fault)}. The agent goes on without its team."}
    signal.alarm(0)
    if answer:
        print(json.dumps(answer))
    return 0


def _is_under_run() -> bool:
    """`team run` briefs its agents, brings their mail and ends them, so their hooks only guard held paths."""
    return bool(identity.of_run(os.environ))


def _said(fault: Exception) -> str:
    return gist(
        f"{fault.message} (→ {fault.repair})" if isinstance(fault, Refusal) else f"{type(fault).__name__}: {fault}", 600
    )


def _give_up(number: int, frame: object) -> None:
    raise RuntimeError(f"the board gave no answer in {_SECONDS_TO_ANSWER}s; see `team doctor`")


def _answer(host: Host, event: HookEvent, wake: bool) -> Answer | None:
    if event.kind == "before":
        return _before_tool(host, event)
    if not event.kind or _is_under_run() or not (client := host.connect(event)):
        return None
    with client:
        if event.kind == "tool" and not client.typed.guard(**event.planning)["news"]:
            return None
        if event.kind == "permission":
            _report_prompt(host, event, client)
            return None
        # What a subagent is shown never reaches the session, and it may work on while the session is idle.
        if event.in_subagent:
            return None
        report = _report(host, event, event.kind, client)
        texts = [gist(each, 600) for each in report.get("warnings", ())] if event.kind in NEW_CONTEXT else []
        texts += [_briefing(host, event, client), report["prompt"]]
    texts.append(host.arrange_wake(event, report, wake))
    return host.show(event, "\n\n".join(filter(None, texts)), client) if any(texts) else None


def _report(host: Host, event: HookEvent, kind: HostEvent, client: Client) -> "results.Report":
    """Tell the board of the event, and get the mail to show, if the host can show any at this point."""
    prolongs = kind == "stop" and (host.always_prolongs or not event.was_prolonged)
    process = host.process(event) if kind in (*NEW_CONTEXT, "end") else {}
    show, remind = prolongs or kind in ("prompt", "tool"), kind == "stop" and not host.awaits_own_work(event)
    trouble: Trouble = _pane() if kind in NEW_CONTEXT else host.failure(event) if kind == "halt" else {}
    if kind == "tool":
        trouble["detail"] = _tool_call(host, event)
    report = client.typed.turn(event=kind, show=show, remind=remind, **trouble, **process, **event.planning)
    if host.starts_at_first_prompt and kind in ("start", "clear"):
        client.typed.turn(event="prompt")  # A turn is beginning, so waiting mail needs no wake.
    return report


def _report_prompt(host: Host, event: HookEvent, client: Client) -> None:
    """The hook gives no answer, so the host's user still decides."""
    asked = _tool_call(host, event)
    client.typed.turn(event="permission", detail=asked)
    if (pane := _pane()) and client.typed.me()["role"] in ("seat", "lead"):
        from teamagents.hosts import permission_prompts

        permission_prompts.watch(client, pane["tmux_pane"], asked)


def _tool_call(host: Host, event: HookEvent) -> str:
    return gist(host.tool_call(event), 300).encode(errors="replace").decode()


def _pane() -> Trouble:
    number = os.environ.get("TMUX_PANE", "").removeprefix("%")
    return {"tmux_pane": int(number)} if number.isdecimal() else {}


def _briefing(host: Host, event: HookEvent, client: Client) -> str:
    is_new = event.kind in NEW_CONTEXT
    if not is_new and not (event.kind == "prompt" and host.forgets_briefing):
        return ""
    from teamagents import briefing

    me = client.typed.me()
    return briefing.whole(me) if is_new else briefing.reminder(me)


def _before_tool(host: Host, event: HookEvent) -> Answer | None:
    """Deny an edit unless the board says that no peer holds its paths. Tell the board if plan mode has changed."""
    edited = host.edited_paths(event)
    with ExitStack() as stack:
        try:
            if not (client := host.connect(event)):
                return None
            stack.enter_context(client)
            guard = client.typed.guard(paths=_in_repository(client.root, event, edited), **event.planning)
        except Exception as fault:
            if not any(_may_be_held(event, path) for path in edited):
                raise
            unknown = f"the team's board cannot say whether a peer holds this file: {_said(fault)}"
            advice = "Do not change it by other means: try again, and tell your user if this lasts."
            return {**host.deny_tool(event, f"{unknown}. {advice}"), "systemMessage": f"team hook: {unknown}."}
        if guard["held"]:
            return host.deny_tool(event, _why_denied(guard["held"]))
        if event.in_subagent:
            from teamagents import subagents

            if why := subagents.why_denied(event):
                return host.deny_tool(event, why)
        elif event.planning and guard["mode_differs"]:
            client.typed.turn(event="tool", **event.planning)
        return None if _is_under_run() else host.allow_tool(event, client)


def _in_repository(root: str, event: HookEvent, edited: list[str]) -> list[str]:
    checkout, paths = Checkout.require(root), []
    for path in edited:
        try:
            paths.append(checkout.relative(path, os.path.abspath(event.folder)))
        except Refusal:
            pass  # Outside the repository nothing is held.
    return paths


def _may_be_held(event: HookEvent, path: str) -> bool:
    """Whether the path lies in any repository. It asks neither git nor the board, since either may be what failed."""
    folder = os.path.realpath(os.path.join(event.folder, path).replace("\0", ""))
    while (parent := os.path.dirname(folder)) != folder:
        if os.path.lexists(os.path.join(folder := parent, ".git")):
            return True
    return False


def _why_denied(held: "list[results.Hold]") -> str:
    holds = "; ".join(f"{quoted(each['path'], 200)} is held by {each['holder']}" for each in held[:5])
    return f"{holds}. Do not change it by other means: do something else, or `team ask to {held[0]['holder']}`."
