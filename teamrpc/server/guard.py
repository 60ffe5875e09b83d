"""Stands in front of pygls, so that every request gets exactly one response, with the error that protocol.md lists.

pygls alone would not answer a malformed request or one after `shutdown`, and would serve one before `initialize`.
"""

from collections.abc import Callable
from contextvars import Context

import cattrs
from lsprotocol import types
from pygls.protocol.json_rpc import RPCMessage

from teamrpc.protocol import frames
from teamrpc.protocol.frames import Malformed, Message, RequestId
from teamrpc.protocol.refusal import Invalid, Refusal, did_you_mean
from teamrpc.protocol.text import gist
from teamrpc.server.faults import as_refusal
from teamrpc.server.server import TeamServer
from teamrpc.server.team_methods import DISCOVER


class _UnknownMethod(Refusal):
    code = -32601


def receive(server: TeamServer, incoming: object, write: Callable[[bytes], None]) -> None:
    """Hand what `Frames` yielded to pygls, or else refuse it. For `exit`, pygls raises `SystemExit`."""
    try:
        message = frames.check(incoming)
        if "method" not in message:
            admitted = _response(server, message)
        elif "id" in message:
            admitted = _request(server, message["id"], message["method"], message.get("params"))
        else:
            admitted = _notification(server, message["method"], message.get("params"))
        if admitted:
            # A callback of the loop can inherit an earlier request's context, and with it that request's `msg_id`.
            Context().run(server.protocol.handle_message, admitted)
    except Exception as error:
        if response := frames.refusal_of(incoming, as_refusal(error)):
            write(frames.encode(response))


def _request(server: TeamServer, id: RequestId, method: str, params: object) -> RPCMessage:
    if server.is_shut_down:
        raise Malformed("server.shut-down", "the server has been shut down", "send exit, and start another")
    if method == types.INITIALIZE:
        if server.connection:
            raise Malformed("server.initialized", "the server is initialized already", "send initialize once")
        params = _with_capabilities(params or {})
    elif method != DISCOVER:
        server.require_connection()
    if id in server.waiting:
        raise frames.DuplicateId()
    if method not in server.request_methods:
        hint = did_you_mean(method, [name for name in server.request_methods if name.startswith("team/")])
        raise _UnknownMethod(
            "method.unknown", f"there is no method {gist(method, 60)}{hint}", "rpc.discover lists them"
        )
    request = _structure(server, {"jsonrpc": "2.0", "id": id, "method": method, "params": params})
    commands = server.protocol.fm.commands
    if isinstance(request, types.ExecuteCommandRequest) and (command := request.params.command) not in commands:
        raise Invalid("command.unknown", f"there is no command {gist(command, 60)}", ", ".join(commands))
    return request


def _with_capabilities(params: object) -> dict[str, object]:
    """LSP requires `capabilities`, but a client that is no editor may leave them out."""
    if not isinstance(params, dict):
        raise Invalid("initialize.invocation", "params must be an object", "see protocol.md")
    return {**params, "capabilities": params.get("capabilities") or {}}


def _notification(server: TeamServer, method: str, params: object) -> RPCMessage | None:
    is_serving = server.connection and not server.is_shut_down
    lacks_its_id = server.protocol.get_result_type(method) is not None
    if method == types.EXIT or (is_serving and not lacks_its_id):
        return _structure(server, {"jsonrpc": "2.0", "method": method, "params": params})
    return None


def _response(server: TeamServer, message: Message) -> RPCMessage | None:
    """pygls keeps both sides' ids in one table, so a stray response could settle one of the client's own requests."""
    id = frames.id_of(message)
    try:
        return None if id is None or id in server.waiting else _structure(server, message)
    except Invalid:
        return None  # A response is never answered.


def _structure(server: TeamServer, message: Message) -> RPCMessage:
    try:
        structured: RPCMessage = server.protocol.structure_message(dict(message))
    except Exception as error:
        faults = "; ".join(cattrs.transform_error(error.__cause__ or error))
        raise Invalid("params.lsp", f"bad params: {faults}", "see the LSP specification") from None
    return structured
