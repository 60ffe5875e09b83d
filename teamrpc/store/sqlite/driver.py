"""The embedded store: one SQLite file in WAL mode, synced on every commit."""

import os
import sys
import time
from collections.abc import Callable, Collection, Sequence

import apsw

from teamrpc.protocol.refusal import Refusal
from teamrpc.store.base import FORMAT, LOCK_TIMEOUT, Bell, Busy, Row, Store, StoreFault, migrations, statement, storable
from teamrpc.store.sqlite import bells, write_lock

DATABASE = "board.db"
# A process that opens the store alone reads the whole log first, so the log is kept short.
_CHECKPOINT_PAGES = 200
# An idle listener is slow to wake. If there are at most this many, they are also rung before the disk syncs.
_RUNG_EARLY = 2


def _is_plainly_local(path: str) -> bool:
    """On a block device, or on macOS the system's own. It spares most commands a look at the table of mounts."""
    device = os.stat(path).st_dev
    return os.major(device) != 0 if sys.platform == "linux" else device == os.stat("/var").st_dev


class SQLite(Store):
    """The store in `folder`, made on first use; with no folder, an empty one in memory."""

    def __init__(self, folder: str | None, clock: Callable[[], float] = time.time) -> None:
        self._folder = folder
        self._path = f"{folder}/{DATABASE}"
        self._clock = clock
        self._lock: int | None = None
        self._log_pages = 0
        self._names: dict[str, list[str]] = {}
        if storable(self._path) != self._path:
            message = f"SQLite cannot open {storable(self._path)}, because that path is not valid UTF-8"
            raise StoreFault("store.path", message, "rename the folder, or set TEAM_STORE to another")
        try:
            self._db = self._open() if folder else self._new(":memory:")
        except (apsw.Error, OSError) as error:
            raise self._explain(error) from error
        self._cursor = self._db.cursor()

    def _open(self) -> apsw.Connection:
        exists = os.path.exists(self._path)
        if not (exists and _is_plainly_local(self._path)):
            from teamrpc.store.sqlite import mounts

            mounts.require_local(f"{self._folder}")
        if not exists:
            self._create()
        self._inode = os.stat(self._path).st_ino
        db = apsw.Connection(self._path, flags=apsw.SQLITE_OPEN_READWRITE, statementcachesize=256)
        db.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
        # Plans then ignore the arguments. Otherwise a query with a LIMIT or a partial index is compiled on every run.
        db.config(apsw.SQLITE_DBCONFIG_ENABLE_QPSG, 1)
        db.set_busy_timeout(5000)
        db.execute("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA journal_size_limit = 4194304").fetchall()
        db.set_wal_hook(self._note_log_size)
        return db

    @staticmethod
    def _new(path: str) -> apsw.Connection:
        db = apsw.Connection(path)
        with db:
            db.execute("".join(migrations(0)))
        return db

    def _create(self) -> None:
        """Build the file under another name and then rename it, so that no process sees half a schema."""
        from teamrpc.protocol import disk

        for folder in (f"{self._folder}", f"{self._folder}/bells"):
            try:
                os.mkdir(folder, 0o700)
            except FileExistsError:
                pass
        lock = write_lock.enter(f"{self._folder}/lock", LOCK_TIMEOUT)
        try:
            if os.path.exists(self._path):
                return
            draft = f"{self._path}.new"
            for stale in (f"{self._path}-wal", f"{self._path}-shm", f"{draft}-journal"):
                if os.path.exists(stale):
                    os.unlink(stale)
            os.close(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600))
            db = self._new(draft)
            db.execute("PRAGMA journal_mode = WAL").fetchall()
            db.close()
            os.rename(draft, self._path)
            for folder in (f"{self._folder}", f"{self._folder}/.."):
                descriptor = os.open(folder, os.O_RDONLY)
                disk.flush(descriptor)
                os.close(descriptor)
        finally:
            os.close(lock)

    def begin(self, write: bool, timeout: float = LOCK_TIMEOUT) -> dict[str, str]:
        try:
            if self._folder:
                if os.stat(self._path).st_ino != self._inode:
                    raise FileNotFoundError
                if write:
                    self._lock = write_lock.enter(f"{self._folder}/lock", min(timeout, self.patience))
            self._cursor.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            facts: dict[str, str] = dict(self._cursor.execute(statement("facts.all")))
            self.writing, self.now = write, self._clock()
            if facts["format"] == str(FORMAT):
                return facts
            scripts = migrations(int(facts["format"]))
            if write:
                self._cursor.execute("".join(scripts)).fetchall()
            else:
                self.rollback()
                self.begin(True)
            self.commit(())
            return self.begin(write, timeout)
        except (apsw.Error, OSError) as error:
            raise self._explain(error) from error

    def commit(self, ring: Collection[str]) -> None:
        if len(ring) <= _RUNG_EARLY:
            self._ring(ring)
        try:
            self._cursor.execute("COMMIT")
        except apsw.Error as error:
            raise self._explain(error) from error
        self._ring(ring)
        if self.writing and self._log_pages > _CHECKPOINT_PAGES:
            self._restart_log()
        self._unlock()

    def _ring(self, ids: Collection[str]) -> None:
        for id in ids:
            bells.reach(f"{self._folder}/bells/{id}", ring=True)

    def rollback(self) -> None:
        try:
            if self._db.in_transaction:
                self._cursor.execute("ROLLBACK")
        finally:
            self._unlock()

    def _unlock(self) -> None:
        self.writing = False
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None

    def _note_log_size(self, db: apsw.Connection, name: str, pages: int) -> int:
        self._log_pages = pages
        return apsw.SQLITE_OK

    def _restart_log(self) -> None:
        """Checkpoint, then write at once: the next process would forget the checkpoint, and the log would only grow."""
        try:
            logged, copied = self._db.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_PASSIVE)
            if logged == copied:
                self._cursor.execute("PRAGMA user_version = 0")
        except apsw.Error:
            pass  # The commit stands in the log, and the next writer tries again.

    def _query(self, sql: str, arguments: Row) -> list[Row]:
        try:
            cursor = self._cursor.execute(sql, arguments)
            if sql not in self._names:
                try:
                    self._names[sql] = [column[0] for column in cursor.get_description()]
                except apsw.ExecutionCompleteError:
                    return []
            names = self._names[sql]
            return [dict(zip(names, row)) for row in cursor]  # noqa: B905 (the keyword makes zip slower)
        except apsw.Error as error:
            raise self._explain(error) from error

    def _execute(self, sql: str, each: Sequence[Row]) -> None:
        try:
            self._cursor.executemany(sql, each)
        except apsw.Error as error:
            raise self._explain(error) from error

    def open_bell(self, id: str) -> Bell:
        try:
            os.makedirs(f"{self._folder}/bells", 0o700, exist_ok=True)
            return bells.FileBell(f"{self._folder}/bells/{id}")
        except OSError as error:
            raise self._explain(error) from error

    def open_bells(self, ids: Collection[str]) -> set[str]:
        return {id for id in ids if bells.reach(f"{self._folder}/bells/{id}")}

    def discard_bells(self, keep: Collection[str]) -> None:
        if os.path.isdir(f"{self._folder}/bells"):
            bells.discard_dead(f"{self._folder}/bells", keep)

    def close(self) -> None:
        self._db.close(force=True)
        self._unlock()

    def _explain(self, error: Exception) -> Refusal:
        where = f"the store in {self._folder}"
        if isinstance(error, apsw.BusyError):
            return Busy()
        if isinstance(error, apsw.FullError) or getattr(error, "errno", None) == 28:
            return StoreFault("store.full", f"the disk of {where} is full, so nothing was changed", "free some space")
        if isinstance(error, (apsw.CorruptError, apsw.NotADBError)) or "no such table" in str(error):
            repair = "see docs/recovery.md; the file was not touched"
            return StoreFault("store.damaged", f"{where} is damaged: {error}", repair)
        if isinstance(error, FileNotFoundError):
            repair = "put the folder back, or check TEAM_STORE; a running server must then be started again"
            return StoreFault("store.gone", f"{where} is not there, or has been replaced", repair)
        repair = f"make {self._folder} writable, with space to spare (in an agent's sandbox: team setup HOST)"
        return StoreFault("store.unwritable", f"{where} cannot be written: {error}", repair)
