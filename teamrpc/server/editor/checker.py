"""Checks a buffer in the background, and publishes its diagnostics."""

from collections.abc import Callable

from lsprotocol import types

from teamrpc.protocol.refusal import Refusal
from teamrpc.server.editor import diagnostics
from teamrpc.server.editor.board_view import BoardView
from teamrpc.server.editor.buffer import Buffer
from teamrpc.server.editor.notices import Notices
from teamrpc.server.editor.outline import Outline
from teamrpc.server.editor.slices import Slices, Work
from teamrpc.server.routing import Router


class Checker:
    """A buffer is in `slices` for as long as its check is under way."""

    def __init__(
        self, router: Router, board: BoardView, slices: Slices, notices: Notices, on_checked: Callable[[Buffer], None]
    ) -> None:
        self._router, self._board, self._slices, self._notices = router, board, slices, notices
        self._on_checked = on_checked

    def check(self, buffer: Buffer, delay: float = 0) -> None:
        """Start a check, in place of any that is under way."""
        self._slices.start(buffer, self._checking(buffer), delay)

    def _checking(self, buffer: Buffer) -> Work:
        if buffer.kind:
            outline = buffer.outline
            if not (outline and buffer.outline_is_current):
                outline = Outline(buffer.kind, buffer.text)
                yield from outline.read()
            try:
                if not buffer.outline and self._board.exists():
                    yield from self._board.read_for({buffer.kind})
            except Refusal as refusal:
                self._notices.report_trouble(refusal)
            buffer.outline, buffer.last_whole = outline, outline if outline.whole else buffer.last_whole
            faults: list[diagnostics.Diagnostic] = []
            for found in diagnostics.of_outline(outline, self._board.cards):
                faults += [found] if found else []
                yield None
            buffer.faults = faults
        self.publish(buffer)
        self._on_checked(buffer)

    def clear(self, buffer: Buffer) -> None:
        """Stop checking a buffer that was closed, and take back its diagnostics."""
        self._slices.drop(buffer)
        buffer.reset(None)
        buffer.holds = []
        self.publish(buffer)
        self._on_checked(buffer)

    def publish(self, buffer: Buffer) -> None:
        """Send the diagnostics if they have changed. An ordinary file gets none until it has had a warning."""
        found = buffer.faults + diagnostics.of_holds(buffer.text, buffer.holds)
        matters = buffer.kind or found or (buffer.published and buffer.published[1])
        if matters and buffer.published != (buffer.version, found):
            buffer.published = buffer.version, found
            params = {"uri": buffer.uri, "version": buffer.version, "diagnostics": found}
            self._router.notify(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)
