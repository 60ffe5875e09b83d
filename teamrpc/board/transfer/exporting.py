"""The whole board as JSON Lines: read in one transaction, kept on the connection, and handed out in parts."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from teamrpc.board.model import Card
from teamrpc.board.transfer import buffer, export_format
from teamrpc.board.tx import Tx
from teamrpc.protocol import limits
from teamrpc.store.base import Argument, Row, encode

if TYPE_CHECKING:
    from teamrpc.protocol import results
    from teamrpc.protocol.params.transfer import SnapshotParams

_ROWS_AT_ONCE = 200
_PART = 1024 * 1024


def snapshot(tx: Tx, params: SnapshotParams) -> results.Snapshot:
    offset = limits.number("cursor", params.get("cursor", 0))
    with buffer.use(tx.connection, "export", offset) as file:
        if not offset:
            file.writelines(f"{encode(line)}\n".encode() for line in _lines(tx))
            file.seek(0)
        part = file.read(_PART) + file.readline()
        more = bool(file.read(1))
    if not more:
        tx.afterwards.append(lambda: buffer.discard(tx.connection, "export"))
    return {"text": part.decode(errors="replace"), "cursor": str(offset + len(part)) if more else None}


def _lines(tx: Tx) -> Iterator[Row]:
    counters = {f"last_{counter}": tx.count(counter) for counter in export_format.COUNTERS}
    yield {"type": "board", "version": export_format.VERSION, **counters}
    count = 2
    for kind, (shape, _) in export_format.ROWS.items():
        for row in rows(tx, kind):
            columns = vars(Card(row)) if kind == "card" else row
            yield {"type": kind, **_without_nulls({name: columns[name] for name in shape.__annotations__})}
            count += 1
    yield {"type": "end", "lines": count}


def rows(tx: Tx, kind: str) -> Iterator[Row]:
    """A table's rows in order, with only a few in memory at a time."""
    shape, table = export_format.ROWS[kind]
    after: Argument = -1 if shape.__annotations__.get("id") is export_format.Count else ""
    while page := tx.store.rows(f"whole.{table}", after=after, limit=_ROWS_AT_ONCE):
        after = page[-1].get("id")
        yield from page
        if after is None:
            return


def _without_nulls(columns: Mapping[str, object]) -> Row:
    """Keys inside a value are sorted, so that equal boards give equal bytes."""
    return {
        name: _without_nulls(dict(sorted(value.items()))) if isinstance(value, dict) else value
        for name, value in columns.items()
        if value is not None
    }
