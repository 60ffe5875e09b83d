"""The shared store: a schema for each team in a PostgreSQL database, with an advisory lock on which writers queue."""

import os
import re
import time
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache

from teamrpc.protocol.refusal import Refusal
from teamrpc.store.base import FORMAT, LOCK_TIMEOUT, Argument, Bell, Row, Store, StoreFault, migrations, statement
from teamrpc.store.postgres.errors import NO_SUCH_TABLE
from teamrpc.store.postgres.pipeline import ConnectionLost, Pipeline, Reply, StatementFailed
from teamrpc.store.postgres.session import FAULTS, Session, own_statement

_TIME_TO_SETTLE = 10.0
"""How long a commit that lost its answer waits for the database to come back and say what became of it."""


def _in_dialect(script: str) -> str:
    """As in SQLite, integers have 64 bits and text sorts by its bytes, whatever the database's collation."""
    return re.sub(r"\bTEXT\b", 'TEXT COLLATE "C"', re.sub(r"\bINTEGER\b", "BIGINT", script))


@lru_cache(maxsize=1024)
def _tables(sql: str) -> frozenset[str]:
    return frozenset(re.findall(r"\b(?:FROM|JOIN|INTO|UPDATE)\s+(\w+)", sql))


def _array(items: Collection[object]) -> str:
    return "{" + ",".join(map(str, items)) + "}"


