"""What the checkers found in a buffer: its cards or seats, where they stand, and its problems."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import Literal, NamedTuple

from teamrpc.protocol import card_fields
from teamrpc.protocol.card_fields import Record
from teamrpc.server.editor.text import Point, Span, Text
from teamrpc.sources.files.task_file import TaskFile
from teamrpc.sources.files.team_file import TeamFile
from teamrpc.sources.files.yaml_nodes import Node, Problem, fold

Kind = Literal["tasks", "team"]
SEAT_REFERENCES = (("coordinator",), ("operator",), ("board", "lead"))


class Entry(NamedTuple):
    """A record of the task file, or a seat of the team file."""

    name: str
    detail: str
    """A record's title, or a seat's role."""
    span: Span
    name_span: Span
    good: bool = True
    """False for a record that has a fault."""
    done: bool = False
    blocked_by: tuple[str, ...] = ()
    blockers_span: Span | None = None
    assignee_span: Span | None = None
    parent: str | None = None
    parent_span: Span | None = None


class Mention(NamedTuple):
    """A card's id or a member's name, where it stands in the text."""

    of: Literal["card", "member"]
    name: str
    span: Span


def _child(node: Node | None, *keys: str) -> Node | None:
    for key in keys:
        pair = node.value.get(fold(key)) if node and isinstance(node.value, dict) else None
        node = pair[1] if pair else None
    return node


def _words(node: Node | None) -> str:
    return node.value.strip() if node and isinstance(node.value, str) else ""


class Outline:
    def __init__(self, kind: Kind, text: Text) -> None:
        self.kind = kind
        self.text = text
        self.entries: list[Entry] = []
        self.named: dict[str, Entry] = {}
        self.labels: set[str] = set()
        self.problems: list[Problem] = []
        self.whole = True
        """False if a syntax error stopped the reading."""
        self._seat_references: list[Span] = []

    def read(self) -> Iterator[None]:
        """Fill the outline, a record at each step."""
        if self.kind == "team":
            self._read_team_file()
            return
        checker = TaskFile(b"", self._add_record)
        try:
            yield from checker.read(self.text.data)
        except Problem as problem:
            checker.problems.insert(0, problem)
            self.whole = False
        self.problems = checker.problems

    def _add(self, entry: Entry) -> None:
        self.entries.append(entry)
        if entry.name not in self.named or entry.good > self.named[entry.name].good:
            self.named[entry.name] = entry

    def _add_record(self, item: Node, record: Record | None) -> None:
        id, blockers, assignee = _child(item, "id"), _child(item, "blocked-by"), _child(item, "assignee")
        if id and (name := card_fields.card_id(_words(id))):
            span, fields, parent = self.text.span, record or {}, _child(item, "parent")
            self.labels.update(fields.get("labels") or ())
            self._add(
                Entry(
                    name,
                    _words(_child(item, "title")),
                    span(item),
                    span(id),
                    good=record is not None,
                    done=fields.get("status") == "done",
                    blocked_by=tuple(fields.get("blocked_by") or ()),
                    blockers_span=span(blockers) if blockers else None,
                    assignee_span=span(assignee) if assignee else None,
                    parent=str(fields["parent"]) if fields.get("parent") else None,
                    parent_span=span(parent) if parent else None,
                )
            )

    def _read_team_file(self) -> None:
        checker = TeamFile(self.text.data)
        self.problems, self.whole, span = checker.problems, checker.root is not None, self.text.span
        seats = _child(checker.root, "seats")
        for seat in seats.value if seats and isinstance(seats.value, list) else ():
            if (name := _child(seat, "name")) and _words(name):
                self._add(Entry(_words(name), _words(_child(seat, "role")), span(seat), span(name)))
        self._seat_references = [span(node) for keys in SEAT_REFERENCES if (node := _child(checker.root, *keys))]

    def between(self, first: int, last: int) -> list[Entry]:
        """The entries that touch these lines."""
        start = bisect_right(self.entries, first - 1, key=lambda entry: entry.span.end[0])
        return self.entries[start : bisect_right(self.entries, last, key=lambda entry: entry.span.start[0])]

    def mention_at(self, point: Point) -> Mention | None:
        """The blocker, parent or member that is named here; else the entry whose text this is."""
        entry = next(iter(self.between(point[0], point[0])), None)
        fields: list[tuple[Literal["card", "member"], Span | None]] = [
            ("card", entry and entry.blockers_span),
            ("card", entry and entry.parent_span),
            ("member", entry and entry.assignee_span),
            *(("member", span) for span in self._seat_references),
        ]
        for of, field in fields:
            for word, span in self.text.words(field) if field else ():
                if span.contains(point):
                    return Mention(of, word, span)
        return entry and Mention("card" if self.kind == "tasks" else "member", entry.name, entry.name_span)
