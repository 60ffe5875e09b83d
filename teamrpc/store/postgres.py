"""The shared store: a schema for each team in a PostgreSQL database, with an advisory lock on which writers queue."""

import os
import re
import time
from collections.abc import Callable, Collection, Sequence
from hashlib import sha256

from teamrpc.refusal import Refusal
from teamrpc.store.address import without_password
from teamrpc.store.base import (
    FORMAT,
    PATIENCE,
    Bell,
    Busy,
    Interrupted,
    Row,
    Store,
    Unreachable,
    migrations,
    statement,
)
from teamrpc.store.channels import Channel
from teamrpc.store.pipeline import Cut, Failed, Pipeline

_TIME_TO_SETTLE = 10.0
"""How long a commit that lost its answer waits for the database to come back and say what became of it."""
_NO_SUCH_TABLE = "42P01"
_Faults = (Cut, Failed)


def _own(name: str) -> str:
    return statement(f"postgres.{name}")


def _in_dialect(script: str) -> str:
    """As in SQLite, integers have 64 bits and text sorts by its bytes, whatever the database's collation."""
    return re.sub(r"\bTEXT\b", 'TEXT COLLATE "C"', re.sub(r"\bINTEGER\b", "BIGINT", script))


def _array(items: Collection[object]) -> str:
    return "{" + ",".join(map(str, items)) + "}"