class PostgreSQL(Store):
    """The board of `team`, a project and a session, made on first use. `clock` stands in for the database's."""

    def __init__(self, url: str, team: tuple[str, str], clock: Callable[[], float] | None = None) -> None:
        self._session = Session(url, team, self._stop_writing)
        self._clock = clock
        self._existed = False
        """Whether the board has been seen. If it then vanishes, it is not silently made again."""
        self._transaction_id = 0
        self._to_prefetch: list[tuple[str, Row]] = []
        """Reads to send with the next BEGIN."""
        self._prefetched: dict[str, dict[frozenset[tuple[str, Argument]], Reply]] = {}
        """Replies by SQL and arguments, for as long as no write has touched their tables."""

    def _stop_writing(self) -> None:
        self.writing = False

    def begin(self, write: bool, timeout: float = LOCK_TIMEOUT) -> dict[str, str]:
        to_prefetch, self._to_prefetch, self._prefetched = self._to_prefetch, [], {}
        pipeline = self._session.pipeline or self._session.connect()
        try:
            self._session.in_transaction = True
            if write:
                self._session.begin_writing(pipeline, min(timeout, self.patience))
            else:
                self._session.begin(pipeline, "REPEATABLE READ READ ONLY")
            stored = pipeline.send(statement("facts.all"), {})
            moment = pipeline.send(own_statement("writing_moment" if write else "moment"), {})
            for name, arguments in to_prefetch:
                self.prefetch(name, **arguments)
            try:
                self._session.exchange(pipeline)
                failure = None
            except StatementFailed as fault:
                failure = fault
            facts = {row["id"]: row["value"] for row in pipeline.rows(stored)}
            is_new = failure and failure.state == NO_SUCH_TABLE and not self._existed
            if failure and (facts["format"] == str(FORMAT) if facts else not is_new):
                raise failure
            if facts.get("format") != str(FORMAT):
                self._migrate(pipeline)
                if facts:
                    self._session.disconnect()  # Its prepared statements have the old tables' columns.
                return self.begin(write, timeout)
        except FAULTS as fault:
            raise self._session.explain(fault) from fault
        [row] = pipeline.rows(moment)
        self._existed, self._transaction_id = True, row.get("transaction", 0)
        self.up_since = self._session.up_since
        self.writing, self.now = write, self._clock() if self._clock else row["now"]
        return facts

    def _migrate(self, pipeline: Pipeline) -> None:
        pipeline.send("ROLLBACK")
        self._session.begin_writing(pipeline, LOCK_TIMEOUT)
        found = pipeline.send(own_statement("schema"), {"schema": self._session.schema})
        self._session.exchange(pipeline)
        [schema], stored_format = pipeline.rows(found), 0
        if schema["filled"]:
            facts = self._query(statement("facts.all"), {})
            stored_format = next(int(row["value"]) for row in facts if row["id"] == "format")
        else:
            if not schema["made"]:  # An administrator may have made it, for a role that cannot.
                pipeline.send(f"CREATE SCHEMA {self._session.schema}")
            pipeline.send(own_statement("create_receipts"))
        for script in migrations(stored_format):
            pipeline.send(f"DO $script$ BEGIN\n{_in_dialect(script)}\nEND $script$")
        pipeline.send("COMMIT")
        self._session.exchange(pipeline)

    def commit(self, ring: Collection[str]) -> None:
        pipeline = self._session.pipeline
        assert pipeline
        if not self.writing:
            self.rollback()
            return
        receipt = {"transaction": self._transaction_id, "token": os.urandom(8).hex()}
        try:
            pipeline.send(own_statement("leave_receipt"), receipt)
            if ring:
                pipeline.send(own_statement("ring"), {"channels": _array([self._session.channel(id) for id in ring])})
            self._session.listen(pipeline)
            pipeline.send("COMMIT", {})
            self._session.exchange(pipeline)
        except StatementFailed as fault:
            self._session.disconnect()  # which also forgets the LISTENs that failed with it
            raise self._session.explain(fault) from fault
        except ConnectionLost as fault:
            self._session.disconnect()
            if not self._was_committed(receipt):
                raise self._session.explain(fault) from fault
        self._session.in_transaction = self.writing = False

    def _was_committed(self, receipt: Row) -> bool:
        """Look for the commit's receipt under the write lock, when the transaction has surely ended."""
        deadline = time.monotonic() + _TIME_TO_SETTLE
        while (left := deadline - time.monotonic()) > 0:
            try:
                pipeline = self._session.connect()
                self._session.begin_writing(pipeline, left)
                reply = pipeline.send(own_statement("receipt"), receipt)
                pipeline.send("COMMIT")
                self._session.exchange(pipeline)
            except (Refusal, *FAULTS):
                self._session.disconnect()
                time.sleep(0.1)
                continue
            found = pipeline.rows(reply)
            if found and found[0]["transaction"] > receipt["transaction"]:
                break  # a later receipt has overwritten it
            return bool(found) and found[0]["token"] == receipt["token"]
        message = f"the connection to {self._session.shown_url} was lost while committing"
        repair = "when it is back, `team log` shows what was done; a call with a `key` is safe to repeat"
        raise StoreFault("store.unknown", f"{message}; whether the change was made is not known", repair)

    def rollback(self) -> None:
        pipeline, was_open = self._session.pipeline, self._session.in_transaction
        self._session.in_transaction = self.writing = False
        if not (pipeline and was_open):
            return
        try:
            # An unread answer would be taken for a ring, and a queued statement that fails would skip the rollback.
            must_wait = self._session.bells or not pipeline.is_idle
            pipeline.send("ROLLBACK")
            self._session.listen(pipeline)
            if must_wait:
                self._session.exchange(pipeline)
            else:
                pipeline.dispatch()
        except FAULTS:
            self._session.disconnect()

    def prefetch(self, name: str, /, **arguments: Argument) -> None:
        if not (self._session.in_transaction and self._session.pipeline):
            self._to_prefetch.append((name, arguments))
            return
        sql, key = statement(name), frozenset(arguments.items())
        try:
            if key not in self._prefetched.setdefault(sql, {}):
                self._prefetched[sql][key] = self._session.pipeline.send(sql, arguments)
        except FAULTS as fault:
            raise self._session.explain(fault) from fault

    def _query(self, sql: str, arguments: Row) -> list[Row]:
        pipeline = self._session.pipeline or self._session.connect()
        replies = self._prefetched.get(sql) if self._session.in_transaction else None
        try:
            reply = (replies.pop(frozenset(arguments.items()), None) if replies else None) or pipeline.send(
                sql, arguments
            )
            if reply.result is None:
                self._session.exchange(pipeline)
        except FAULTS as fault:
            raise self._session.explain(fault) from fault
        return pipeline.rows(reply)

    def _execute(self, sql: str, each: Sequence[Row]) -> None:
        assert self._session.pipeline
        for stale in [read for read in self._prefetched if _tables(read) & _tables(sql)]:
            del self._prefetched[stale]
        try:
            for arguments in each:
                self._session.pipeline.send(sql, arguments)
        except FAULTS as fault:
            raise self._session.explain(fault) from fault

    def open_bell(self, id: str) -> Bell:
        return self._session.open_bell(id)

    def open_bells(self, ids: Collection[str]) -> set[str]:
        others = {self._session.bell_lock(id): id for id in ids if id not in self._session.bells}
        held = self._query(own_statement("present"), {"locks": _array(others)}) if others else []
        return {others[row["lock"]] for row in held} | {id for id in ids if id in self._session.bells}

    def discard_bells(self, keep: Collection[str]) -> None:
        """A session that ends leaves nothing behind."""

    def close(self) -> None:
        self._session.disconnect()
