"""The tool that a host's `mcp_tool` hooks call around tool calls, so that no process is started. It is not listed."""

import json
from collections.abc import Mapping

from teamagents import hosts
from teamagents.hooks import answering
from teamagents.hooks.connection import Connection


def call(arguments: Mapping[str, object], meta: Mapping[str, object], connection: Connection) -> str | None:
    """What `team hook` would print. None if the call is not a hook's, but a model's or anybody else's."""
    if (name := arguments.get("host")) not in hosts.NAMES:
        return None
    host = hosts.load(str(name))
    event = host.read_hook_call(arguments, meta)
    if not event or event.kind not in ("before", "tool"):
        return None
    event.in_server = True
    return json.dumps(answering.answer(host, event, connection) or {})
