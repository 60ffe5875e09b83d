"""What every reader is given and returns, and how it turns loosely typed values into text."""

import json
import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from teamrpc.protocol.backlogs import Backlog, Kind, Record, Skipped, State
from teamrpc.workspace import file_stamp


class BadSource(Exception):
    """A whole file gives no records. The message completes "FILE …"."""


@dataclass(frozen=True)
class Source:
    """A file or a folder."""

    path: str
    name: str
    """As `Backlog.path` spells it."""

    def __truediv__(self, below: str) -> "Source":
        return Source(f"{self.path}/{below}", below if self.name == "." else f"{self.name}/{below}")

    def text(self) -> str:
        """With plain line ends. A stray byte is kept, so that it troubles only its own record."""
        file = file_stamp.Reading(self.path)
        if file.fault:
            raise BadSource("does not exist" if file.fault == file_stamp.ABSENT else f"cannot be read: {file.fault}")
        try:
            text = file.data.decode(json.detect_encoding(file.data), "surrogateescape")
        except UnicodeError:
            raise BadSource("is not text") from None
        return text.replace("\r\n", "\n").replace("\r", "\n")

    def resolved_text(self) -> str:
        """For a format in which both sides of a merge conflict would read as one text."""
        text = self.text()
        if conflict := re.search(r"^<{7} .*\n(?:[^<\n].*\n|\n)*?={7}$", text, re.M):
            line = text.count("\n", 0, conflict.start()) + 1
            raise BadSource(f"holds a merge conflict at line {line}; resolve that first")
        return text

    @property
    def folder_name(self) -> str:
        return os.path.basename(os.path.dirname(self.path))


@dataclass
class Reading:
    backlogs: list[Backlog] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)

    def add(self, kind: Kind, source: Source, prefix: str, records: list[Record], part: str = "") -> "Reading":
        self.backlogs.append({"kind": kind, "path": source.name, "part": part, "prefix": prefix, "records": records})
        return self

    def skip(self, where: str, reason: str) -> None:
        self.skipped.append({"where": where, "reason": reason})


_STATUSES: dict[State, str] = {
    "done": "done completed complete closed finished resolved",
    "deferred": "deferred draft onhold paused postponed icebox someday later pinned blocked",
    "cancelled": "cancelled canceled wontdo wontfix skipped rejected abandoned obsolete duplicate dropped",
}
_STATES = {word: state for state, words in _STATUSES.items() for word in words.split()}


def _letters(status: str) -> str:
    return re.sub("[^a-z]", "", status.lower())


def state_of(status: str, has_blockers: bool = False) -> State:
    """What a status means here. `blocked` needs no block of its own where the record's links say on what."""
    word = _letters(status)
    return "open" if word == "blocked" and has_blockers else _STATES.get(word, "open")


def notable(status: str) -> str:
    """The status, if it says more than a card's lane will."""
    return "" if state_of(status) != "open" or _letters(status) in ("open", "pending", "todo") else status


def text_of(value: object) -> str:
    if isinstance(value, list):
        texts = [text for each in value if (text := text_of(each))]
        return "\n".join(f"- {text}" for text in texts) if any(" " in text for text in texts) else ", ".join(texts)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, str):
        return value.strip()
    return "" if value is None or value == {} else json.dumps(value, ensure_ascii=False)


def list_of(value: object) -> list[object]:
    """One item may stand for a list of one."""
    return value if isinstance(value, list) else [] if value in (None, "") else [value]


def texts_of(value: object) -> list[str]:
    return [text for each in list_of(value) if (text := text_of(each))]


def description(body: str, fields: Mapping[str, object], used: Collection[str]) -> str:
    """The body, and after it every field that a card has no place for, under its own name."""
    sections, facts = [body], []
    for key, value in sorted(fields.items()):  # A tool that saves its keys in another order changes nothing.
        if key not in used and value is not False and (text := text_of(value)):
            name = re.sub("(?<=[a-z])(?=[A-Z])|[_-]", " ", key).strip().capitalize()
            if "\n" in text or len(text) > 80:
                sections.append(f"## {name}\n\n{text}")
            else:
                facts.append(f"{name}: {text}")
    return "\n\n".join(filter(None, [sections[0], "\n".join(facts), *sections[1:]]))
