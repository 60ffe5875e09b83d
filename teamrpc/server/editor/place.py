"""Where in the file's structure the cursor is. A half-typed line is seldom YAML, so indents and brackets must tell."""

import re
from typing import NamedTuple

from teamrpc.sources.files.yaml_nodes import fold

_LINE = re.compile(r"(?P<indent> *(?P<dash>- +)?)(?:(?P<key>[\w-]+):(?: +|$))?")
_FLOW_TOKEN = re.compile(
    r"""\s*(?:["']?(?P<key>[\w-]+)["']?:(?=\s|$)|(?P<mark>[][{},])|"(?:\\.|[^"\\])*"|'[^']*'|#.*|[^][{},]+)"""
)
_LONGEST_BLOCK = 2000
_LONGEST_FLOW = 50


class Place(NamedTuple):
    path: tuple[str, ...]
    """The folded keys that the cursor stands under, outermost first."""
    siblings: set[str] | None
    """Where a key may be typed, the keys that its mapping has before it."""


class _Bracket:
    def __init__(self, mark: str) -> None:
        self.is_mapping = mark == "{"
        self.keys: set[str] = set()
        self.key: str | None = None
        """The key whose value is being typed."""
        self.is_blank = True


def before_word(lines: list[str], line: int, column: int) -> Place:
    """The place of the word that starts at this column."""
    before = lines[line][:column]
    first, brackets = _open_brackets([*lines[max(line - _LONGEST_FLOW, 0) : line], before])
    if brackets:
        outer, inner = _in_block(lines, line + first, lines[line + first]), brackets[-1]
        path = (*outer.path, *(each.key for each in brackets if each.key))
        return Place(path, inner.keys if inner.is_mapping and inner.is_blank else None)
    return _in_block(lines, line, before)


def _start(line: str) -> re.Match[str]:
    found = _LINE.match(line)
    assert found, "the pattern matches the empty text"
    return found


def _open_brackets(lines: list[str]) -> tuple[int, list[_Bracket]]:
    """The brackets that are open at the end, and the line of the first, counted from the last line."""
    first = 0
    brackets: list[_Bracket] = []
    for number, line in enumerate(lines, 1 - len(lines)):
        start = _start(line)
        if start["dash"] or not brackets:  # A new record ends any bracket that was left open above.
            first, brackets, line = number, [], line[start.end() :]
        if brackets or line.startswith(("{", "[")):
            for token in _FLOW_TOKEN.finditer(line.rstrip()):
                _take(brackets, token["mark"], token["key"])
    return first, brackets


def _take(brackets: list[_Bracket], mark: str | None, key: str | None) -> None:
    if mark in ("{", "["):
        brackets.append(_Bracket(mark))
    elif mark in ("}", "]"):
        del brackets[-1:]
    elif brackets:
        inner = brackets[-1]
        if mark == ",":
            inner.key = None
        elif key and inner.is_blank:
            inner.key = fold(key)
            inner.keys.add(inner.key)
        inner.is_blank = mark == ","


def _in_block(lines: list[str], line: int, before: str) -> Place:
    start = _start(before)
    path: list[str] = [fold(start["key"])] if start["key"] else []
    siblings: set[str] = set()
    depth, in_own_mapping = len(start["indent"]), not start["dash"]
    for number in range(line - 1, max(line - _LONGEST_BLOCK, -1), -1):
        above = _start(lines[number])
        indent = len(above["indent"])
        if above["key"] and indent < depth:
            path.insert(0, fold(above["key"]))
            depth, in_own_mapping = indent, False
        elif above["key"] and indent == depth and in_own_mapping:
            siblings.add(fold(above["key"]))
            in_own_mapping = not above["dash"]
    return Place(tuple(path), siblings if before == start["indent"] else None)
