"""Waiting for the mail that wakes an idle session. A wake names only the senders; the next hook shows the mail."""

import os
from typing import TYPE_CHECKING

from teamclient import Client
from teamrpc.protocol.refusal import Refusal

if TYPE_CHECKING:
    from collections.abc import Mapping

    from teamrpc.protocol import results

_SECONDS_BETWEEN_HOST_CHECKS = 2.0


def message(senders: list[str]) -> str:
    return f"Team mail from {', '.join(senders)}. If it is not shown with this message, run `team inbox --ack`."


def wait_for_mail(client: Client, host_pid: int, params: "Mapping[str, object]") -> list[str]:
    """Return the mail's senders; or none, if a newer wait has taken over or the session or its host has ended."""
    id = client.begin("vigil", {**params, "wait": True}, checked=True)
    while not client.pump(lambda: client.is_answered(id), _SECONDS_BETWEEN_HOST_CHECKS):
        try:
            os.kill(host_pid, 0)
        except OSError:
            client.typed.turn(event="end")
            return []
    client.inbound.clear()
    try:
        result: results.Vigil = client.result(id)
    except Refusal as refusal:
        if refusal.id != "caller.replaced":
            raise
        return []
    return result["senders"]
