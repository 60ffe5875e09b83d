"""`team hook HOST`: one event in, one answer out. It runs around every tool call, so it imports little."""

import json
import os
import signal
from typing import TYPE_CHECKING, Annotated, NotRequired, TypedDict

from teamagents import hosts
from teamagents.hosts.event import HookEvent
from teamagents.hosts.host import Answer, Host
from teamclient import Client
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import gist, quoted
from teamrpc.protocol.vocabulary import HostEvent
from teamrpc.workspace.checkout import Checkout
from teamshell.shell import Shell

if TYPE_CHECKING:
    from teamrpc.protocol import results

_SECONDS_TO_ANSWER = 10
_NEW_CONTEXT = ("start", "clear", "compact")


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
            return host.wait(shell.folder, params.get("session"))
        signal.signal(signal.SIGALRM, _give_up)
        signal.alarm(_SECONDS_TO_ANSWER)
        answer = _answer(host, host.read_event(), params.get("wake", False))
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
    raise RuntimeError(f"the board gave no answer in {_SECONDS_TO_ANSWER}s; see `team doctor`")


def _answer(host: Host, event: HookEvent, wake: bool) -> Answer | None:
    if not event.kind or not (client := host.connect(event)):
        return None
    with client:
        if event.kind == "before":
            return _before_tool(host, event, client)
        if event.kind == "tool" and not client.typed.guard(**event.planning)["news"]:
            return None
        # What a subagent is shown never reaches the session, and it may work on while the session is idle.
        if event.in_subagent:
            return None
        report = _report(host, event, event.kind, client)
        texts = [_briefing(host, event, client), report["prompt"]]
    texts.append(host.arrange_wake(event, report, wake))  # This may fork, so the client is closed first.
    return host.show(event, "\n\n".join(filter(None, texts)), client) if any(texts) else None


def _report(host: Host, event: HookEvent, kind: HostEvent, client: Client) -> "results.Report":
    """Tell the board of the event, and get the mail to show, if the host can show any at this point."""
    prolongs = kind == "stop" and (host.always_prolongs or not event.was_prolonged)
    process = host.process() if kind in (*_NEW_CONTEXT, "end") else {}
    report = client.typed.turn(event=kind, show=prolongs or kind in ("prompt", "tool"), **process, **event.planning)
    if host.starts_at_first_prompt and kind in ("start", "clear"):
        client.typed.turn(event="prompt")  # A turn is beginning, so waiting mail needs no wake.
    return report


def _briefing(host: Host, event: HookEvent, client: Client) -> str:
    is_new = event.kind in _NEW_CONTEXT
    if not is_new and not (event.kind == "prompt" and host.forgets_briefing):
        return ""
    from teamagents import briefing

    me = client.typed.me()
    return briefing.whole(me) if is_new else briefing.reminder(me)


def _before_tool(host: Host, event: HookEvent, client: Client) -> Answer | None:
    """Deny an edit of a path that a peer holds, and tell the board if plan mode has been turned on or off."""
    checkout, paths = Checkout.require(client.root), []
    for path in host.edited_paths(event):
        try:
            paths.append(checkout.relative(path, os.path.abspath(event.folder)))
        except Refusal:
            pass  # Outside the repository nothing is held.
    guard = client.typed.guard(paths=paths, **event.planning)
    if guard["held"]:
        return host.deny_tool(event, _why_denied(guard["held"]))
    if event.planning and guard["mode_differs"] and not event.in_subagent:
        client.typed.turn(event="tool", **event.planning)
    return host.allow_tool(event, client)


def _why_denied(held: "list[results.Hold]") -> str:
    holds = "; ".join(f"{quoted(each['path'], 200)} is held by {each['holder']}" for each in held[:5])
    return f"{holds}. Do not change it by other means: do something else, or `team ask to {held[0]['holder']}`."
