"""One editor: its open buffers, kept in step with its typing, and the parts that serve them."""

from collections.abc import Callable, Sequence

from lsprotocol import types
from pygls.uris import to_fs_path

from teamrpc.engine.connection import Connection
from teamrpc.protocol.refusal import Refusal
from teamrpc.remote.checkout import RemoteCheckout
from teamrpc.server.editor.board_view import BoardView
from teamrpc.server.editor.buffer import Buffer
from teamrpc.server.editor.checker import Checker
from teamrpc.server.editor.notices import Notices
from teamrpc.server.editor.requests import Requests
from teamrpc.server.editor.slices import Slices
from teamrpc.server.editor.text import Text
from teamrpc.server.editor.watcher import Watcher
from teamrpc.server.routing import Router
from teamrpc.workspace.checkout import Checkout

_TYPING_PAUSE = 0.015
"""How long typing must pause before a check begins. The next keystroke drops the check at any point."""


class Editor:
    """The event loop calls `slices.run` whenever `slices.due_in` is up."""

    def __init__(self, router: Router, connection: Connection, root: str, on_board_read: Callable[[], None]) -> None:
        self._router, self._root = router, root
        self._buffers: dict[str, Buffer] = {}
        self.connection = connection
        self.slices = Slices()
        self.board = BoardView(connection)
        self.notices = Notices(router, connection, self.slices)
        self.requests = Requests(self.board, self._buffers, self.slices)
        self._checker = Checker(router, self.board, self.slices, self.notices, on_checked=self.requests.resume)
        self.watcher = Watcher(
            router, self.board, self._buffers, self.slices, self.notices, self._checker, on_board_read
        )

    def open(self, document: types.TextDocumentItem) -> None:
        if not (path := self._path_of(document.uri)):
            return
        self.close(document.uri)
        text = Text.of(document.text, self._router.workspace.position_codec)
        buffer = self._buffers[document.uri] = Buffer(document.uri, path, text, document.version)
        self.watcher.identify([buffer])
        self._checker.check(buffer)

    def change(
        self, document: types.VersionedTextDocumentIdentifier, changes: Sequence[types.TextDocumentContentChangeEvent]
    ) -> None:
        if buffer := self._buffers.get(document.uri):
            for change in changes:
                buffer.text = buffer.text.changed(change)
            buffer.version = document.version
            self._checker.check(buffer, _TYPING_PAUSE)

    def save(self, uri: str) -> None:
        if (buffer := self._buffers.get(uri)) and buffer.kind:
            self.watcher.board_changed()

    def close(self, uri: str) -> None:
        if buffer := self._buffers.pop(uri, None):
            self._checker.clear(buffer)

    def _path_of(self, uri: str) -> str | None:
        """The path from the checkout's root; None if the URI is no file of this repository."""
        file, checkout = to_fs_path(uri), Checkout.find(self._root)
        if not (file and checkout):
            return None
        if described := self.connection.remote_checkout:
            checkout = RemoteCheckout(checkout, described, self._router.notify)
        try:
            return checkout.relative(file)
        except Refusal:
            return None
