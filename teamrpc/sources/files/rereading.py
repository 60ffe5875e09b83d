"""Reading an edited task file without parsing the records whose text the board has seen.

The file is cut before each dash of its list, and each card keeps the digest of the piece that it came from. Known
pieces are blanked, which keeps the line numbers, and the one parser reads the rest. A cut is only a guess until the
parser has confirmed it; if it does not, the whole file is parsed.
"""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Mapping
from hashlib import sha256
from itertools import accumulate, repeat

from teamrpc import __version__
from teamrpc.protocol.card_fields import Record
from teamrpc.sources.files.task_file import TaskFile
from teamrpc.sources.files.yaml_nodes import Node, Problem

_DOCUMENT_MARK = re.compile(rb"\n(?:---|\.\.\.|%)")
_SHORTEST_RECORD = len("- {id: a,title: b}")


class _WrongCut(Exception):
    pass


def reread(data: bytes, known: Mapping[str, str]) -> TaskFile:
    """`known` gives the id for each digest. A known record is left empty, and a parsed one may have a `digest`."""
    if known:
        try:
            return _Pieces(data, known)
        except (Problem, _WrongCut):
            pass
    return _Pieces(data, {})


def _has_plain_lines(data: bytes) -> bool:
    """Whether YAML counts a line for each newline byte, and for nothing else."""
    if data.startswith((BOM_UTF16_BE, BOM_UTF16_LE)) or (b"\r" in data and data.count(b"\r") != data.count(b"\r\n")):
        return False
    return data.isascii() or not any(mark.encode() in data for mark in "\x85\u2028\u2029")


class _Pieces(TaskFile):
    def __init__(self, data: bytes, known: Mapping[str, str]) -> None:
        text = b"\n" + data.removeprefix(BOM_UTF8)
        first = re.search(rb"\n *- ", text) if _has_plain_lines(data) else None
        # Pieces too short to be records would only fill the memory.
        self._cut = cut = first[0] if first and text.count(first[0]) * _SHORTEST_RECORD <= len(text) else b""
        head, *self._pieces = text.split(cut) if cut else [text]
        salt = __version__.encode() + cut
        self._digests = [sha256(salt + piece).hexdigest()[:24] for piece in self._pieces]
        self._ids = list(map(known.get, self._digests, repeat("")))
        """Each piece's id, or "" if the board has not seen the piece."""
        lengths = [piece.count(b"\n") + 1 for piece in self._pieces]
        self._starts = starts = list(accumulate(lengths, initial=head.count(b"\n")))
        self._parsed: dict[int, int] = {}
        """The index of each piece that goes to the parser, by its first line."""
        self._blanked: dict[int, range] = {}
        """Each run of known pieces, by its first line. It is replaced by one empty item, which the parser must find."""
        self._unconfirmed: tuple[int, Record] | None = None

        parts, run = [head], 0
        for index in [*(index for index, id in enumerate(self._ids) if not id), len(self._pieces)]:
            if run < index:
                self._blanked[starts[run]] = range(run, index)
                parts.append(b"\n" * (starts[index] - starts[run] - 1))
            self._parsed[starts[index]], run = index, index + 1
            parts += self._pieces[index:run]
        super().__init__(data[: len(data) + 1 - len(text)] + cut.join(parts)[1:] if self._blanked else data)
        if self._blanked:
            raise _WrongCut
        self._confirm(starts[-1])

    def _read_item(self, item: Node) -> Record | None:
        self._confirm(item.line)
        if item.is_null and (run := self._blanked.pop(item.line, None)):
            ids = self._ids[run.start : run.stop]
            before = len(self.records)
            self.records |= dict.fromkeys(ids, {})  # noqa: RUF024 (nothing changes an empty record)
            self.lines |= zip(ids, self._starts[run.start : run.stop], strict=True)
            self.count += len(ids)
            if len(self.records) != before + len(ids):
                raise _WrongCut  # An id is repeated, and only the parser can say where.
            return None
        record, index = super()._read_item(item), self._parsed.get(item.line)
        if record and index is not None and index < len(self._pieces) and not item.uses_anchors:
            piece = self._pieces[index]
            if not piece[: item.column + 1 - len(self._cut)].strip() and not _DOCUMENT_MARK.search(piece):
                self._unconfirmed = index, record
        return record

    def _confirm(self, next_line: int) -> None:
        """Give the last record its piece's digest if it fills just that piece: the next item starts the next piece."""
        if self._unconfirmed:
            (index, record), self._unconfirmed = self._unconfirmed, None
            if next_line == self._starts[index + 1]:
                record["digest"] = self._digests[index]
