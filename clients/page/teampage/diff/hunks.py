"""A file's patch, read into numbered lines."""

import re
from typing import Literal, NamedTuple

_HEADER = re.compile(r"\n@@ -(\d+)\S* \+(\d+)\S* @@ ?(.*)")


class Line(NamedTuple):
    kind: Literal["same", "added", "removed", "unended"]
    """`unended` says that the line before it has no line break."""
    old: int | None
    new: int | None
    text: str


class Hunk(NamedTuple):
    heading: str
    """The line above it that git takes for the start of a function."""
    lines: list[Line]


def read(patch: str) -> list[Hunk]:
    _, *parts = _HEADER.split(patch)
    return [
        Hunk(parts[at + 2], _lines(int(parts[at]), int(parts[at + 1]), parts[at + 3])) for at in range(0, len(parts), 4)
    ]


def _lines(old: int, new: int, body: str) -> list[Line]:
    lines = []
    for line in body.split("\n")[1:]:
        sign, text = line[:1], line[1:]
        if sign == "+":
            lines.append(Line("added", None, new, text))
        elif sign == "-":
            lines.append(Line("removed", old, None, text))
        elif sign == "\\":
            lines.append(Line("unended", None, None, "No line break at the end of the file"))
        else:
            lines.append(Line("same", old, new, text))
        old, new = old + (sign not in ("+", "\\")), new + (sign not in ("-", "\\"))
    return lines
