"""The LSP life cycle and the team's methods. Every request gets exactly one response.

pygls leaves some bad requests unanswered and loosens custom params, so each message is vetted here first. The team's
methods go straight to the connection, the editor features' to the editor, and the rest of LSP goes on to pygls.
"""

import os
import uuid
from typing import TYPE_CHECKING, Any

import cattrs
from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from teamrpc import __version__
from teamrpc.engine.connection import Connection, Outcome, RequestId
from teamrpc.protocol import frames, identity, limits, validate
from teamrpc.protocol.methods import METHODS
from teamrpc.protocol.params.connection import CheckoutParams, InitializationOptions, ModeParams
from teamrpc.protocol.refusal import Invalid, Refusal, did_you_mean
from teamrpc.protocol.text import gist
from teamrpc.server import editor
from teamrpc.server.faults import fault

if TYPE_CHECKING:
    from pygls.io_ import Writer

    from teamrpc.server.editor.session import Editor

PROTOCOL_VERSION = 1
_TEAM_METHODS = {f"team/{name}": name for name in METHODS}
_DOCUMENT_METHODS = (
    types.TEXT_DOCUMENT_DID_OPEN,
    types.TEXT_DOCUMENT_DID_CHANGE,
    types.TEXT_DOCUMENT_DID_SAVE,
    types.TEXT_DOCUMENT_DID_CLOSE,
)


class _Unknown(Refusal):
    code = -32601


def _folder_to_serve(given: types.InitializeParams) -> str:
    uris = [*(folder.uri for folder in given.workspace_folders or ()), given.root_uri]
    try:
        folder = next(filter(None, (to_fs_path(uri) for uri in uris if uri)), None) or os.getcwd()
        if "\0" in folder:
            raise ValueError("it holds a NUL character")
    except (OSError, ValueError) as error:
        message = f"there is no folder to serve: {error}"
        raise Invalid("initialize.invocation", message, "give a checkout's file:// URI as rootUri") from None
    return folder


