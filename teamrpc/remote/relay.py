"""`teamrpc` in a clone whose board is behind another server: it passes messages on, and adds who and where we are."""

import os
import select
import sys

from teamrpc.protocol import frames, identity
from teamrpc.protocol.frames import Message
from teamrpc.protocol.refusal import Refusal
from teamrpc.remote.reconnecting import ReconnectingServer
from teamrpc.workspace import client_process, processes


def _deliver(message: Message) -> None:
    sys.stdout.buffer.write(frames.encode(message))
    sys.stdout.buffer.flush()


def _with_local_options(initialize: Message, for_person: bool) -> Message:
    """Add the identity and the mode, which the other server cannot read from this machine's environment."""
    params = initialize.get("params") or {}
    options = (params.get("initializationOptions") or {}) if isinstance(params, dict) else None
    if not (isinstance(params, dict) and isinstance(options, dict)):
        raise Refusal("initialize.invocation", "params and initializationOptions must be objects", "see protocol.md")
    if options.get("tethered"):
        message = "the server's own clone is connected to another server"
        raise Refusal("server.chain", message, "give teamrpc --root FOLDER, of the clone that keeps the board")
    who = identity.of_person(os.environ) if for_person else identity.from_environment(os.environ)
    local = {"editor": for_person, "mode": identity.mode(os.environ), **({"identity": who} if who else {})}
    given = {name: value for name, value in options.items() if value not in (None, "")}
    return {**initialize, "params": {**params, "initializationOptions": {**local, **given}}}


def relay(command: str, for_person: bool) -> int:
    """Pass messages between stdio and the server that the command starts. Returns the exit code."""
    server, inbound = ReconnectingServer(command, os.getcwd(), os.environ, _deliver), frames.Frames()
    initialized = shut_down = False
    client_pid: int | None = None
    try:
        while True:
            if client_pid and not processes.is_running(client_pid):
                return 0
            waits = [each for each in (server.due_in(), client_pid and client_process.LOOK_EVERY) if each is not None]
            sources = [each for each in (0, server.fileno()) if each is not None]
            ready = select.select(sources, [], [], min(waits, default=None))[0]
            server.tend()
            if 0 not in ready:
                continue
            if not (data := os.read(0, 256 * 1024)):
                return 0
            inbound.feed(data)
            for incoming in inbound:
                try:
                    message = frames.check(incoming)
                    method = message.get("method")
                    if method == "exit":
                        return 0 if shut_down else 1
                    if not initialized and method != "initialize":
                        raise frames.NotInitialized()
                    server.send(message if initialized else _with_local_options(message, for_person))
                    if not initialized:
                        client_pid = client_process.to_watch(frames.as_object(message, "params").get("processId"))
                    initialized, shut_down = True, shut_down or method == "shutdown"
                except Refusal as refusal:
                    if response := frames.refusal_of(incoming, refusal):
                        _deliver(response)
    except (BrokenPipeError, KeyboardInterrupt):
        return 0
    finally:
        server.close()
