"""One connection to PostgreSQL in libpq's pipeline mode: statements queue, and one round trip answers them all.

psycopg's cursors would wait for ever on a server that has stopped answering, so this drives its `pq` layer.
"""

import os
import re
import select
from collections import deque
from functools import lru_cache
from typing import Any

import psycopg
from psycopg import pq
from psycopg.adapt import Transformer
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.numeric import FloatLoader

from teamrpc.store.base import Row
from teamrpc.store.postgres import certificates

SILENCE = 10.0
"""A server that says nothing for this long is taken for lost."""

# The URL may say otherwise.
_DEFAULTS = {
    "connect_timeout": 4,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 10_000,
    "fallback_application_name": "teamrpc",
}
_COMMENT_STRING_OR_NAME = re.compile(r"--.*|'[^']*'|(?<!:):([a-z_]\w*)")
_ENDS_THE_SESSION = ("FATAL", "PANIC")


class ConnectionLost(Exception):
    """The connection could not be made, or has been lost."""


class StatementFailed(Exception):
    """The server refused a statement, and skipped those behind it."""

    def __init__(self, state: str, message: str) -> None:
        super().__init__(message)
        self.state = state


class Reply:
    """The answer to a queued statement. It has its result after the next exchange."""

    result: pq.abc.PGresult | None = None
    prepares: str | None = None
    timeout = 0.0


@lru_cache(maxsize=1024)
def _numbered(sql: str) -> tuple[bytes, list[str]]:
    """The statement with `$1` for `:name`, and the names in that order."""
    numbers: dict[str, int] = {}
    text = _COMMENT_STRING_OR_NAME.sub(
        lambda found: f"${numbers.setdefault(found[1], len(numbers) + 1)}" if found[1] else found[0], sql
    )
    return text.encode(), list(numbers)


def _text(value: object) -> bytes | None:
    """Values go untyped, so that each takes its column's type as it does in SQLite."""
    if isinstance(value, str):
        if "\0" in value:  # libpq would end the text there
            raise StatementFailed("22021", "a text holds a NUL character")
        return value.encode()
    return None if value is None else b"%d" % value if isinstance(value, int) else repr(value).encode()


