"""Runs a feature for a request, once the buffer's outline is ready, and in slices if it has many items to give."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Protocol, TypeVar

from lsprotocol import types

from teamrpc.protocol.refusal import Cancelled
from teamrpc.server.editor.board_view import BoardView
from teamrpc.server.editor.buffer import Buffer
from teamrpc.server.editor.outline import Outline
from teamrpc.server.editor.slices import Slices, Work
from teamrpc.server.editor.text import Text
from teamrpc.server.routing import Reply

_RECHECK = 2.0
"""`resume` ends the sleep sooner, unless the check has failed."""


class _DocumentParams(Protocol):
    text_document: types.TextDocumentIdentifier


P = TypeVar("P", bound=_DocumentParams)


class Requests:
    def __init__(self, board: BoardView, buffers: Mapping[str, Buffer], slices: Slices) -> None:
        self._board, self._buffers, self._slices = board, buffers, slices
        self._pending: dict[Reply, Buffer] = {}

    def answer(self, feature: Callable[[BoardView, Outline, P], object], params: P, reply: Reply) -> None:
        """Answer from an outline of the newest text."""

        def run(buffer: Buffer, outline: Outline) -> object:
            return feature(self._board, outline, params)

        self._start(params.text_document.uri, reply, run, needs_current=True)

    def answer_while_typing(
        self, feature: Callable[[BoardView, Outline, Text, P], object], params: P, reply: Reply
    ) -> None:
        """Answer from the newest text and the last good outline, so that a long file causes no delay."""

        def run(buffer: Buffer, outline: Outline) -> object:
            return feature(self._board, buffer.last_whole or outline, buffer.text, params)

        self._start(params.text_document.uri, reply, run, needs_current=False)

    def resume(self, buffer: Buffer) -> None:
        """Wake the requests that wait for this buffer's check."""
        for reply, awaited in self._pending.items():
            if awaited is buffer:
                self._slices.hasten(reply)

    def _start(self, uri: str, reply: Reply, run: Callable[[Buffer, Outline], object], needs_current: bool) -> None:
        buffer = self._buffers.get(uri)
        if buffer and buffer.kind:
            self._pending[reply] = buffer
            reply.on_cancel = partial(self._cancel, reply)
            self._slices.start(reply, self._answering(buffer, reply, run, needs_current))
        else:
            reply.give(None)

    def _answering(
        self, buffer: Buffer, reply: Reply, run: Callable[[Buffer, Outline], object], needs_current: bool
    ) -> Work:
        while buffer in self._slices and not (buffer.outline_is_current or (buffer.outline and not needs_current)):
            yield _RECHECK
        try:
            outcome = run(buffer, buffer.outline) if buffer.outline else None
            if isinstance(outcome, Iterator):
                items = []
                for item in outcome:
                    items.append(item)
                    yield None
                outcome = items
        except Exception as error:
            outcome = error
        del self._pending[reply]
        reply.give(outcome)

    def _cancel(self, reply: Reply) -> None:
        self._slices.drop(reply)
        del self._pending[reply]
        reply.give(Cancelled("request.cancelled", "the request was cancelled"))
