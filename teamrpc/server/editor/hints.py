"""A card's lane and holder, or a seat's state, beside its first line and above it."""

from collections.abc import Iterator

from lsprotocol import types

from teamrpc.server.editor.actions import command
from teamrpc.server.editor.board_view import BoardView, card_label, is_added, member_label
from teamrpc.server.editor.outline import Entry, Outline


def _label(board: BoardView, outline: Outline, entry: Entry) -> str | None:
    if outline.kind == "team":
        member = board.members.get(entry.name.lower())
        return member_label(member) if member else None
    card = board.cards.get(entry.name)
    if not card or is_added(card) or outline.named[entry.name] is not entry:
        return None
    return card_label(card) if card["lane"] == "dropped" or not card["hidden"] else None


def inlay_hints(board: BoardView, outline: Outline, params: types.InlayHintParams) -> Iterator[dict[str, object]]:
    first, last = params.range.start.line, params.range.end.line
    for entry in outline.between(first, last):
        line = entry.name_span.start[0]
        if first <= line <= last and (label := _label(board, outline, entry)):
            position = outline.text.position(outline.text.line_span(line).end)
            yield {"position": position, "label": label, "paddingLeft": True}


def code_lenses(board: BoardView, outline: Outline, params: types.CodeLensParams) -> Iterator[dict[str, object]]:
    for entry in outline.entries if outline.kind == "tasks" else ():
        if label := _label(board, outline, entry):
            yield {
                "range": outline.text.range(outline.text.underline(entry.span)),
                "command": command(label, "show", card=entry.name),
            }
