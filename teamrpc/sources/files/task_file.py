"""Reading the task file: a YAML list of records. A bad record is reported, and the good ones are still used."""

import re
from collections.abc import Callable, Iterator

from teamrpc.protocol import card_fields
from teamrpc.protocol.card_fields import Record
from teamrpc.protocol.params.cards import Given
from teamrpc.protocol.refusal import did_you_mean, nearest
from teamrpc.protocol.text import gist, quoted
from teamrpc.sources.files import yaml_nodes
from teamrpc.sources.files.yaml_nodes import Node, Problem, fold

_REQUIRED = ("id", "title")
KEYS = [field.replace("_", "-") for field in card_fields.FIELDS if field in (*_REQUIRED, *Given.__annotations__)]
"""A record's keys: an id, a title, and the fields that `add` takes."""
_FIELDS = {fold(key): key.replace("-", "_") for key in KEYS}

_MOST_PROBLEMS = 1000
_MOST_NON_RECORDS = 100_000
"""How many items may be blank or bad. With more it is not a task file, and reading on could take minutes."""


def said(record: Record) -> Record:
    """Only the fields that say something, so that two spellings of a record compare equal."""
    return {field: value for field, value in record.items() if value is not None and field != "digest"}


class TaskFile:
    """Raises `Problem` if the whole file cannot be read. `visit` sees each item's node, with its record if good."""

    def __init__(self, data: bytes, visit: Callable[[Node, Record | None], None] | None = None) -> None:
        self.records: dict[str, Record] = {}
        self.lines: dict[str, int] = {}
        self.problems: list[Problem] = []
        """The first thousand."""
        self.count = 0
        """The number of records, good and bad."""
        self._visit = visit
        for _ in self.read(data):
            pass

    def read(self, data: bytes) -> Iterator[None]:
        """Read one record at each step. A caller that must not block gives `__init__` no data, and calls this."""
        self._text_lines = data.splitlines() if re.search(rb"#(?<=[ \t]#)\w", data) else []
        for number, item in enumerate(yaml_nodes.items(data), 1):
            self._read_item(item)
            if number - len(self.records) > _MOST_NON_RECORDS:
                raise Problem(f"more than {_MOST_NON_RECORDS:,} of its items are not records", item)
            yield

    def _read_item(self, item: Node) -> Record | None:
        if item.is_null:
            return None
        self.count += 1
        record = None
        try:
            record = self._record(item)
            id = str(record["id"])
            self.records[id], self.lines[id] = record, item.line
        except Problem as problem:
            typed = item.value.get("id", (item, item))[1].value if type(item.value) is dict else None
            who = gist(typed, 90) if isinstance(typed, str) and typed.strip() else f"record {self.count}"
            if len(self.problems) < _MOST_PROBLEMS:
                self.problems.append(Problem(f"{who} is not a task: {problem.message}", problem.node, problem.meant))
        if self._visit:
            self._visit(item, record)
        return record

    def _record(self, item: Node) -> Record:
        if type(item.value) is not dict:
            raise Problem("a record has `id:` and `title:`", item)
        record: Record = {}
        for folded, (key, node) in item.value.items():
            field = _FIELDS.get(folded)
            if not field:
                typed = str(key.value)
                raise Problem(f"unknown key {quoted(typed)}{did_you_mean(typed, KEYS)}", key, *nearest(typed, KEYS))
            if self._text_lines:
                self._refuse_value_read_as_comment(field, key, node)
            if node.is_null and (not node.value or field not in _REQUIRED):
                continue
            value = node.value if type(node.value) is str else self._texts(field, key, node)
            try:
                record[field] = card_fields.clean(field, value)
            except card_fields.BadField as error:
                raise Problem(str(error), node) from None
        for field in _REQUIRED:
            if field not in record:
                raise Problem(f"{field} is required", item)
        if (id := str(record["id"])) in self.records:
            raise Problem(f"the id is repeated; it first stands on line {self.lines[id] + 1}", item.value["id"][1])
        return record

    @staticmethod
    def _texts(field: str, key: Node, node: Node) -> list[str]:
        """The items of a list, for a field that takes one."""
        texts = []
        for each in node.value if type(node.value) is list and field in card_fields.LISTS else [node]:
            if type(each.value) is not str:
                raise Problem(f"{key.value} must be text; put it in quotes", each)
            if not each.is_null:
                texts.append(each.value)
        return texts

    def _refuse_value_read_as_comment(self, field: str, key: Node, node: Node) -> None:
        """In `title: Fix #12` and `blocked-by: #3`, YAML reads a comment where the writer meant a value."""
        for each in node.value if type(node.value) is list else [node]:
            if each.plain and each.end_line < len(self._text_lines):
                rest = self._text_lines[each.end_line].decode("utf-8-sig", "replace")[each.end_column :]
                after_text = r"[ \t](#\w\S*)" if field in ("title", "description") else r"[ \t](#[0-9]\S*)"
                lost = re.match(after_text if each.value else r"[ \t]*(#\w\S*)", rest)
                if lost and (each.value or field in ("parent", "blocked_by", *_REQUIRED) or lost[1][1].isdigit()):
                    advice = "put the text in quotes, or a space after the # of a comment"
                    raise Problem(f"in {key.value}, YAML reads {quoted(lost[1])} as a comment; {advice}", key)
