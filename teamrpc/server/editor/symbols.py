"""Each record or seat, for the editor's outline and its symbol picker."""

from collections.abc import Iterator

from lsprotocol import types

from teamrpc.protocol.text import gist
from teamrpc.server.editor.board_view import BoardView
from teamrpc.server.editor.outline import Outline
from teamrpc.server.editor.text import Span


def symbols(board: BoardView, outline: Outline, params: types.DocumentSymbolParams) -> Iterator[dict[str, object]]:
    for entry in outline.entries:
        # The selection must lie inside the range, and a name that comes through an alias does not.
        selection = entry.name_span if entry.span.contains(entry.name_span.start) else Span(*[entry.span.start] * 2)
        yield {
            "name": gist(f"{'#' if outline.kind == 'tasks' else ''}{entry.name} {entry.detail}"),
            "kind": types.SymbolKind.Object,
            "range": outline.text.range(entry.span),
            "selectionRange": outline.text.range(selection),
        }
