"""Whether a text has a certain edit in it, among others. No I/O."""

from collections.abc import Sequence
from itertools import pairwise

_Pair = tuple[bytes, bytes]


class Edit:
    """The edit from one text to another.

    A third text has it if a shortest way from the old text to the third leads through the new one. That holds however
    a diff would line the texts up. Texts are compared as pairs of neighbouring lines, so an edit counts only between
    the same two lines, byte for byte, which is also what git's merge asks for. An edit can be missed if another was
    made among the same run of repeated lines.
    """

    def __init__(self, old: bytes, new: bytes) -> None:
        self._old, self._new = _pairs(old), _pairs(new)
        self._added = [first + second for first, second in set(self._new) - set(self._old)]

    def is_in(self, text: bytes) -> bool:
        if not all(added in text for added in self._added):
            return False
        pairs = _pairs(text)
        return _distance(self._old, pairs) == _distance(self._old, self._new) + _distance(self._new, pairs)


def _pairs(text: bytes) -> list[_Pair]:
    return list(pairwise([b"", *text.splitlines(keepends=True), b""]))


def _distance(one: Sequence[_Pair], other: Sequence[_Pair]) -> int:
    """The fewest insertions and deletions that turn one sequence into the other."""
    # Allison and Dix's longest common subsequence: a row of the usual table is one integer, with a 0 where it steps up.
    places: dict[_Pair, int] = {}
    for index, pair in enumerate(one):
        places[pair] = places.get(pair, 0) | 1 << index
    row = ones = (1 << len(one)) - 1
    for pair in other:
        matches = row & places.get(pair, 0)
        row = ((row + matches) | (row - matches)) & ones
    common = len(one) - row.bit_count()
    return len(one) + len(other) - 2 * common
