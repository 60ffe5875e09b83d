"""Keys, ids, names and choices."""

import re
from collections.abc import Iterable
from itertools import islice

from lsprotocol import types
from lsprotocol.types import CompletionItemKind

from teamrpc.protocol.params import fields
from teamrpc.protocol.params.cards import AddParams
from teamrpc.protocol.text import gist
from teamrpc.server.editor import place
from teamrpc.server.editor.board_view import BoardView, card_label, is_added, member_label
from teamrpc.server.editor.outline import SEAT_REFERENCES, Outline
from teamrpc.server.editor.text import Span, Text
from teamrpc.sources.files import task_file, team_file
from teamrpc.sources.files.yaml_nodes import fold

_MOST = 200
_TYPED = re.compile(r"[\w.-]*")
_WORDS: dict[tuple[str, ...], tuple[str, ...]] = {
    ("status",): ("open", "done"),
    ("priority",): ("urgent", "high", "medium", "low"),
}

Choice = tuple[str, str]
"""What to insert, and a few words about it."""


def complete(board: BoardView, outline: Outline, text: Text, params: types.CompletionParams) -> dict[str, object]:
    """`outline` may be a few keystrokes older than `text`, so that a long file never delays the menu."""
    line, column = text.point(params.position)
    before, after = text.lines[line][:column], text.lines[line][column:]
    typed, rest = _leading_word(before[::-1])[::-1], _leading_word(after)
    path, siblings = place.before_word(text.lines, line, column - len(typed))
    choices: Iterable[Choice]
    at_key = False
    if before.endswith(":"):
        choices = []
    elif siblings is not None and (keys := _keys(outline, path)):
        at_key, choices = True, [(key, about) for key, about in keys if fold(key) not in siblings]
    else:
        choices = _values(board, outline, path, line)
    wanted = typed.lower()
    found = list(islice((each for each in choices if wanted in each[0].lower()), _MOST + 1))
    edited = text.range(Span((line, column - len(typed)), (line, column + len(rest))))
    colon = ": " if at_key and not after[len(rest) :].lstrip().startswith(":") else ""
    items = [
        {
            "label": label,
            "kind": CompletionItemKind.Property if at_key else CompletionItemKind.Value,
            "detail": gist(about),
            "sortText": f"{index:03}",
            "textEdit": {"range": edited, "newText": label + colon},
        }
        for index, (label, about) in enumerate(found[:_MOST])
    ]
    return {"isIncomplete": len(found) > _MOST, "items": items}


def _leading_word(text: str) -> str:
    found = _TYPED.match(text)
    return found[0] if found else ""


def _keys(outline: Outline, path: tuple[str, ...]) -> list[Choice]:
    if outline.kind == "tasks":
        return [] if path else [(key, fields(AddParams)[key.replace("-", "_")].meaning) for key in task_file.KEYS]
    return [(key, "") for key in team_file.keys_at(path)]


def _values(board: BoardView, outline: Outline, path: tuple[str, ...], line: int) -> Iterable[Choice]:
    if outline.kind == "team":
        if path in SEAT_REFERENCES:
            return [(entry.name, entry.detail) for entry in outline.entries]
        return [(choice, "") for choice in team_file.choices_at(path)]
    if path in ((fold("blocked-by"),), ("parent",)):
        return _ids(board, outline, line)
    if path == ("labels",):
        return [(label, "") for label in sorted(outline.labels)]
    if path == ("assignee",):
        return [(member["name"], member_label(member)) for member in board.members.values()]
    return [(word, "") for word in _WORDS.get(path, ())]


def _ids(board: BoardView, outline: Outline, line: int) -> Iterable[Choice]:
    itself = [entry.name for entry in outline.between(line, line)]
    yield from ((name, entry.detail) for name, entry in outline.named.items() if name not in itself)
    for id, card in board.cards.items():
        if is_added(card) and not card["hidden"] and id not in outline.named:
            yield id, card_label(card)
