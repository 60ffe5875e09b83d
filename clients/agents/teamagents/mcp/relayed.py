"""The socket on which the server does the work of Claude Code's command hooks. relay.py says why, and how they ask."""

import asyncio
import json
import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress

from teamagents import relay
from teamagents.hooks import answering
from teamagents.hooks.connection import Connection
from teamagents.hosts import waking
from teamagents.hosts.claude import HOST
from teamagents.hosts.event import HookEvent
from teamagents.mcp.pipes import LONGEST_LINE
from teamclient import AsyncClient
from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace import processes


def is_under_claude() -> bool:
    return bool(HOST.project_folder())


@asynccontextmanager
async def listening(connection: Connection) -> AsyncIterator[None]:
    """With no socket, or no answer on it, a hook does its own work, and reports any fault that it meets."""

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(Refusal, OSError, asyncio.CancelledError):
            verb, event = await reader.readline(), HOST.read_event(await reader.readline())
            event.in_server = True
            answer = await _wait(event, reader) if verb == b"wait\n" else _guard(event, connection)
            if answer is not None:
                writer.write(f"{answer}\n".encode())

    async with AsyncExitStack() as stack:
        with suppress(OSError):
            _prepare(os.path.dirname(relay.path()))
            server = await asyncio.start_unix_server(serve, relay.path(), limit=LONGEST_LINE)
            stack.callback(server.close)
        yield


def _prepare(folder: str) -> None:
    """Make the sockets' folder, and clear it of those whose host has ended."""
    os.makedirs(folder, 0o700, exist_ok=True)
    for name in os.listdir(folder):
        pid, _, machine = name.partition("@")
        if machine == os.uname().nodename and pid.isdecimal() and not processes.is_running(int(pid)):
            with suppress(FileNotFoundError):
                os.unlink(f"{folder}/{name}")


def _guard(event: HookEvent, connection: Connection) -> str | None:
    if event.kind != "before":
        return None
    answer = answering.answer(HOST, event, connection) or {}
    # A fault may be this server's alone, as after an upgrade.
    return None if "systemMessage" in answer else json.dumps(answer)


async def _wait(event: HookEvent, hook: asyncio.StreamReader) -> str | None:
    """The text with which to wake the session; empty if there is no need. The wait ends when the hook does."""
    if not (caller := HOST.caller(event)):
        return ""
    async with AsyncClient(caller.folder, caller.identity, transient=True) as client:
        vigil = asyncio.create_task(client.call("vigil", HOST.vigil_params(event), checked=True))
        hung_up = asyncio.create_task(hook.read())
        try:
            await asyncio.wait([vigil, hung_up], return_when=asyncio.FIRST_COMPLETED)
        finally:
            hung_up.cancel()
            vigil.cancel()
            await asyncio.wait([vigil])  # It has to end before its client is closed.
        senders = vigil.result()["senders"]
    return waking.message(senders) if senders else ""
