"""One editor's open buffers, kept in step with its typing and with the board."""

from collections.abc import Callable, Iterator
from importlib import import_module
from typing import TYPE_CHECKING, Any

from lsprotocol import types
from pygls.uris import to_fs_path

from teamrpc.board.tx import Tx
from teamrpc.engine.connection import Connection, Outcome, RequestId
from teamrpc.protocol.refusal import Cancelled, Invalid, Refusal
from teamrpc.protocol.text import gist
from teamrpc.remote.checkout import RemoteCheckout
from teamrpc.server.editor import COMMANDS, FEATURES, actions, diagnostics, notices
from teamrpc.server.editor.board_view import BoardView
from teamrpc.server.editor.outline import Kind, Outline
from teamrpc.server.editor.slices import Slices, Work
from teamrpc.server.editor.text import Text
from teamrpc.server.faults import fault
from teamrpc.workspace.checkout import TEAM_FILE, Checkout

if TYPE_CHECKING:
    from teamrpc.protocol import results
    from teamrpc.server.server import TeamServer

_PAUSE = 0.015
"""How long typing must pause before a check begins. The next keystroke drops it at any point."""
_LOOK_EVERY = 2.0
"""A team that appears, and a hold whose holder has stopped, ring no bell."""
_LOOK_AFTER_CHANGE = 0.03
_LOOK_AFTER_TROUBLE = 20.0


class Buffer:
    def __init__(self, uri: str, path: str, text: Text, version: int) -> None:
        self.uri, self.path, self.text, self.version = uri, path, text, version
        self.kind: Kind | None = None
        self.outline: Outline | None = None
        self.last_whole: Outline | None = None
        self.faults: list[diagnostics.Diagnostic] = []
        self.holds: list[str] = []
        self.published: tuple[int, list[diagnostics.Diagnostic]] | None = None

    @property
    def is_read(self) -> bool:
        return not self.kind or bool(self.outline and self.outline.text is self.text)