class TeamServer(LanguageServer):
    def __init__(self, root: str | None, for_person: bool, writer: "Writer") -> None:
        super().__init__("teamrpc", __version__)
        self.protocol.set_writer(writer)
        self.connection: Connection | None = None
        self.exit_code: int | None = None
        self.root = root
        self.editor: Editor | None = None
        self._for_person = for_person
        self._named = False
        self._listens_for_editor = False
        self._taken: set[str] = set()
        """The notifications that the client takes as they are."""
        self._writer = writer
        self._shut_down = False
        self._waiting: set[RequestId] = set()

    def _send(self, **message: Any) -> None:
        self._writer.write(frames.encode({"jsonrpc": "2.0", **message}))

    def refuse(self, id: RequestId | None, refusal: Refusal) -> None:
        self._send(id=id, error=refusal.as_error())

    def respond(self, id: RequestId, outcome: Outcome | None) -> None:
        self._waiting.discard(id)
        if isinstance(outcome, Refusal):
            self.refuse(id, outcome)
        else:
            self._send(id=id, result=outcome)

    def notify(self, method: str, params: Any) -> None:
        self._send(method=method, params=params)

    def _relay(self, method: str, params: Any) -> None:
        """A client is sent none of the team's notifications that only the editor features asked for."""
        if self.editor and method == "team/changed":
            self.editor.board_changed()
        if not self._listens_for_editor or method in self._taken or method not in ("team/mail", "team/changed"):
            self.notify(method, params)
        elif self.editor and method == "team/mail":
            self.editor.show_mail(params["mail"])

    def _start_editor(self) -> "Editor":
        if not self.editor:
            from teamrpc.server.editor.session import Editor

            assert self.connection
            self.editor = Editor(self, self.connection)
        return self.editor

    def listen_for_editor(self) -> None:
        """Listening joins the team, so a client that never said who it is does not."""
        if self._listens_for_editor or not (self._named and self.connection):
            return
        self.connection.call(
            "listen", {"changes": True} if "listen" in self._taken else {"changes": True, "mode": "on"}
        )
        self._listens_for_editor = True
        rev = self.connection.look(lambda tx: tx.count("rev"))
        self._relay("team/changed", {"rev": rev, "cards": [], "more": True})

    def _checked(self, method: str, given: Any) -> tuple[str, dict[str, Any]]:
        checked = validate.check_call(name := _TEAM_METHODS[method], given)
        if METHODS[name].subscription == "sets":
            self._taken |= {"listen", "team/mail", *(["team/changed"] if checked.get("changes") else [])}
        return name, checked

    def refresh_hints(self) -> None:
        workspace = self.client_capabilities.workspace
        if workspace and workspace.inlay_hint and workspace.inlay_hint.refresh_support:
            self.workspace_inlay_hint_refresh(None)
        if workspace and workspace.code_lens and workspace.code_lens.refresh_support:
            self.workspace_code_lens_refresh(None)

    def receive(self, message: Any) -> None:
        id = message.get("id") if isinstance(message, dict) and type(message.get("id")) in (int, str) else None
        try:
            frames.vet(message)
            if "method" not in message:
                self._to_pygls(message)
            elif id is None:
                self._notification(message)
            else:
                self._request(id, message)
        except Refusal as refusal:
            if id is not None or isinstance(refusal, (frames.Malformed, frames.Unreadable)):
                self.refuse(id, refusal)
        except Exception as error:
            failure = fault(error)
            if id is not None and "method" in message:
                self.respond(id, failure)

    def _notification(self, message: dict[str, Any]) -> None:
        method, given = message["method"], message.get("params")
        if method == types.EXIT:
            self.exit_code = 0 if self._shut_down else 1
        elif not self.connection or self._shut_down:
            return
        elif method == types.CANCEL_REQUEST and isinstance(given, dict) and given.get("id") in [*self._waiting]:
            self.connection.cancel(given["id"])
            if self.editor:
                self.editor.cancel(given["id"])
        elif method == "team/mode":
            self.connection.mode = validate.check("mode", ModeParams, given)["mode"]
        elif method == "team/checkout":
            described: Any = validate.check("checkout", CheckoutParams, given)
            self.connection.remote_checkout = described
        elif method in _TEAM_METHODS:
            self.connection.call(*self._checked(method, given))
        elif method in _DOCUMENT_METHODS:
            self._start_editor().notification(method, self._structure(message).params)
        elif method == types.INITIALIZED and self._for_person:
            self._start_editor()
        elif method in types.METHOD_TO_TYPES:
            self._to_pygls(message)

    def _request(self, id: RequestId, message: dict[str, Any]) -> None:
        method, given, connection = message["method"], message.get("params"), self.connection
        if self._shut_down:
            raise frames.Malformed("server.shut-down", "the server has been shut down", "send exit, and start another")
        if method == "rpc.discover":
            from teamrpc.protocol import openrpc

            self.respond(id, openrpc.document())
        elif method == types.INITIALIZE:
            self.respond(id, self._initialize(message))
        elif not connection:
            raise frames.Early()
        elif id in self._waiting:
            raise frames.Malformed("request.id", "a request with this id is still waiting", "use a new id for each")
        elif method in _TEAM_METHODS:
            name, checked = self._checked(method, given)
            self._waiting.add(id)
            connection.request(id, name, checked)
        elif method in editor.FEATURES:
            typed = self._structure(message).params
            self._waiting.add(id)
            self._start_editor().request(id, method, typed)
        elif method == types.WORKSPACE_EXECUTE_COMMAND:
            self._start_editor().execute(self._structure(message).params)
            self.respond(id, None)
        elif method == "team/mode":
            connection.mode = validate.check("mode", ModeParams, given)["mode"]
            self.respond(id, {"mode": connection.mode})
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
            raise Invalid("validate.lsp", f"bad params: {faults}", "see the LSP specification") from None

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
            raise frames.Malformed("server.initialized", "the server is initialized already", "send initialize once")
        given = message.get("params") or {}
        if not isinstance(given, dict):
            raise Invalid("initialize.invocation", "params must be an object", "see protocol.md")
        options = validate.check("initializationOptions", InitializationOptions, given.get("initializationOptions"))
        limits.check(options)
        request = self._structure({**message, "params": {**given, "capabilities": given.get("capabilities") or {}}})
        self.root = self.root or _folder_to_serve(request.params)
        who = options.get("identity", "").strip()
        self._for_person = options.get("editor", self._for_person)
        if self._for_person:
            who = who or identity.of_person(os.environ)
        self._named = bool(who) and not options.get("anonymous")
        who = who or identity.from_environment(os.environ) or str(uuid.uuid4())
        if isinstance(own := request.params.capabilities.experimental, dict) and own.get("teamNotifications"):
            self._taken |= {"team/mail", "team/changed"}
        self.connection = Connection(
            os.path.expanduser(self.root),
            None if options.get("anonymous") else who,
            self.respond,
            self._relay,
            transient=options.get("transient", self._for_person),
            mode=options.get("mode", identity.mode(os.environ)),
        )
        self.connection.greet()
        team = {
            "version": PROTOCOL_VERSION,
            "identity": self.connection.identity,
            "methods": [*_TEAM_METHODS, "team/mode"],
        }
        result = self._standard_initialize(request.params)
        result["capabilities"] |= {**editor.CAPABILITIES, "experimental": {"team": team}}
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
        if self.editor:
            self.editor.cancel_all()
            self.editor = None
        if self.connection:
            self.connection.cancel_all()
            self.connection.close()
