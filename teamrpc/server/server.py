"""The LSP life cycle and the team's methods. Every request gets exactly one response.

pygls leaves some bad requests unanswered and loosens custom params, so each message is vetted here first. The team's
methods go straight to the connection, and standard LSP goes on to pygls.
"""

import logging
import os
import uuid
from typing import TYPE_CHECKING, Any, Literal, TypedDict

import cattrs
from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from teamrpc import __version__, frames, identity, params
from teamrpc.board import limits
from teamrpc.connection import Connection, Outcome, RequestId
from teamrpc.methods import METHODS
from teamrpc.refusal import Invalid, Refusal, did_you_mean
from teamrpc.text import gist

if TYPE_CHECKING:
    from pygls.io_ import Writer

PROTOCOL_VERSION = 1
_TEAM_METHODS = {f"team/{name}": name for name in METHODS}
_log = logging.getLogger(__name__)


class _Malformed(Refusal):
    code = -32600


class _Unknown(Refusal):
    code = -32601


class _Internal(Refusal):
    code = -32603


class _Early(Refusal):
    code = -32002


class _Options(TypedDict, total=False):
    identity: str
    mode: Literal["plan", "act"]
    transient: bool
    anonymous: bool


class _ModeParams(TypedDict):
    mode: Literal["plan", "act"]


