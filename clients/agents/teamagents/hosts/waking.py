"""Waiting for the mail that wakes an idle session. A wake names only the senders; the next hook shows the mail."""

import sys
from typing import TYPE_CHECKING

from teamclient import Client
from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace import processes

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from teamrpc.protocol import results

_SECONDS_BETWEEN_HOST_CHECKS = 1.0


def command(host: str, session: str) -> list[str]:
    return [sys.executable, "-P", "-m", "teamshell", "hook", host, "--wait", f"--session={session}"]


def message(senders: list[str]) -> str:
    return f"Team mail from {', '.join(senders)}. If it is not shown with this message, run `team inbox --ack`."


def wait_for_mail(
    client: Client,
    host_pid: int,
    params: "Mapping[str, object] | None" = None,
    ends_with_tools: bool = False,
    meanwhile: "Callable[[], None]" = lambda: None,
) -> list[str]:
    """Return the mail's senders; or none, if a newer wait has taken over or the session or its host has ended.

    With `ends_with_tools`, the wait also ends when the host no longer runs the team's MCP server. `meanwhile` is
    called every second.
    """
    started, server = processes.started(host_pid), 0
    id = client.begin("vigil", params or {"wait": True}, checked=True)
    while not client.pump(lambda: client.is_answered(id), _SECONDS_BETWEEN_HOST_CHECKS):
        if not processes.is_running(host_pid, started):
            client.typed.turn(event="end")
            return []
        if ends_with_tools and not (server and processes.is_running(server)) and not (server := _mcp_server(host_pid)):
            return []
        meanwhile()
    client.inbound.clear()
    try:
        result: results.Vigil = client.result(id)
    except Refusal as refusal:
        if refusal.id != "caller.replaced":
            raise
        return []
    return result["senders"]


def _mcp_server(host_pid: int) -> int:
    """The id of the team's MCP server that the host runs, or 0."""
    return next((each for each in processes.children(host_pid) if "--if-team" in processes.arguments(each)), 0)
