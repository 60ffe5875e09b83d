"""From a blocker's or a parent's id to its record, and from a seat's name to its declaration."""

from lsprotocol import types

from teamrpc.server.editor.board_view import BoardView
from teamrpc.server.editor.outline import Outline


def definition(board: BoardView, outline: Outline, params: types.DefinitionParams) -> dict[str, object] | None:
    point = outline.text.point(params.position)
    mention = outline.mention_at(point)
    if not mention or not mention.span.contains(point) or (mention.of == "card") != (outline.kind == "tasks"):
        return None
    entry = outline.named.get(mention.name)
    if mention.of == "member":
        entry = next((each for each in outline.entries if each.name.lower() == mention.name.lower()), None)
    return entry and {"uri": params.text_document.uri, "range": outline.text.range(entry.name_span)}
