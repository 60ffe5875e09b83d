"""`teamrpc` in a clone whose board is behind another server: it passes messages on, and adds who and where we are."""

import os
import select
import sys
from typing import Any

from teamrpc.protocol import frames, identity
from teamrpc.protocol.refusal import Refusal
from teamrpc.remote.reconnecting import Message, ReconnectingServer


def _deliver(message: Message) -> None:
    sys.stdout.buffer.write(frames.encode(message))
    sys.stdout.buffer.flush()


def _refuse(id: Any, refusal: Refusal) -> None:
    _deliver({"jsonrpc": "2.0", "id": id, "error": refusal.as_error()})


def _introduced(initialize: Message, for_person: bool) -> Message:
    """The far server has none of this machine's environment."""
    params = initialize.get("params") or {}
    options = (params.get("initializationOptions") or {}) if isinstance(params, dict) else None
    if not isinstance(options, dict):
        raise Refusal("initialize.invocation", "params and initializationOptions must be objects", "see protocol.md")
    if options.get("tethered"):
        message = "the server's own clone is connected to another server"
        raise Refusal("server.chain", message, "give teamrpc --root FOLDER, of the clone that keeps the board")
    who = identity.of_person(os.environ) if for_person else identity.from_environment(os.environ)
    local = {"editor": for_person, "mode": identity.mode(os.environ), **({"identity": who} if who else {})}
    given = {name: value for name, value in options.items() if value not in (None, "")}
    return {**initialize, "params": {**params, "initializationOptions": {**local, **given}}}


def relay(command: str, for_person: bool) -> int:
    tether, inbound = ReconnectingServer(command, os.getcwd(), os.environ, _deliver), frames.Frames()
    greeted = shut_down = False
    try:
        while True:
            ready = select.select(
                [each for each in (0, tether.fileno()) if each is not None], [], [], tether.poll_timeout()
            )[0]
            tether.poll()
            if 0 not in ready:
                continue
            if not (data := os.read(0, 256 * 1024)):
                return 0
            inbound.feed(data)
            for message in inbound:
                id = message.get("id") if isinstance(message, dict) and type(message.get("id")) in (int, str) else None
                try:
                    method = frames.vet(message).get("method")
                    if method == "exit":
                        return 0 if shut_down else 1
                    if not greeted and method != "initialize":
                        raise frames.Early()
                    tether.send(message if greeted else _introduced(message, for_person))
                    greeted, shut_down = True, shut_down or method == "shutdown"
                except Refusal as refusal:
                    if id is not None or isinstance(refusal, (frames.Malformed, frames.Unreadable)):
                        _refuse(id, refusal)
    except (BrokenPipeError, KeyboardInterrupt):
        return 0
    finally:
        tether.close()