class TeamServer(LanguageServer):
    def __init__(self, root: str | None, writer: "Writer") -> None:
        super().__init__("teamrpc", __version__)
        self.protocol.set_writer(writer)
        self.connection: Connection | None = None
        self.exit_code: int | None = None
        self.root = root
        self._writer = writer
        self._shut_down = False
        self._waiting: set[RequestId] = set()

    def _send(self, **message: Any) -> None:
        self._writer.write(frames.encode({"jsonrpc": "2.0", **message}))

    def refuse(self, id: RequestId | None, refusal: Refusal) -> None:
        self._send(id=id, error=refusal.as_error())

    def _respond(self, id: RequestId, outcome: Outcome) -> None:
        self._waiting.discard(id)
        if isinstance(outcome, Refusal):
            self.refuse(id, outcome)
        else:
            self._send(id=id, result=outcome)

    def notify(self, method: str, params: Any) -> None:
        self._send(method=method, params=params)

    def receive(self, message: Any) -> None:
        id = message.get("id") if isinstance(message, dict) and type(message.get("id")) in (int, str) else None
        try:
            self._vet(message)
            if "method" not in message:
                self._to_pygls(message)
            elif id is None:
                self._notification(message)
            else:
                self._request(id, message)
        except Refusal as refusal:
            if id is not None or isinstance(refusal, (_Malformed, frames.Unreadable)):
                self.refuse(id, refusal)
        except Exception as error:
            _log.exception("teamrpc failed on a message")
            if id is not None and "method" in message:
                self._respond(id, _Internal("server.fault", f"teamrpc failed: {error!r}", "report it, with the stderr"))

    @staticmethod
    def _vet(message: Any) -> None:
        if isinstance(message, Refusal):
            raise message
        if not isinstance(message, dict):
            raise _Malformed("request.form", "a message is one JSON object; there are no batches", "send each alone")
        is_response = "method" not in message and ("result" in message or "error" in message)
        if message.get("jsonrpc") != "2.0" or not (is_response or isinstance(message.get("method"), str)):
            raise _Malformed("request.form", 'a message needs "jsonrpc": "2.0" and a method', "see protocol.md")
        if not is_response and type(message.get("id", 0)) not in (int, str):
            raise _Malformed("request.id", "an id is an integer or a string", "see protocol.md")

    def _notification(self, message: dict[str, Any]) -> None:
        method, given = message["method"], message.get("params")
        if method == types.EXIT:
            self.exit_code = 0 if self._shut_down else 1
        elif not self.connection or self._shut_down:
            return
        elif method == types.CANCEL_REQUEST and isinstance(given, dict) and given.get("id") in [*self._waiting]:
            self.connection.cancel(given["id"])
        elif method == "team/mode":
            self.connection.mode = params.check("mode", _ModeParams, given)["mode"]
        elif method in _TEAM_METHODS:
            self.connection.call(name := _TEAM_METHODS[method], params.check(name, METHODS[name].params, given))
        elif method in types.METHOD_TO_TYPES:
            self._to_pygls(message)

    def _request(self, id: RequestId, message: dict[str, Any]) -> None:
        method, given, connection = message["method"], message.get("params"), self.connection
        if self._shut_down:
            raise _Malformed("server.shut-down", "the server has been shut down", "send exit, and start another")
        if method == "rpc.discover":
            from teamrpc import openrpc

            self._respond(id, openrpc.document())
        elif method == types.INITIALIZE:
            self._respond(id, self._initialize(message))
        elif not connection:
            raise _Early("server.uninitialized", "the server is not initialized", "send initialize first")
        elif id in self._waiting:
            raise _Malformed("request.id", "a request with this id is still waiting", "use a new id for each")
        elif method in _TEAM_METHODS:
            checked = params.check(name := _TEAM_METHODS[method], METHODS[name].params, given)
            self._waiting.add(id)
            connection.request(id, name, checked)
        elif method == "team/mode":
            connection.mode = params.check("mode", _ModeParams, given)["mode"]
            self._respond(id, {"mode": connection.mode})
        elif method == types.SHUTDOWN:
            self.disconnect()
            self._shut_down = True
            self._send(id=id, result=None)
        elif types.METHOD_TO_TYPES.get(method, (None, None))[1]:
            self._to_pygls(message)
        else:
            hint = did_you_mean(method, _TEAM_METHODS)
            raise _Unknown("method.unknown", f"there is no method {gist(method, 60)}{hint}", "rpc.discover lists them")

    def _structure(self, message: dict[str, Any]) -> Any:
        try:
            return self.protocol.structure_message(message)
        except Exception as error:
            faults = "; ".join(cattrs.transform_error(error.__cause__ or error))
            raise Invalid("params.lsp", f"bad params: {faults}", "see the LSP specification") from None

    def _to_pygls(self, message: dict[str, Any]) -> None:
        if "method" in message:
            self.protocol.handle_message(self._structure(message))
        else:
            try:
                self.protocol.handle_message(self._structure(message))
            except Invalid:
                pass  # A response is never answered.

    def _initialize(self, message: dict[str, Any]) -> dict[str, Any]:
        if self.connection:
            raise _Malformed("server.initialized", "the server is initialized already", "send initialize once")
        given = message.get("params") or {}
        if not isinstance(given, dict):
            raise Invalid("initialize.invocation", "params must be an object", "see protocol.md")
        options = params.check("initializationOptions", _Options, given.get("initializationOptions"))
        limits.check(options)
        request = self._structure({**message, "params": {**given, "capabilities": given.get("capabilities") or {}}})
        folders = [folder.uri for folder in request.params.workspace_folders or ()] + [request.params.root_uri]
        self.root = self.root or next(filter(None, (to_fs_path(uri) for uri in folders if uri)), None) or os.getcwd()
        who = options.get("identity", "").strip() or identity.from_environment(os.environ) or str(uuid.uuid4())
        self.connection = Connection(
            os.path.expanduser(self.root),
            None if options.get("anonymous") else who,
            self._respond,
            self.notify,
            transient=options.get("transient", False),
            mode=options.get("mode", "plan" if os.environ.get("TEAM_MODE", "").strip().lower() == "plan" else "act"),
        )
        self.connection.greet()
        team = {
            "version": PROTOCOL_VERSION,
            "identity": self.connection.identity,
            "methods": [*_TEAM_METHODS, "team/mode"],
        }
        result = self._standard_initialize(request.params)
        result["capabilities"]["experimental"] = {"team": team}
        return result

    def _standard_initialize(self, given: types.InitializeParams) -> dict[str, Any]:
        """pygls sets up the workspace and the capabilities, in a generator that ends with its result."""
        steps = self.protocol.lsp_initialize(given)
        try:
            while True:
                next(steps)
        except StopIteration as end:
            result: dict[str, Any] = self.protocol.fm.converter.unstructure(end.value)
            return result

    def disconnect(self) -> None:
        if self.connection:
            self.connection.cancel_all()
            self.connection.close()
