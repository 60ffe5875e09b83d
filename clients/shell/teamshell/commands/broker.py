"""`team broker`: run the broker in this terminal until it is stopped."""

from typing import Annotated, TypedDict

from teamrpc.protocol.refusal import Invalid, Refusal
from teamshell.shell import Shell


class BrokerParams(TypedDict, total=False):
    write_back: Annotated[bool, "post claims, blocks and done to the tracker"]
    once: Annotated[bool, "read the tracker once and exit, to try the settings and the token"]
    patience: Annotated[str, "how long one request to the tracker may take; 30s by default"]


def broker(shell: Shell, params: BrokerParams) -> None:
    import os
    import signal

    from teamrpc.engine.connection import Connection
    from teamrpc.protocol import limits
    from teamrpc.sources.trackers.broker import Broker
    from teamrpc.workspace import signals

    def report(kind: str, text: str) -> None:
        if shell.as_json and not params.get("once"):
            shell.document({"kind": kind, "text": text})
        elif kind in ("failed", "reading"):
            shell.warn([text])
        elif not shell.as_json:
            shell.say([f"team broker: {text}"])

    if not (patience := limits.timeout(params.get("patience", 30))):
        raise Invalid("broker.invocation", "patience must be longer than 0s")
    connection = shell.client.channel
    if not isinstance(connection, Connection):
        message = "the broker writes to the store itself, and this clone reaches it through a server"
        raise Refusal("broker.server", message, "run `team broker` on the server's machine")
    running = Broker(connection.open("broker", make_store=False), os.environ, patience, report)
    for stop in signals.stopping():
        signal.signal(stop, signal.default_int_handler)
    try:
        running.start(params.get("write_back", False))
        if params.get("once"):
            shell.report(running.run_once(), lambda: ())
        else:
            running.run()
    except KeyboardInterrupt:
        report("stopped", "stopped")
    finally:
        running.close()
