"""What the board asks of a database, and the part of it that every driver shares."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from teamrpc.protocol.refusal import Refusal

FORMAT = 2
LOCK_TIMEOUT = 30.0

Row = dict[str, Any]
"""Columns by name. The board gives them types in its model."""
Argument = str | int | float | None
_FOLDER = os.path.dirname(__file__)
_statements: dict[str, str] = {}


class NeedsWrite(Exception):
    """A reading transaction came to write; it is run again as a writing one."""


class StoreFault(Refusal):
    """The store itself failed, as opposed to a rule refusing."""


class Busy(StoreFault):
    def __init__(self) -> None:
        super().__init__(
            "store.busy",
            "another process has not let go of the store, so nothing was changed",
            "try again; if it lasts, resume or end the team process that is stopped",
        )


class Unreachable(StoreFault):
    def __init__(self, url: str, reason: str) -> None:
        super().__init__(
            "store.unreachable",
            f"the database at {url} cannot be reached, so nothing was changed: {reason}",
            "check the database and the network, then try again; `team connect` shows the address",
        )


class Interrupted(Unreachable):
    """The connection was lost, and the transaction is known not to have committed, so it may run again."""


def _read(path: str) -> str:
    with open(f"{_FOLDER}/{path}", "rb") as file:
        return file.read().decode()


def statement(name: str) -> str:
    """The SQL named `subject.query`, from `sql/subject.sql`."""
    if name not in _statements:
        subject = name.partition(".")[0]
        for block in _read(f"sql/{subject}.sql").split("-- name: ")[1:]:
            query, _, sql = block.partition("\n")
            _statements[f"{subject}.{query}"] = sql.strip().removesuffix(";")
    return _statements[name]


def migrations(stored_format: int) -> list[str]:
    """The scripts that bring a store to this release's format. Each ends by recording its own number."""
    if stored_format > FORMAT:
        raise StoreFault(
            "store.format",
            f"the store has format {stored_format}, and this teamrpc reads up to format {FORMAT}",
            "upgrade teamrpc; the store was not touched",
        )
    return [_read(f"migrations/{number}.sql") for number in range(stored_format + 1, FORMAT + 1)]


_JSON_TYPES = frozenset((dict, list))
_to_json = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False).encode


def storable(text: str) -> str:
    """A folder's or branch's name need not be UTF-8. Its stray bytes become escapes, which JSON reads back."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def encode(value: object) -> str:
    return storable(_to_json(value))


def _columns(row: Mapping[str, object]) -> Row:
    return {name: encode(value) if type(value) in _JSON_TYPES else value for name, value in row.items()}


class Bell(ABC):
    """What a process listens on to learn that the board has changed. While it is open, the process counts as alive."""

    lapsed = False
    """Whether its connection was lost at some point, so that others may have taken its process for dead."""

    @abstractmethod
    def fileno(self) -> int | None:
        """What becomes readable when the bell rings; None where nothing can."""

    @abstractmethod
    def drain(self) -> None: ...

    @abstractmethod
    def close(self) -> None: ...


class Store(ABC):
    """One connection to a team's database. Writes return nothing, so a driver may send them in batches."""

    writing = False
    patience = LOCK_TIMEOUT
    """The longest that any transaction waits for the write lock, whatever its own timeout."""
    now = 0.0
    """The moment at which the open transaction began, by the store's clock."""
    up_since = 0.0
    """Before this moment the store was down, and nobody could show that they were alive."""

    @abstractmethod
    def begin(self, write: bool, timeout: float = LOCK_TIMEOUT) -> dict[str, str]:
        """Open a transaction at the current format, and return the `facts` table. Writers queue for a lock."""

    @abstractmethod
    def commit(self, ring: Collection[str]) -> None:
        """Return once the transaction is on the disk and the bells named in `ring` have been rung."""

    @abstractmethod
    def rollback(self) -> None: ...

    @abstractmethod
    def open_bell(self, id: str) -> Bell: ...

    @abstractmethod
    def open_bells(self, ids: Collection[str]) -> set[str]:
        """Those of `ids` whose process is alive."""

    @abstractmethod
    def discard_bells(self, keep: Collection[str]) -> None:
        """Remove what dead listeners have left behind, other than those in `keep`."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _query(self, sql: str, arguments: Row) -> list[Row]: ...

    @abstractmethod
    def _execute(self, sql: str, each: Sequence[Row]) -> None: ...

    def prefetch(self, name: str, /, **arguments: Argument) -> None:  # noqa: B027
        """A hint that this read may follow in the open or next transaction, so that it can share a round trip."""

    def rows(self, name: str, /, **arguments: Argument) -> list[Row]:
        return self._query(statement(name), arguments)

    def rows_of_each(self, name: str, each: Sequence[Row]) -> list[list[Row]]:
        """One read for each set of arguments, in one round trip."""
        for arguments in each:
            self.prefetch(name, **arguments)
        return [self._query(statement(name), arguments) for arguments in each]

    def row(self, name: str, /, **arguments: Argument) -> Row | None:
        found = self._query(statement(name), arguments)
        return found[0] if found else None

    def values(self, name: str, /, **arguments: Argument) -> list[Any]:
        """The only column of each row."""
        return [value for row in self._query(statement(name), arguments) for value in row.values()]

    def run(self, name: str, /, **arguments: Argument) -> None:
        self._write(statement(name), [arguments])

    def insert(self, table: str, *rows: Mapping[str, object]) -> None:
        if rows:
            names = list(rows[0])
            self._write(f"INSERT INTO {table} ({', '.join(names)}) VALUES (:{', :'.join(names)})", rows)

    def update(self, table: str, id: object, changes: Mapping[str, object]) -> None:
        """Set only the columns given, so that indexes on the others are left alone."""
        assignments = ", ".join([f"{name} = :{name}" for name in changes])
        self._write(f"UPDATE {table} SET {assignments} WHERE id = :id", [{**changes, "id": id}])

    def delete(self, table: str, id: object) -> None:
        self._write(f"DELETE FROM {table} WHERE id = :id", [{"id": id}])

    def clear(self, table: str) -> None:
        self._write(f"DELETE FROM {table}", [{}])

    def _write(self, sql: str, each: Sequence[Mapping[str, object]]) -> None:
        if not self.writing:
            raise NeedsWrite
        self._execute(sql, [_columns(row) for row in each])
