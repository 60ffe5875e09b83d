"""The handlers of `team/*` and `rpc.discover`. Each checks its params, and calls the connection."""

from functools import partial

from teamrpc.protocol import validate
from teamrpc.protocol.methods import METHODS
from teamrpc.protocol.params.connection import CheckoutParams, ModeParams
from teamrpc.server.routing import Reply
from teamrpc.server.server import TeamServer

DISCOVER = "rpc.discover"


def register(server: TeamServer) -> None:
    for name, method in METHODS.items():
        if method.wait:
            server.on_waiting_request(f"team/{name}", partial(_call_and_wait, name))
        else:
            server.on_request(f"team/{name}", partial(_call, name))
    server.on_request("team/mode", _set_mode)
    server.on_notification("team/checkout", _set_checkout)
    server.on_request(DISCOVER, _discover)


def _call(name: str, server: TeamServer, given: object) -> object:
    params = validate.check_call(name, given)
    if METHODS[name].subscription == "sets":
        server.client_listens = True
        server.wanted |= {"team/mail", "team/changed"} if params.get("changes") else {"team/mail"}
    return server.require_connection().call(name, params)


def _call_and_wait(name: str, server: TeamServer, given: object, reply: Reply) -> None:
    connection, id = server.require_connection(), server.protocol.msg_id
    if id is None:  # It came as a notification, so there is nobody to wait for.
        _call(name, server, given)
        reply.give(None)
    else:
        reply.on_cancel = partial(connection.cancel, id)
        connection.request(id, name, validate.check_call(name, given))


def _set_mode(server: TeamServer, given: object) -> ModeParams:
    params = validate.check("mode", ModeParams, given)
    server.require_connection().mode = params["mode"]
    return params


def _set_checkout(server: TeamServer, given: object) -> None:
    server.require_connection().remote_checkout = validate.check("checkout", CheckoutParams, given)


def _discover(server: TeamServer, given: object) -> object:
    from teamrpc.protocol import openrpc

    return openrpc.document()
