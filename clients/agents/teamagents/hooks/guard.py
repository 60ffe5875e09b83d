"""The hook before a tool call, which keeps the agent off its peers' paths."""

import os
from typing import TYPE_CHECKING

from teamagents.hooks import faults
from teamagents.hooks.connection import Connection
from teamagents.hosts.event import HookEvent
from teamagents.hosts.host import Answer, Host
from teamclient import Client
from teamrpc.protocol import identity
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import quoted
from teamrpc.workspace.checkout import Checkout

if TYPE_CHECKING:
    from teamrpc.protocol import results


def before_tool(host: Host, event: HookEvent, connection: Connection) -> Answer | None:
    """Deny an edit unless the board says that no peer holds its paths."""
    edited, guard = host.edited_paths(event), None
    try:
        if not (caller := host.caller(event)):
            return None
        with connection.of(caller) as client:
            guard = client.typed.guard(paths=_in_repository(client.root, event, edited), **event.planning)
            return _verdict(host, event, guard, client)
    except Exception as fault:
        if guard or not any(_may_be_held(event, path) for path in edited):
            raise
        unknown = f"the team's board cannot say whether a peer holds this file: {faults.described(fault)}"
        advice = "Do not change it by other means: try again, and tell your user if this lasts."
        return {**host.deny_tool(f"{unknown}. {advice}"), "systemMessage": f"team hook: {unknown}."}


def _verdict(host: Host, event: HookEvent, guard: "results.Guard", client: Client) -> Answer | None:
    """It also tells the board if plan mode has changed, since the tool may be about to act on the board."""
    if guard["held"]:
        return host.deny_tool(_why_denied(guard["held"]))
    if event.in_subagent:
        from teamagents.hooks import subagents

        if why := subagents.why_denied(event):
            return host.deny_tool(why)
    elif event.planning and guard["mode_differs"]:
        client.typed.turn(event="tool", **event.planning)
    return None if identity.of_run(os.environ) else host.allow_tool(event, client)


def _in_repository(root: str, event: HookEvent, edited: list[str]) -> list[str]:
    paths = []
    for path in edited:
        checkout = Checkout.require(root)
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