class Editor:
    """Whoever drives it calls `slices.run` when `slices.patience` is up."""

    def __init__(self, server: "TeamServer", connection: Connection) -> None:
        self.slices = Slices()
        self._server = server
        self._connection = connection
        self._board = BoardView(connection)
        self._reader = notices.MailReader(connection)
        self._buffers: dict[str, Buffer] = {}
        self._requests: dict[RequestId, str] = {}
        self._task_path: str | None = None
        self._mail: list[results.Mail] = []
        self._stale = False
        self._trouble = ""
        self.slices.start("board", self._follow_board())

    def notification(self, method: str, params: Any) -> None:
        document = params.text_document
        buffer = self._buffers.get(document.uri)
        if method == types.TEXT_DOCUMENT_DID_OPEN:
            self._open(document)
        elif buffer and method == types.TEXT_DOCUMENT_DID_CHANGE:
            for change in params.content_changes:
                buffer.text = buffer.text.changed(change)
            buffer.version = document.version
            self._check(buffer, _PAUSE)
        elif method == types.TEXT_DOCUMENT_DID_CLOSE:
            self._close(document.uri)
        elif buffer and buffer.kind and method == types.TEXT_DOCUMENT_DID_SAVE:
            self.board_changed()

    def _path_of(self, uri: str) -> str | None:
        """As the board spells it; None if it is no file of this repository."""
        file, checkout, far = to_fs_path(uri), Checkout.find(self._server.root or "."), self._connection.remote_checkout
        if not (file and checkout):
            return None
        try:
            return (RemoteCheckout(checkout, far, self._server.notify) if far else checkout).relative(file)
        except Refusal:
            return None

    def _open(self, document: types.TextDocumentItem) -> None:
        if not (path := self._path_of(document.uri)):
            return
        blank = Text([""], self._server.workspace.position_codec)
        text = blank.changed(types.TextDocumentContentChangeWholeDocument(text=document.text))
        self._close(document.uri)
        buffer = self._buffers[document.uri] = Buffer(document.uri, path, text, document.version)
        self._look_at([buffer])
        self._check(buffer)

    def _close(self, uri: str) -> None:
        if buffer := self._buffers.pop(uri, None):
            self.slices.drop(buffer)
            buffer.kind, buffer.faults, buffer.holds = None, [], []
            self._publish(buffer)
            self._resume_requests(buffer)

    def board_changed(self, delay: float = _LOOK_AFTER_CHANGE) -> None:
        self._stale = True
        self.slices.hasten("board", delay)

    def show_mail(self, mail: "results.Mail") -> None:
        self._mail.append(mail)
        if "mail" not in self.slices:
            self.slices.start("mail", self._show_burst(), _LOOK_AFTER_CHANGE)

    def _show_burst(self) -> Work:
        self._say(self._reader.show(self._mail[-1], len(self._mail) - 1))
        self._mail = []
        yield from ()

    def _say(self, text: str, kind: types.MessageType = types.MessageType.Info) -> None:
        self._server.notify(types.WINDOW_SHOW_MESSAGE, notices.message(text, kind))

    def _look_at(self, buffers: list[Buffer]) -> bool:
        """Learn which files these are, and who holds them. False if there is no board to ask."""

        def look(tx: Tx) -> None:
            self._task_path = tx.settings.path if tx.settings.source == "file" else None
            for buffer in buffers:
                buffer.holds = diagnostics.hold_warnings(tx, buffer.path)

        reached = False
        try:
            if self._connection.has_team():
                self._connection.look(look)
                reached = True
        except Refusal as refusal:
            self._complain(refusal)
        for buffer in buffers:
            kind: Kind | None = (
                "team" if buffer.path == TEAM_FILE else "tasks" if buffer.path == self._task_path else None
            )
            if kind != buffer.kind:
                buffer.kind, buffer.outline, buffer.last_whole, buffer.faults = kind, None, None, []
                self._check(buffer)
        return reached

    def _complain(self, refusal: Refusal) -> None:
        if refusal.id != self._trouble:
            self._say(f"{refusal.message} ({refusal.repair})", types.MessageType.Warning)
        self._trouble = refusal.id

    def _follow_board(self) -> Work:
        while True:
            self._stale = False
            try:
                if self._look_at(list(self._buffers.values())):
                    yield from self._catch_up()
                    self._trouble = ""
            except Exception as error:
                self._complain(error if isinstance(error, Refusal) else fault(error))
            unreachable = self._trouble.startswith(("store.", "server."))
            yield _LOOK_AFTER_TROUBLE if unreachable else _LOOK_AFTER_CHANGE if self._stale else _LOOK_EVERY

    def _catch_up(self) -> Work:
        board, before = self._board, (self._board.cards, self._labels())
        kinds = {buffer.kind for buffer in self._buffers.values()}
        for buffer in self._buffers.values():
            if buffer not in self.slices:
                self._publish(buffer)
        yield from self._read_board(kinds)
        if (board.cards is not before[0] and board.cards != before[0]) or self._labels() != before[1]:
            self._server.refresh_hints()
            for buffer in self._buffers.values():
                if buffer.kind == "tasks" and buffer.is_read:
                    self._check(buffer)
        self._server.listen_for_editor()

    def _read_board(self, kinds: set[Kind | None]) -> Work:
        if kinds - {None}:
            self._board.read_members()
        if "tasks" in kinds:
            yield from self._board.read_cards()

    def _labels(self) -> list[tuple[object, ...]]:
        return [(name, each["state"], each["paused_until"]) for name, each in self._board.members.items()]

    def _check(self, buffer: Buffer, delay: float = 0) -> None:
        self.slices.start(buffer, self._checking(buffer), delay)

    def _checking(self, buffer: Buffer) -> Work:
        if buffer.kind:
            outline = buffer.outline
            if not (outline and buffer.is_read):
                outline = Outline(buffer.kind, buffer.text)
                yield from outline.read()
            try:
                if not buffer.outline and self._connection.has_team():
                    yield from self._read_board({buffer.kind})
            except Refusal as refusal:
                self._complain(refusal)
            buffer.outline, buffer.last_whole = outline, outline if outline.whole else buffer.last_whole
            faults: list[diagnostics.Diagnostic] = []
            for found in diagnostics.of_outline(outline, self._board.cards):
                faults += [found] if found else []
                yield None
            buffer.faults = faults
        self._publish(buffer)
        self._resume_requests(buffer)

    def _publish(self, buffer: Buffer) -> None:
        found = buffer.faults + diagnostics.of_holds(buffer.text, buffer.holds)
        concerns_us = buffer.kind or found or (buffer.published and buffer.published[1])
        if concerns_us and buffer.published != (buffer.version, found):
            buffer.published = buffer.version, found
            params = {"uri": buffer.uri, "version": buffer.version, "diagnostics": found}
            self._server.notify(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)

    def _resume_requests(self, buffer: Buffer) -> None:
        for id, uri in self._requests.items():
            if uri == buffer.uri:
                self.slices.hasten(("request", id))

    def request(self, id: RequestId, method: str, params: Any) -> None:
        """Answer through the server's `respond`, exactly once."""
        buffer = self._buffers.get(params.text_document.uri)
        if buffer and buffer.kind:
            self._requests[id] = buffer.uri
            self.slices.start(("request", id), self._answering(id, buffer, method, params))
        else:
            self._server.respond(id, None)

    def _answering(self, id: RequestId, buffer: Buffer, method: str, params: Any) -> Work:
        module, _, function = FEATURES[method][0].partition(".")
        feature: Callable[..., Any] = getattr(import_module(f"{__package__}.{module}"), function)
        completing = method == types.TEXT_DOCUMENT_COMPLETION
        while buffer in self.slices and not (buffer.is_read or (completing and buffer.outline)):
            yield _LOOK_EVERY
        outcome: Any = None
        try:
            if buffer.kind and completing:
                outcome = feature(self._board, buffer.last_whole or buffer.outline, buffer.text, params)
            elif buffer.kind:
                outcome = feature(self._board, buffer.outline, params)
            if isinstance(outcome, Iterator):
                items, outcome = outcome, []
                for item in items:
                    outcome.append(item)
                    yield None
        except Refusal as refusal:
            outcome = refusal
        except Exception as error:
            outcome = fault(error)
        self._answer(id, outcome)

    def _answer(self, id: RequestId, outcome: Outcome) -> None:
        del self._requests[id]
        self._server.respond(id, outcome)

    def cancel(self, id: RequestId) -> None:
        if id in self._requests:
            self.slices.drop(("request", id))
            self._answer(id, Cancelled("request.cancelled", "the request was cancelled"))

    def cancel_all(self) -> None:
        for id in list(self._requests):
            self.cancel(id)

    def execute(self, params: types.ExecuteCommandParams) -> None:
        """A refusal is shown and not returned, since Helix only logs a command's error."""
        if params.command not in COMMANDS:
            raise Invalid("command.unknown", f"there is no command {gist(params.command, 60)}", ", ".join(COMMANDS))
        name = COMMANDS[params.command]
        try:
            if name in ("inbox", "ack"):
                self._say(self._reader.show_oldest() if name == "inbox" else self._reader.mark_read())
            else:
                self._say(actions.execute(self._connection, name, (params.arguments or [None])[0]))
        except Refusal as refusal:
            self._say(f"{refusal.message} ({refusal.repair})", types.MessageType.Error)
        self.board_changed(0)