class PostgreSQL(Store):
    """The board of `team`, a project and a session, made on first use. `clock` stands in for the database's."""

    def __init__(self, url: str, team: tuple[str, str], clock: Callable[[], float] | None = None) -> None:
        self._url, self._clock = url, clock
        self._digest = sha256("\0".join(team).encode()).hexdigest()[:16]
        self.schema = f"team_{re.sub('[^a-z0-9]+', '_', team[0].lower())[:32]}_{self._digest}"
        self._link: Pipeline | None = None
        self._backend: Row | None = None
        self._bells: dict[str, Channel] = {}
        self._open = self._existed = False
        self._transaction_id = 0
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
            link = self._link = Pipeline(self._url)
            if link.encoding != "UTF8":
                raise Failed("ENCODING", f"its encoding is {link.encoding}")
            backend = link.send(_own("session"), {"schema": self.schema})
            if self._backend:  # The server may not have noticed that it is lost, and it holds our locks.
                link.send(_own("end_backend"), self._backend)
            for bell in self._bells.values():
                link.send(_own("show_presence"), {"lock": bell.lock})
            self._listen(link)
            link.exchange()
        except Failed as fault:
            self._disconnect()
            raise self._explain(fault) from fault
        except Cut as fault:
            self._disconnect()
            if (ended := time.monotonic()) - began > 2:  # One call is several transactions; only the first waits.
                self._down = (ended + 1, str(fault))
            raise Unreachable(without_password(self._url), str(fault)) from fault
        [self._backend] = link.rows(backend)
        self.up_since = self._backend["up_since"]
        for bell in self._bells.values():
            bell.attach(link.socket)
            bell.ring()
        return link

    def _disconnect(self) -> None:
        link, self._link = self._link, None
        self._open = self.writing = False
        for bell in self._bells.values():
            bell.detach()
        if link:
            link.close()

    def _exchange(self, link: Pipeline, patience: float = 0) -> None:
        try:
            link.exchange(patience)
        except (Cut, Failed):
            raise
        except BaseException:  # Ctrl-C, with answers still on their way
            self._disconnect()
            raise
        self._pass_on_rings(link)

    def _pass_on_rings(self, link: Pipeline) -> None:
        if self._bells and (rung := link.notified()):
            for bell in self._bells.values():
                if bell.name in rung:
                    bell.ring()

    def _take_turn(self, link: Pipeline, patience: float) -> None:
        """At READ COMMITTED, each statement behind the lock sees all that the writers before it did."""
        link.send("BEGIN ISOLATION LEVEL READ COMMITTED", {})
        link.send(_own("take_turn"), {"lock": self._lock("turn"), "limit": max(1, int(patience * 1000))})

    def begin(self, write: bool, patience: float = PATIENCE) -> dict[str, str]:
        link = self._link or self._connect()
        try:
            self._open = True
            if write:
                self._take_turn(link, patience)
            else:
                link.send("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", {})
            stored = link.send(statement("facts.all"), {})
            moment = link.send(_own("writing_moment" if write else "moment"), {})
            try:
                self._exchange(link, patience if write else 0)
                facts = {row["id"]: row["value"] for row in link.rows(stored)}
            except Failed as fault:
                if fault.state != _NO_SUCH_TABLE or self._existed:
                    raise
                facts = {}
            if facts.get("format") != str(FORMAT):
                self._migrate(link)
                return self.begin(write, patience)
        except _Faults as fault:
            raise self._explain(fault) from fault
        [row] = link.rows(moment)
        self._existed, self._transaction_id = True, row.get("transaction", 0)
        self.writing, self.now = write, self._clock() if self._clock else row["now"]
        return facts

    def _migrate(self, link: Pipeline) -> None:
        link.send("ROLLBACK")
        self._take_turn(link, PATIENCE)
        found = link.send(_own("schema"), {"schema": self.schema})
        self._exchange(link, PATIENCE)
        [schema], stored_format = link.rows(found), 0
        if schema["filled"]:
            facts = self._query(statement("facts.all"), {})
            stored_format = next(int(row["value"]) for row in facts if row["id"] == "format")
        else:
            if not schema["made"]:  # An administrator may have made it, for a role that cannot.
                link.send(f"CREATE SCHEMA {self.schema}")
            link.send(_own("create_receipts"))
        for script in migrations(stored_format):
            link.send(f"DO $script$ BEGIN\n{_in_dialect(script)}\nEND $script$")
        link.send("COMMIT")
        self._exchange(link, PATIENCE)

    def commit(self, ring: Collection[str]) -> None:
        link = self._link
        assert link
        if not self.writing:
            self.rollback()
            return
        receipt = {"transaction": self._transaction_id, "token": os.urandom(8).hex()}
        try:
            link.send(_own("leave_receipt"), receipt)
            if ring:
                link.send(_own("ring"), {"channels": _array([self._channel(id) for id in ring])})
            self._listen(link)
            link.send("COMMIT", {})
            self._exchange(link)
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
                link = self._connect()
                self._take_turn(link, left)
                reply = link.send(_own("receipt"), receipt)
                link.send("COMMIT")
                self._exchange(link, left)
            except (Refusal, *_Faults):
                self._disconnect()
                time.sleep(0.1)
                continue
            found = link.rows(reply)
            if found and found[0]["transaction"] > receipt["transaction"]:
                break  # a later receipt has taken its place
            return bool(found) and found[0]["token"] == receipt["token"]
        message = f"the connection to {without_password(self._url)} was lost while committing"
        repair = "when it is back, `team log` shows what was done; a call with a `key` is safe to repeat"
        raise Refusal("store.unknown", f"{message}; whether the change was made is not known", repair)

    def rollback(self) -> None:
        link, was_open = self._link, self._open
        self._open = self.writing = False
        if not (link and was_open):
            return
        try:
            link.send("ROLLBACK")
            self._listen(link)
            if self._bells:  # An answer left unread would sound like a ring.
                self._exchange(link)
            else:
                link.dispatch()
        except _Faults:
            self._disconnect()

    def _query(self, sql: str, arguments: Row) -> list[Row]:
        link = self._link or self._connect()
        try:
            reply = link.send(sql, arguments)
            self._exchange(link)
        except _Faults as fault:
            raise self._explain(fault) from fault
        return link.rows(reply)

    def _execute(self, sql: str, each: Sequence[Row]) -> None:
        assert self._link
        try:
            for arguments in each:
                self._link.send(sql, arguments)
        except _Faults as fault:
            raise self._explain(fault) from fault

    def open_bell(self, id: str) -> Bell:
        bell = Channel(self._channel(id), self._lock(f"bell {id}"), self._read, self._release)
        self._bells[id] = bell
        if link := self._link:
            bell.attach(link.socket)
            try:
                link.send(_own("show_presence"), {"lock": bell.lock})
                if not self._open:
                    self._listen(link)
                self._exchange(link)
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

    def _listen(self, link: Pipeline) -> None:
        """A rollback would undo a LISTEN, so each waits for the end of its transaction."""
        for bell in self._bells.values():
            if not bell.listening:
                link.send(f"LISTEN {bell.name}")
                bell.listening = True

    def _read(self) -> None:
        if self._link:
            try:
                self._link.read()
                self._pass_on_rings(self._link)
            except Cut:
                self._disconnect()

    def _release(self, bell: Channel) -> None:
        self._bells = {id: each for id, each in self._bells.items() if each is not bell}
        if self._link:
            try:
                self._link.send(_own("end_presence"), {"lock": bell.lock})
                self._link.send(f"UNLISTEN {bell.name}")
                self._exchange(self._link)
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
            return Refusal("store.address", f"the store's URL is not valid: {fault}", "postgresql://USER@HOST/DATABASE")
        if fault.state == "ENCODING":
            return Refusal("store.encoding", f"{where} cannot hold all text: {fault}", "createdb -E UTF8 -T template0")
        if fault.state == "53100":
            return Refusal("store.full", f"the disk of {where} is full, so nothing was changed", "free some space")
        if fault.state == _NO_SUCH_TABLE:
            repair = f"restore the schema {self.schema}; a running server must then be started again"
            return Refusal("store.gone", f"the board in {where} is not there any more", repair)
        if fault.state in ("42501", "25006"):
            repair = "connect to the primary, as a role that owns the team's schema or may create one"
            return Refusal("store.unwritable", f"{where} cannot be written: {fault}", repair)
        if fault.state in ("54000", "22021"):
            return Refusal("store.value", f"{where} cannot hold a value: {fault}", "use a shorter, plain text")
        return Refusal("store.failed", f"{where} failed, so nothing was changed: {fault}", "see the database's log")
