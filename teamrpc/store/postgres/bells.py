"""Bells across machines: a LISTEN channel to be rung on, and a session's advisory lock to show that it is alive."""

import os
import selectors
from collections.abc import Callable

from teamrpc.store.base import Bell


class Channel(Bell):
    """It shares the store's connection, so that a member costs the database only one.

    Its descriptor is a selector's, which stays the same when the connection is replaced. Behind it are the socket, and
    a pipe for the rings that were read along with some query's answer.
    """

    def __init__(self, name: str, lock: int, read: Callable[[], None], release: Callable[["Channel"], None]) -> None:
        self.name, self.lock = name, lock
        self.listening = False
        self._read, self._release = read, release
        self._socket: int | None = None
        self._pipe_out, self._pipe_in = os.pipe()
        for end in (self._pipe_out, self._pipe_in):
            os.set_blocking(end, False)
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._pipe_out, selectors.EVENT_READ)

    def attach(self, socket: int) -> None:
        self._socket = socket
        self._selector.register(socket, selectors.EVENT_READ)

    def detach(self) -> None:
        """The connection is lost, and with it any ring that was on its way."""
        if self._socket is not None:
            self._selector.unregister(self._socket)
            self.ring()
        self._socket, self.listening, self.lapsed = None, False, True

    def ring(self) -> None:
        try:
            os.write(self._pipe_in, b"!")
        except BlockingIOError:
            pass

    def fileno(self) -> int:
        return self._selector.fileno()

    def drain(self) -> None:
        self._read()
        try:
            os.read(self._pipe_out, 65536)
        except BlockingIOError:
            pass

    def close(self) -> None:
        self._release(self)
        self._selector.close()
        os.close(self._pipe_out)
        os.close(self._pipe_in)