class Pipeline:
    def __init__(self, url: str) -> None:
        try:
            given: dict[str, Any] = {**_DEFAULTS, **conninfo_to_dict(url), "client_encoding": "utf8"}
        except psycopg.Error:
            raise StatementFailed("URL", "libpq cannot read it") from None  # its own message may quote the password
        try:
            self._connection = psycopg.connect(autocommit=True, **{**given, **certificates.system_roots(given)})
        except psycopg.Error as error:
            raise ConnectionLost(_reason(error)) from None
        self._connection.adapters.register_loader("numeric", FloatLoader)
        self._loader = Transformer(self._connection)
        self._libpq = self._connection.pgconn
        self._libpq.enter_pipeline_mode()
        self.socket = self._libpq.socket
        self.encoding = self._connection.info.parameter_status("server_encoding")
        self._prepared: dict[str, bytes] = {}
        self.announced_backend = self._libpq.backend_pid
        """The server process's id, unless a pooler has made one up."""
        self.token = os.urandom(8).hex()
        """It names this connection, so that what another has left in a pooled session is never taken for its own."""
        self._last_name = 0
        self._awaited: deque[Reply] = deque()
        self._open_batches = 0

    def send(self, sql: str, arguments: Row | None = None, timeout: float = 0) -> Reply:
        """Queue a statement. With `arguments` it is prepared, and with `timeout` it may block for that long."""
        try:
            if arguments is None:
                self._libpq.send_query_params(sql.encode(), None)
            else:
                text, names = _numbered(sql)
                values = [_text(arguments[name]) for name in names]
                name = self._prepared.get(sql) or self._prepare(sql, text)
                if timeout:  # The answers before it come at once, and tell a long queue from a dead server.
                    self._libpq.send_flush_request()
                self._libpq.send_query_prepared(name, values)
        except psycopg.OperationalError as error:
            raise ConnectionLost(_reason(error)) from None
        self._awaited.append(reply := Reply())
        reply.timeout = timeout
        return reply

    def _prepare(self, sql: str, text: bytes) -> bytes:
        self._last_name += 1
        name = self._prepared[sql] = f"s{self.token}_{self._last_name}".encode()
        self._libpq.send_prepare(name, text)
        self._awaited.append(Reply())
        self._awaited[-1].prepares = sql
        return name

    @property
    def is_idle(self) -> bool:
        return not self._awaited

    def dispatch(self) -> None:
        """Send what is queued, and leave the answers to the next exchange."""
        try:
            self._libpq.pipeline_sync()
        except psycopg.OperationalError as error:
            raise ConnectionLost(_reason(error)) from None
        self._open_batches += 1

    def exchange(self, silence: float | None = None) -> None:
        """Send what is queued, and wait for every answer."""
        self.dispatch()
        failure: StatementFailed | None = None
        try:
            while self._open_batches:
                result = self._next_result((silence or SILENCE) + (self._awaited[0].timeout if self._awaited else 0))
                if result.status == pq.ExecStatus.PIPELINE_SYNC:
                    self._open_batches -= 1
                    continue
                if result.status == pq.ExecStatus.FATAL_ERROR:
                    failure = failure or _failure(result)
                reply = self._awaited.popleft()
                reply.result = result
                if reply.prepares and result.status != pq.ExecStatus.COMMAND_OK:
                    del self._prepared[reply.prepares]
        except psycopg.OperationalError as error:
            raise ConnectionLost(_reason(error)) from None
        if failure:
            raise failure

    def _next_result(self, silence: float) -> pq.abc.PGresult:
        libpq = self._libpq
        while True:
            while libpq.is_busy():
                poll = select.poll()
                poll.register(self.socket, select.POLLIN | (select.POLLOUT if libpq.flush() else 0))
                if not libpq.is_busy():  # a flush may read, too
                    break
                if not poll.poll(silence * 1000):
                    raise ConnectionLost(f"it has not answered for {silence:.0f}s")
                libpq.consume_input()
            if result := libpq.get_result():
                if result.status == pq.ExecStatus.FATAL_ERROR and _ends_connection(result):
                    raise ConnectionLost(str(_failure(result)))
                return result
            if libpq.status != pq.ConnStatus.OK:
                raise ConnectionLost("the connection was closed")

    def rows(self, reply: Reply) -> list[Row]:
        result = reply.result
        assert result is not None
        if not result.ntuples:
            return []
        names = [(result.fname(column) or b"").decode() for column in range(result.nfields)]
        self._loader.set_pgresult(result)
        rows = self._loader.load_rows(0, result.ntuples, lambda values: dict(zip(names, values, strict=True)))
        self._loader.set_pgresult(None)
        result.clear()
        return rows

    def read(self) -> None:
        """Read what the server has sent on its own, such as notifications."""
        try:
            self._libpq.consume_input()
        except psycopg.OperationalError as error:
            raise ConnectionLost(_reason(error)) from None

    def notified(self) -> set[str]:
        """The channels that were notified since the last look."""
        return {notice.relname.decode() for notice in iter(self._libpq.notifies, None)}

    def close(self) -> None:
        self._connection.close()


def _field(result: pq.abc.PGresult, field: pq.DiagnosticField) -> str:
    return (result.error_field(field) or b"").decode(errors="replace")


def _ends_connection(result: pq.abc.PGresult) -> bool:
    """An error with no SQLSTATE is libpq's own, about the connection."""
    severity = _field(result, pq.DiagnosticField.SEVERITY_NONLOCALIZED)
    return severity in _ENDS_THE_SESSION or not _field(result, pq.DiagnosticField.SQLSTATE)


def _failure(result: pq.abc.PGresult) -> StatementFailed:
    message = _field(result, pq.DiagnosticField.MESSAGE_PRIMARY) or "the connection was closed"
    return StatementFailed(_field(result, pq.DiagnosticField.SQLSTATE), message)


def _reason(error: Exception) -> str:
    return " ".join(str(error).partition("\n")[0].rpartition("failed: ")[2].removeprefix("FATAL:").split())
