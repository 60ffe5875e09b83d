"""A team's connection to PostgreSQL, made again whenever it is lost, with the locks and bells that live on it."""

import re
import time
from collections.abc import Callable
from hashlib import sha256

from teamrpc.protocol.refusal import Refusal
from teamrpc.store.base import Bell, Interrupted, Row, Unreachable, statement
from teamrpc.store.postgres import errors, pooler
from teamrpc.store.postgres.bells import Channel
from teamrpc.store.postgres.pipeline import ConnectionLost, Pipeline, Reply, StatementFailed
from teamrpc.store.postgres.url import without_password

FAULTS = (ConnectionLost, StatementFailed)
_WRITE_LOCK = "turn"
"""Every release derives the advisory lock's key from this text, so it must never change."""


def own_statement(name: str) -> str:
    return statement(f"postgres.{name}")


class Session:
    def __init__(self, url: str, team: tuple[str, str], on_disconnect: Callable[[], None]) -> None:
        self._url, self.shown_url = url, without_password(url)
        self._on_disconnect = on_disconnect
        self._digest = sha256("\0".join(team).encode()).hexdigest()[:16]
        self.schema = f"team_{re.sub('[^a-z0-9]+', '_', team[0].lower())[:32]}_{self._digest}"
        self.pipeline: Pipeline | None = None
        self.in_transaction = False
        self.up_since = 0.0
        self.bells: dict[str, Channel] = {}
        self._backend: Row | None = None
        self._whose: Reply | None = None
        self._retry_at, self._last_failure = 0.0, ""

    def _lock_key(self, name: str) -> int:
        return int.from_bytes(sha256(f"{self._digest} {name}".encode()).digest()[:8], signed=True)

    def bell_lock(self, id: str) -> int:
        return self._lock_key(f"bell {id}")

    def channel(self, id: str) -> str:
        return f"team_{self.bell_lock(id) % 2**64:x}"

    def connect(self) -> Pipeline:
        began = time.monotonic()
        if began < self._retry_at:
            raise Unreachable(self.shown_url, self._last_failure)
        try:
            pipeline = self.pipeline = Pipeline(self._url)
            if pipeline.encoding != "UTF8":
                raise StatementFailed("ENCODING", f"its encoding is {pipeline.encoding}")
            is_direct = self._is_direct(pipeline)
            backend = pipeline.send(own_statement("session"), {"schema": self.schema, "token": pipeline.token})
            # The server may not have noticed that the last connection is lost, and that one holds our locks.
            # A pooler may have given it to another client since.
            if self._backend and is_direct:
                pipeline.send(own_statement("end_backend"), self._backend)
            for bell in self.bells.values():
                pipeline.send(own_statement("show_presence"), {"lock": bell.lock})
            self.listen(pipeline)
            pipeline.exchange()
        except StatementFailed as fault:
            self.disconnect()
            raise self.explain(fault) from fault
        except ConnectionLost as fault:
            self.disconnect()
            if (ended := time.monotonic()) - began > 2:  # One call is several transactions; only the first waits.
                self._retry_at, self._last_failure = ended + 1, str(fault)
            raise Unreachable(self.shown_url, str(fault)) from fault
        [self._backend] = pipeline.rows(backend)
        self.up_since = self._backend["up_since"]
        for bell in self.bells.values():
            bell.attach(pipeline.socket)
            bell.ring()
        return pipeline

    def _is_direct(self, pipeline: Pipeline) -> bool:
        """Whether no pooler is in between. One that shares sessions is refused before anything is set in them."""
        backend = pooler.backend_of(pipeline)
        if backend != pipeline.announced_backend and pooler.shares_sessions(self._url, pipeline, backend):
            self.disconnect()
            raise errors.pooled(self.shown_url)
        return backend == pipeline.announced_backend

    def disconnect(self) -> None:
        pipeline, self.pipeline = self.pipeline, None
        self.in_transaction, self._whose = False, None
        self._on_disconnect()
        for bell in self.bells.values():
            bell.detach()
        if pipeline:
            pipeline.close()

    def exchange(self, pipeline: Pipeline) -> None:
        try:
            pipeline.exchange()
        except ConnectionLost:
            raise
        except StatementFailed:
            self._require_own_session(pipeline)
            raise
        except BaseException:  # Ctrl-C, with answers still on their way
            self.disconnect()
            raise
        self._require_own_session(pipeline)
        self._pass_on_rings(pipeline)

    def _require_own_session(self, pipeline: Pipeline) -> None:
        """A busy pooler can pass the test at connecting, so each transaction checks again before it writes."""
        whose, self._whose = self._whose, None
        if whose and any(row["token"] != pipeline.token for row in pipeline.rows(whose)):
            self.disconnect()
            raise errors.pooled(self.shown_url)

    def _pass_on_rings(self, pipeline: Pipeline) -> None:
        if self.bells and (rung := pipeline.notified()):
            for bell in self.bells.values():
                if bell.name in rung:
                    bell.ring()

    def begin(self, pipeline: Pipeline, isolation: str) -> None:
        pipeline.send(f"BEGIN ISOLATION LEVEL {isolation}", {})
        self._whose = pipeline.send(own_statement("whose_session"), {})

    def begin_writing(self, pipeline: Pipeline, timeout: float) -> None:
        """Queue BEGIN and the write lock. At READ COMMITTED, what follows sees all that earlier writers did."""
        self.begin(pipeline, "READ COMMITTED")
        pipeline.send(
            own_statement("lock_for_writing"),
            {"lock": self._lock_key(_WRITE_LOCK), "limit": max(1, int(timeout * 1000))},
            timeout,
        )

    def open_bell(self, id: str) -> Bell:
        bell = Channel(self.channel(id), self.bell_lock(id), self._read_rings, self._release_bell)
        self.bells[id] = bell
        if pipeline := self.pipeline:
            bell.attach(pipeline.socket)
            try:
                pipeline.send(own_statement("show_presence"), {"lock": bell.lock})
                if not self.in_transaction:
                    self.listen(pipeline)
                self.exchange(pipeline)
            except FAULTS as fault:
                bell.close()
                raise self.explain(fault) from fault
        else:
            try:
                self.connect()
            except Refusal:
                bell.close()
                raise
        return bell

    def listen(self, pipeline: Pipeline) -> None:
        """A rollback would undo a LISTEN, so each waits for the end of its transaction."""
        for bell in self.bells.values():
            if not bell.listening:
                pipeline.send(f"LISTEN {bell.name}")
                bell.listening = True

    def _read_rings(self) -> None:
        if self.pipeline:
            try:
                self.pipeline.read()
                self._pass_on_rings(self.pipeline)
            except ConnectionLost:
                self.disconnect()

    def _release_bell(self, bell: Channel) -> None:
        self.bells = {id: each for id, each in self.bells.items() if each is not bell}
        if self.pipeline:
            try:
                self.pipeline.send(own_statement("end_presence"), {"lock": bell.lock})
                self.pipeline.send(f"UNLISTEN {bell.name}")
                self.exchange(self.pipeline)
            except FAULTS:
                self.disconnect()

    def explain(self, fault: ConnectionLost | StatementFailed) -> Refusal:
        """The refusal for a fault. A lost connection is closed, so that the next call makes a new one."""
        if isinstance(fault, StatementFailed):
            return errors.explain(fault, self.shown_url, self.schema)
        self.disconnect()
        return Interrupted(self.shown_url, str(fault))
