"""Ids for new cards: the source's own where it is free, and otherwise one with the backlog's prefix."""

import re
from collections.abc import Iterable, Sequence

from teamrpc.board.adoption.entries import Entry

_LONGEST = 64
"""It leaves room for a prefix or a number."""


def _slug(text: str, length: int) -> str:
    return re.sub("[^A-Za-z0-9._-]+", "-", text).lstrip("._-")[:length].rstrip("-")


class Names:
    def __init__(self, taken: Iterable[str], numbers_are_taken: bool) -> None:
        # An id also names a branch, which on some filesystems has no letter case.
        self._taken = {id.lower() for id in taken}
        self._numbers_are_taken = numbers_are_taken
        self._last: dict[str, int] = {}

    def _take(self, id: str) -> str:
        if not id or id.lower() in self._taken or (self._numbers_are_taken and id.isdigit()):
            return ""
        self._taken.add(id.lower())
        return id

    def _numbered(self, stem: str) -> str:
        while True:
            self._last[stem] = self._last.get(stem, 0) + 1
            if id := self._take(f"{stem}{self._last[stem]}"):
                return id

    def give(self, entries: Sequence[Entry], prefix: str) -> None:
        prefix = _slug(prefix, 20) or "plan"
        # Shorter ids go first, so that 3 is named before 3.1, which follows it.
        for entry in sorted(entries, key=lambda entry: len(entry.record["id"]) or 10**6):
            own, parent = _slug(entry.record["id"], _LONGEST - 10), entry.parent
            stem = f"{parent.id}." if parent and 0 < len(parent.id) < _LONGEST else ""
            if not own:
                entry.id = self._numbered(stem or f"{prefix}-")
            elif parent and stem and own.startswith(above := f"{parent.record['id']}.") and len(own + stem) < 72:
                own = stem + own.removeprefix(above)
                entry.id = self._take(own) or self._numbered(f"{own}-")
            else:
                entry.id = self._take(own) or self._take(f"{prefix}-{own}") or self._numbered(f"{prefix}-{own}-")
