"""The `teamrpc` program."""

import argparse
import gc
import os

from teamrpc import __version__
from teamrpc.engine import saved_connections
from teamrpc.protocol import streams
from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace.checkout import Checkout


def _remote_command() -> str | None:
    """The command that starts the server to which this clone is connected, if there is one."""
    try:
        return saved_connections.choice(Checkout.find("."), os.environ).get("server")
    except (Refusal, OSError):
        return None  # The first request says what is wrong.


def main() -> None:
    streams.open_missing()
    parser = argparse.ArgumentParser(
        prog="teamrpc",
        description="The team server: JSON-RPC on stdin and stdout, for editors and agent hosts. People use `team`.",
    )
    parser.add_argument("--stdio", action="store_true", help="accepted for clients that pass it; stdio is all there is")
    parser.add_argument("--editor", action="store_true", help="serve a person: the owner, unless a member is named")
    parser.add_argument("--root", metavar="FOLDER", help="serve this checkout, whichever folder the client names")
    parser.add_argument("--version", action="version", version=f"teamrpc {__version__}")
    parser.add_argument("--clientProcessId", help=argparse.SUPPRESS)
    arguments = parser.parse_args()

    if command := None if arguments.root else _remote_command():
        from teamrpc.remote.relay import relay

        os._exit(relay(command, arguments.editor))

    # lsprotocol builds hundreds of classes that live for ever; collecting among them only slows the start.
    gc.disable()
    from teamrpc.server.stdio import serve

    gc.freeze()
    gc.set_threshold(50_000)  # A call on a large board makes many objects, and nearly no cycles.
    gc.enable()
    os._exit(serve(arguments.root, arguments.editor))
