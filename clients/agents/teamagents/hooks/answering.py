"""The answer to each event of a session: mail and the briefing to show, and what to tell the board."""

import os
from typing import TYPE_CHECKING

from teamagents.hooks import faults, guard
from teamagents.hooks.connection import Connection
from teamagents.hosts.event import NEW_CONTEXT, HookEvent, Trouble
from teamagents.hosts.host import Answer, Host
from teamclient import Client
from teamrpc.protocol import identity
from teamrpc.protocol.text import gist
from teamrpc.protocol.vocabulary import HostEvent

if TYPE_CHECKING:
    from teamrpc.protocol import results


def answer(host: Host, event: HookEvent, connection: Connection, wake: bool = False) -> Answer | None:
    """`wake` is the hook's `--wake`. A fault is not raised: it is the answer."""
    try:
        with faults.time_limit():
            if event.kind == "before":
                return guard.before_tool(host, event, connection)
            # `team run` briefs its agents, brings their mail and ends them, so their hooks only guard held paths.
            if not event.kind or identity.of_run(os.environ) or not (caller := host.caller(event)):
                return None
            with connection.of(caller) as client:
                return _follow(host, event, event.kind, client, wake)
    except Exception as fault:
        return faults.notice(fault)


def _follow(host: Host, event: HookEvent, kind: HostEvent, client: Client, wake: bool) -> Answer | None:
    if kind == "tool" and not client.typed.guard(**event.planning)["news"]:
        return None
    if kind == "permission":
        _report_prompt(host, event, client)
        return None
    # What a subagent is shown never reaches the session, and it may work on while the session is idle.
    if event.in_subagent:
        return None
    report = _report(host, event, kind, client)
    texts = [gist(each, 600) for each in report.get("warnings", ())] if kind in NEW_CONTEXT else []
    texts += [_briefing(host, event, client), report["prompt"], host.arrange_wake(event, report, wake)]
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
