"""A link on loopback that can be cut, slowed or made to drop answers, and that counts its round trips."""

import socket
import threading
import time
from contextlib import suppress


class Proxy:
    def __init__(self, target_port):
        self._target = ("127.0.0.1", target_port)
        self._server = socket.create_server(("127.0.0.1", 0))
        self._sockets = []
        self.port = self._server.getsockname()[1]
        self.round_trips = self.refused = 0
        self.delay = 0.0
        """Seconds that each round trip takes."""
        self.down = self.mute = False
        self.cut_at = None
        """A round trip's number, and whether its `request` or its `answer` is lost. The server is not told."""
        self.down_after_cut = False
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                client = self._server.accept()[0]
                try:
                    if self.down:
                        raise OSError
                    server = socket.create_connection(self._target)
                except OSError:
                    self.refused += 1
                    client.close()
                    continue
                self._sockets += [client, server]
                state = {"answered": True, "deaf": False}
                for source, sink in ((client, server), (server, client)):
                    source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._carry, args=(source, sink, client, state), daemon=True).start()

    def _carry(self, source, sink, client, state):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if source is not client:
                    state["answered"] = True
                elif state["answered"]:
                    state["answered"] = False
                    self.round_trips += 1
                    time.sleep(self.delay)
                    if self.cut_at and self.cut_at[0] == self.round_trips:
                        state["deaf"], lost, self.cut_at = True, self.cut_at[1], None
                        self.down = self.down_after_cut
                        if lost == "request":
                            _end(client)
                            return
                if state["deaf"] and source is not client:
                    _end(client)
                    return
                if source is client or not self.mute:
                    sink.sendall(data)
        if not state["deaf"]:
            _end(sink)

    def cut(self):
        sockets, self._sockets = self._sockets, []
        for each in sockets:
            _end(each)
            each.close()

    def close(self):
        _end(self._server)
        self._server.close()
        self.cut()


def _end(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
