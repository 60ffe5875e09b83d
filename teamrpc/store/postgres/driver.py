"""The shared store: a schema for each team in a PostgreSQL database, with an advisory lock on which writers queue."""

import os
import re
import time
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from hashlib import sha256
from typing import Any

from teamrpc.protocol.refusal import Refusal
from teamrpc.store.base import (
    FORMAT,
    LOCK_TIMEOUT,
    Argument,
    Bell,
    Busy,
    Interrupted,
    Row,
    Store,
    StoreFault,
    Unreachable,
    migrations,
    statement,
)
from teamrpc.store.postgres.bells import Channel
from teamrpc.store.postgres.pipeline import Cut, Failed, Pipeline, Reply
from teamrpc.store.postgres.url import without_password

_TIME_TO_SETTLE = 10.0
"""How long a commit that lost its answer waits for the database to come back and say what became of it."""
_NO_SUCH_TABLE = "42P01"
_Faults = (Cut, Failed)


def _own(name: str) -> str:
    return statement(f"postgres.{name}")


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
        self._url, self._clock = url, clock
        self._digest = sha256("\0".join(team).encode()).hexdigest()[:16]
        self.schema = f"team_{re.sub('[^a-z0-9]+', '_', team[0].lower())[:32]}_{self._digest}"
        self._pipeline: Pipeline | None = None
        self._backend: Row | None = None
        self._bells: dict[str, Channel] = {}
        self._open = self._existed = False
        self._transaction_id = 0
        self._expected_next: list[tuple[str, Row]] = []
        self._read_ahead: dict[str, dict[frozenset[Any], Reply]] = {}
        """The replies to expected reads, for as long as no write has touched their tables."""
        self._down: tuple[float, str] = (0, "")

    def _lock(self, name: str) -> int:
        return int.from_bytes(sha256(f"{self._digest} {name}".encode()).digest()[:8], signed=True)

    def _channel(self, id: str) -> str:
        return f"team_{self._lock(f'bell {id}') % 2**64:x}"

    def _connect(self) -> Pipeline:
        began = time.monotonic()
        if began < self._down[0]:
            raise Unreachable(without_password(self._url), self._down[1])
        try:
            pipeline = self._pipeline = Pipeline(self._url)
            if pipeline.encoding != "UTF8":
                raise Failed("ENCODING", f"its encoding is {pipeline.encoding}")
            backend = pipeline.send(_own("session"), {"schema": self.schema})
            if self._backend:  # The server may not have noticed that it is lost, and it holds our locks.
                pipeline.send(_own("end_backend"), self._backend)
            for bell in self._bells.values():
                pipeline.send(_own("show_presence"), {"lock": bell.lock})
            self._listen(pipeline)
            pipeline.exchange()
        except Failed as fault:
            self._disconnect()
            raise self._explain(fault) from fault
        except Cut as fault:
            self._disconnect()
            if (ended := time.monotonic()) - began > 2:  # One call is several transactions; only the first waits.
                self._down = (ended + 1, str(fault))
            raise Unreachable(without_password(self._url), str(fault)) from fault
        [self._backend] = pipeline.rows(backend)
        self.up_since = self._backend["up_since"]
        for bell in self._bells.values():
            bell.attach(pipeline.socket)
            bell.ring()
        return pipeline

    def _disconnect(self) -> None:
        pipeline, self._pipeline = self._pipeline, None
        self._open = self.writing = False
        for bell in self._bells.values():
            bell.detach()
        if pipeline:
            pipeline.close()

    def _exchange(self, pipeline: Pipeline) -> None:
        try:
            pipeline.exchange()
        except (Cut, Failed):
            raise
        except BaseException:  # Ctrl-C, with answers still on their way
            self._disconnect()
            raise
        self._pass_on_rings(pipeline)

    def _pass_on_rings(self, pipeline: Pipeline) -> None:
        if self._bells and (rung := pipeline.notified()):
            for bell in self._bells.values():
                if bell.name in rung:
                    bell.ring()

    def _take_turn(self, pipeline: Pipeline, timeout: float) -> None:
        """At READ COMMITTED, each statement behind the lock sees all that the writers before it did."""
        pipeline.send("BEGIN ISOLATION LEVEL READ COMMITTED", {})
        pipeline.send(_own("take_turn"), {"lock": self._lock("turn"), "limit": max(1, int(timeout * 1000))}, timeout)

    def begin(self, write: bool, timeout: float = LOCK_TIMEOUT) -> dict[str, str]:
        expected, self._expected_next, self._read_ahead = self._expected_next, [], {}
        pipeline = self._pipeline or self._connect()
        try:
            self._open = True
            if write:
                self._take_turn(pipeline, timeout)
            else:
                pipeline.send("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", {})
            stored = pipeline.send(statement("facts.all"), {})
            moment = pipeline.send(_own("writing_moment" if write else "moment"), {})
            for name, arguments in expected:
                self.prefetch(name, **arguments)
            try:
                self._exchange(pipeline)
                failure = None
            except Failed as fault:
                failure = fault
            facts = {row["id"]: row["value"] for row in pipeline.rows(stored)}
            is_new = failure and failure.state == _NO_SUCH_TABLE and not self._existed
            if failure and (facts["format"] == str(FORMAT) if facts else not is_new):
                raise failure
            if facts.get("format") != str(FORMAT):
                self._migrate(pipeline)
                return self.begin(write, timeout)
        except _Faults as fault:
            raise self._explain(fault) from fault
        [row] = pipeline.rows(moment)
        self._existed, self._transaction_id = True, row.get("transaction", 0)
        self.writing, self.now = write, self._clock() if self._clock else row["now"]
        return facts

    def _migrate(self, pipeline: Pipeline) -> None:
        pipeline.send("ROLLBACK")
        self._take_turn(pipeline, LOCK_TIMEOUT)
        found = pipeline.send(_own("schema"), {"schema": self.schema})
        self._exchange(pipeline)
        [schema], stored_format = pipeline.rows(found), 0
        if schema["filled"]:
            facts = self._query(statement("facts.all"), {})
            stored_format = next(int(row["value"]) for row in facts if row["id"] == "format")
        else:
            if not schema["made"]:  # An administrator may have made it, for a role that cannot.
                pipeline.send(f"CREATE SCHEMA {self.schema}")
            pipeline.send(_own("create_receipts"))
        for script in migrations(stored_format):
            pipeline.send(f"DO $script$ BEGIN\n{_in_dialect(script)}\nEND $script$")
        pipeline.send("COMMIT")
        self._exchange(pipeline)

    def commit(self, ring: Collection[str]) -> None:
        pipeline = self._pipeline
        assert pipeline
        if not self.writing:
            self.rollback()
            return
        receipt = {"transaction": self._transaction_id, "token": os.urandom(8).hex()}
        try:
            pipeline.send(_own("leave_receipt"), receipt)
            if ring:
                pipeline.send(_own("ring"), {"channels": _array([self._channel(id) for id in ring])})
            self._listen(pipeline)
            pipeline.send("COMMIT", {})
            self._exchange(pipeline)
        except Failed as fault:
            self._disconnect()  # which also forgets the LISTENs that failed with it
            raise self._explain(fault) from fault
        except Cut as fault:
            self._disconnect()
            if not self._was_committed(receipt):
                raise self._explain(fault) from fault
        self._open = self.writing = False

    def _was_committed(self, receipt: Row) -> bool:
        """Look for the receipt from behind the writers' lock, where the transaction has ended one way or the other."""
        deadline = time.monotonic() + _TIME_TO_SETTLE
        while (left := deadline - time.monotonic()) > 0:
            try:
                pipeline = self._connect()
                self._take_turn(pipeline, left)
                reply = pipeline.send(_own("receipt"), receipt)
                pipeline.send("COMMIT")
                self._exchange(pipeline)
            except (Refusal, *_Faults):
                self._disconnect()
                time.sleep(0.1)
                continue
            found = pipeline.rows(reply)
            if found and found[0]["transaction"] > receipt["transaction"]:
                break  # a later receipt has taken its place
            return bool(found) and found[0]["token"] == receipt["token"]
        message = f"the connection to {without_password(self._url)} was lost while committing"
        repair = "when it is back, `team log` shows what was done; a call with a `key` is safe to repeat"
        raise StoreFault("store.unknown", f"{message}; whether the change was made is not known", repair)

    def rollback(self) -> None:
        pipeline, was_open = self._pipeline, self._open
        self._open = self.writing = False
        if not (pipeline and was_open):
            return
        try:
            # An unread answer would sound like a ring, and a queued statement that fails would skip the rollback.
            must_wait = self._bells or not pipeline.is_idle
            pipeline.send("ROLLBACK")
            self._listen(pipeline)
            if must_wait:
                self._exchange(pipeline)
            else:
                pipeline.dispatch()
        except _Faults:
            self._disconnect()

    def prefetch(self, name: str, /, **arguments: Argument) -> None:
        if not (self._open and self._pipeline):
            self._expected_next.append((name, arguments))
            return
        sql, key = statement(name), frozenset(arguments.items())
        try:
            if key not in self._read_ahead.setdefault(sql, {}):
                self._read_ahead[sql][key] = self._pipeline.send(sql, arguments)
        except _Faults as fault:
            raise self._explain(fault) from fault

    def _query(self, sql: str, arguments: Row) -> list[Row]:
        pipeline = self._pipeline or self._connect()
        ahead = self._read_ahead.get(sql) if self._open else None
        try:
            reply = (ahead.pop(frozenset(arguments.items()), None) if ahead else None) or pipeline.send(sql, arguments)
            if reply.result is None:
                self._exchange(pipeline)
        except _Faults as fault:
            raise self._explain(fault) from fault
        return pipeline.rows(reply)

    def _execute(self, sql: str, each: Sequence[Row]) -> None:
        assert self._pipeline
        for stale in [read for read in self._read_ahead if _tables(read) & _tables(sql)]:
            del self._read_ahead[stale]
        try:
            for arguments in each:
                self._pipeline.send(sql, arguments)
        except _Faults as fault:
            raise self._explain(fault) from fault

    def open_bell(self, id: str) -> Bell:
        bell = Channel(self._channel(id), self._lock(f"bell {id}"), self._read, self._release)
        self._bells[id] = bell
        if pipeline := self._pipeline:
            bell.attach(pipeline.socket)
            try:
                pipeline.send(_own("show_presence"), {"lock": bell.lock})
                if not self._open:
                    self._listen(pipeline)
                self._exchange(pipeline)
            except _Faults as fault:
                bell.close()
                raise self._explain(fault) from fault
        else:
            try:
                self._connect()
            except Refusal:
                bell.close()
                raise
        return bell

    def _listen(self, pipeline: Pipeline) -> None:
        """A rollback would undo a LISTEN, so each waits for the end of its transaction."""
        for bell in self._bells.values():
            if not bell.listening:
                pipeline.send(f"LISTEN {bell.name}")
                bell.listening = True

    def _read(self) -> None:
        if self._pipeline:
            try:
                self._pipeline.read()
                self._pass_on_rings(self._pipeline)
            except Cut:
                self._disconnect()

    def _release(self, bell: Channel) -> None:
        self._bells = {id: each for id, each in self._bells.items() if each is not bell}
        if self._pipeline:
            try:
                self._pipeline.send(_own("end_presence"), {"lock": bell.lock})
                self._pipeline.send(f"UNLISTEN {bell.name}")
                self._exchange(self._pipeline)
            except _Faults:
                self._disconnect()

    def open_bells(self, ids: Collection[str]) -> set[str]:
        others = {self._lock(f"bell {id}"): id for id in ids if id not in self._bells}
        held = self._query(_own("present"), {"locks": _array(others)}) if others else []
        return {others[row["lock"]] for row in held} | {id for id in ids if id in self._bells}

    def discard_bells(self, keep: Collection[str]) -> None:
        """A session that ends leaves nothing behind."""

    def close(self) -> None:
        self._disconnect()

    def _explain(self, fault: Cut | Failed) -> Refusal:
        url = without_password(self._url)
        if isinstance(fault, Cut):
            self._disconnect()
            return Interrupted(url, str(fault))
        where = f"the store at {url}"
        if fault.state in ("55P03", "40P01"):
            return Busy()
        if fault.state == "URL":
            return StoreFault(
                "store.address", f"the store's URL is not valid: {fault}", "postgresql://USER@HOST/DATABASE"
            )
        if fault.state == "ENCODING":
            return StoreFault(
                "store.encoding", f"{where} cannot hold all text: {fault}", "createdb -E UTF8 -T template0"
            )
        if fault.state == "53100":
            return StoreFault("store.full", f"the disk of {where} is full, so nothing was changed", "free some space")
        if fault.state == _NO_SUCH_TABLE:
            repair = f"restore the schema {self.schema}; a running server must then be started again"
            return StoreFault("store.gone", f"the board in {where} is not there any more", repair)
        if fault.state in ("42501", "25006"):
            repair = "connect to the primary, as a role that owns the team's schema or may create one"
            return StoreFault("store.unwritable", f"{where} cannot be written: {fault}", repair)
        if fault.state in ("54000", "22021"):
            return StoreFault("store.value", f"{where} cannot hold a value: {fault}", "use a shorter, plain text")
        return StoreFault("store.failed", f"{where} failed, so nothing was changed: {fault}", "see the database's log")
