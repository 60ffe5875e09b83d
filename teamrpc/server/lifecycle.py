"""`initialize`, `initialized` and `shutdown`. `exit` is pygls's own."""

import os
import uuid
from collections.abc import Generator

from cattrs import Converter
from lsprotocol import types
from pygls.protocol import LanguageServerProtocol, lsp_method
from pygls.uris import to_fs_path

from teamrpc.engine.connection import Connection
from teamrpc.protocol import identity, limits, validate
from teamrpc.protocol.params.connection import InitializationOptions
from teamrpc.protocol.refusal import Invalid
from teamrpc.server.routing import rpc_error
from teamrpc.server.server import TeamServer
from teamrpc.workspace import client_process

PROTOCOL_VERSION = 1


def register(server: TeamServer) -> None:
    server.on_notification(types.INITIALIZED, _initialized)
    server.on_request(types.SHUTDOWN, _shutdown)


class TeamProtocol(LanguageServerProtocol):
    def __init__(self, server: TeamServer, converter: Converter) -> None:
        self.server = server
        super().__init__(server, converter)

    def get_message_type(self, method: str) -> type | None:
        """The life cycle's empty params go unchecked, since clients spell them as null, `{}` or `[]`."""
        return None if method in (types.INITIALIZED, types.SHUTDOWN, types.EXIT) else super().get_message_type(method)

    @lsp_method(types.INITIALIZE)
    def lsp_initialize(self, params: types.InitializeParams) -> Generator[object, object, types.InitializeResult]:
        """Connect to the board, and add `experimental.team` to the capabilities that pygls works out."""
        try:
            connection = _connect(self.server, params)
            result = yield from super().lsp_initialize(params)
        except Exception as error:
            raise rpc_error(error) from None
        self.server.client_pid = client_process.to_watch(params.process_id)
        methods = [
            name for name in self.fm.features if name.startswith("team/") and name in self.server.request_methods
        ]
        team = {"version": PROTOCOL_VERSION, "identity": connection.identity, "methods": methods}
        result.capabilities.experimental = {"team": team}
        return result


def _connect(server: TeamServer, params: types.InitializeParams) -> Connection:
    options = validate.check("initializationOptions", InitializationOptions, params.initialization_options)
    limits.check(options)
    server.root = server.root or _folder_to_serve(params)
    server.for_person = options.get("editor", server.for_person)
    who = options.get("identity", "").strip()
    if server.for_person:
        who = who or identity.of_person(os.environ)
    server.client_is_named = bool(who) and not options.get("anonymous")
    who = who or identity.from_environment(os.environ) or str(uuid.uuid4())
    if isinstance(experimental := params.capabilities.experimental, dict) and experimental.get("teamNotifications"):
        server.wanted |= {"team/mail", "team/changed"}
    server.connection = Connection(
        os.path.expanduser(server.root),
        None if options.get("anonymous") else who,
        lambda id, outcome: server.waiting[id].give(outcome),
        server.forward,
        transient=options.get("transient", server.for_person),
        mode=options.get("mode", identity.mode(os.environ)),
    )
    server.connection.greet()
    return server.connection


def _folder_to_serve(params: types.InitializeParams) -> str:
    uris = [*(folder.uri for folder in params.workspace_folders or ()), params.root_uri]
    try:
        named = [*(to_fs_path(uri) for uri in uris if uri), params.root_path]
        folder = next(filter(None, named), None) or os.getcwd()
        if "\0" in folder:
            raise ValueError("it holds a NUL character")
    except (OSError, ValueError) as error:
        message = f"there is no folder to serve: {error}"
        raise Invalid("initialize.invocation", message, "give a checkout's file:// URI as rootUri") from None
    return folder


def _initialized(server: TeamServer, params: object) -> None:
    """A person is shown mail even before opening a file."""
    if server.for_person:
        server.require_editor()


def _shutdown(server: TeamServer, params: object) -> None:
    server.disconnect()
    server.is_shut_down = True
