"""A buffer's text at one version, and conversions between LSP's positions, YAML's marks and our own points.

pygls's documents also end a line at a form feed or U+2028, where editors do not, and so misplace later edits.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from lsprotocol import types
from pygls.workspace import PositionCodec

from teamrpc.sources.files.yaml_nodes import Node

_LINE_END = re.compile(r"\r\n?|\n")
_ONLY_YAML_BREAKS = re.compile("[\x85\u2028\u2029]")
_WORD = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")

Point = tuple[int, int]
"""A line and a column, both from 0. The column counts characters, whatever unit the editor counts in."""


class Span(NamedTuple):
    start: Point
    end: Point

    def contains(self, point: Point) -> bool:
        return self.start <= point <= self.end


class Text:
    """It never changes, so work that is done in slices sees one version throughout."""

    def __init__(self, lines: list[str], codec: PositionCodec) -> None:
        self.lines = lines
        self.codec = codec

    @staticmethod
    def of(whole: str, codec: PositionCodec) -> "Text":
        return Text(_LINE_END.split(whole), codec)

    def changed(self, change: types.TextDocumentContentChangeEvent) -> "Text":
        if not isinstance(change, types.TextDocumentContentChangePartial):
            return Text.of(change.text, self.codec)
        (first, start), (last, end) = self.point(change.range.start), self.point(change.range.end)
        middle = _LINE_END.split(self.lines[first][:start] + change.text + self.lines[last][end:])
        return Text(self.lines[:first] + middle + self.lines[last + 1 :], self.codec)

    @cached_property
    def data(self) -> bytes:
        return "\n".join(self.lines).encode(errors="surrogatepass")

    def point(self, position: types.Position) -> Point:
        if position.line >= len(self.lines):
            return self._line_end(len(self.lines) - 1)
        line = self.lines[position.line]
        if line.isascii() or position.character >= self.codec.client_num_units(line):
            return position.line, min(position.character, len(line))
        within = types.Position(line=0, character=position.character)
        return position.line, self.codec.position_from_client_units([line], within).character

    def position(self, point: Point) -> dict[str, int]:
        before = self.lines[point[0]][: point[1]]
        return {"line": point[0], "character": len(before) if before.isascii() else self.codec.client_num_units(before)}

    def range(self, span: Span) -> dict[str, object]:
        return {"start": self.position(span.start), "end": self.position(span.end)}

    def _line_end(self, line: int) -> Point:
        return line, len(self.lines[line])

    def line_span(self, line: int) -> Span:
        return Span((line, 0), self._line_end(line))

    @cached_property
    def _yaml_lines(self) -> list[Point] | None:
        """Where each of YAML's lines starts, if not where the editor's do."""
        if not any(mark.encode() in self.data for mark in "\ufeff\x85\u2028\u2029"):
            return None
        starts = [
            (number, column)
            for number, line in enumerate(self.lines)
            for column in (0, *(found.end() for found in _ONLY_YAML_BREAKS.finditer(line)))
        ]
        return [(0, int(self.lines[0].startswith("\ufeff"))), *starts[1:]]

    def _from_yaml(self, line: int, column: int) -> Point:
        starts = self._yaml_lines
        if line >= len(starts or self.lines):
            return self._line_end(len(self.lines) - 1)
        return (starts[line][0], starts[line][1] + column) if starts else (line, column)

    def span(self, node: Node) -> Span:
        """A block ends where the next one starts, so the indent before that is left off."""
        start, end = self._from_yaml(node.line, node.column), self._from_yaml(node.end_line, node.end_column)
        if end[0] > start[0] and not self.lines[end[0]][: end[1]].strip():
            end = self._line_end(end[0] - 1)
        return Span(start, end)

    def underline(self, span: Span) -> Span:
        """What to mark for a span: never nothing, and never more than its first line."""
        whole = self.line_span(span.start[0])
        if span.start < span.end <= whole.end:
            return span
        return Span(span.start, whole.end) if span.start < whole.end else whole

    def words(self, span: Span) -> Iterator[tuple[str, Span]]:
        """Whatever could be an id or a name in a span."""
        for number in range(span.start[0], span.end[0] + 1):
            line = self.lines[number]
            start = span.start[1] if number == span.start[0] else 0
            for found in _WORD.finditer(line, start, span.end[1] if number == span.end[0] else len(line)):
                yield found[0], Span((number, found.start()), (number, found.end()))
