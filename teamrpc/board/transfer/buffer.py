"""The text of an export, import or adoption. It can be far larger than a frame, so it is kept in a temporary file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

from teamrpc.board.tx import ConnectionState
from teamrpc.protocol import limits
from teamrpc.protocol.refusal import Refusal

_IN_MEMORY = 8 * 1024 * 1024


@contextmanager
def use(connection: ConnectionState, command: str, offset: int) -> Iterator[IO[bytes]]:
    """The connection's file for this command, at `offset`. At 0 it starts afresh, so a rule may run twice."""
    from tempfile import SpooledTemporaryFile

    if not offset:
        discard(connection, command)
        connection.buffers[command] = SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115 (it outlives this call)
    file = connection.buffers.get(command)
    if not file or offset > file.seek(0, os.SEEK_END):
        raise Refusal(f"{command}.cursor", f"this connection has no {command} that reaches there", "start again")
    try:
        file.seek(offset)
        yield file
    except OSError as error:
        discard(connection, command)
        message = f"the {command} does not fit in the temporary folder: {error.strerror}"
        raise Refusal(f"{command}.spool", message, "free some space, or set TMPDIR") from None


def write(connection: ConnectionState, command: str, text: str, cursor: int | str) -> str:
    """Take in one part of the text, and return the cursor for the next."""
    with use(connection, command, limits.number("cursor", cursor)) as file:
        file.write(text.encode())
        return str(file.truncate())


def rewound(connection: ConnectionState, command: str) -> IO[bytes]:
    """The file that `write` has filled, ready to be read."""
    connection.buffers[command].seek(0)
    return connection.buffers[command]


def discard(connection: ConnectionState, command: str) -> None:
    if file := connection.buffers.pop(command, None):
        with suppress(OSError):
            file.close()
