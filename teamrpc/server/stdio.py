"""The pipes and the event loop. No thread is used: inside some agents' sandboxes, one cannot wake the loop."""

import asyncio
import os
import select
import selectors
from collections.abc import Callable

from teamrpc.protocol import frames
from teamrpc.server import guard, lifecycle, lsp_features, team_methods
from teamrpc.server.server import TeamServer
from teamrpc.workspace import client_process, processes, signals

_BACKLOG_FOR_NOTIFICATIONS = 64 * 1024
_BACKLOG_FOR_REQUESTS = 4 * 1024 * 1024


class Stdio:
    """A client that stops reading is sent no more notifications, and then has no more requests read."""

    def __init__(self, loop: asyncio.AbstractEventLoop, root: str | None, for_person: bool) -> None:
        self._loop = loop
        self._frames = frames.Frames()
        self._unsent = bytearray()
        self._bell: int | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._slice_timer: asyncio.TimerHandle | None = None
        self._client_timer: asyncio.TimerHandle | None = None
        self._stalled = False
        self.exit_code = 0
        self.server = TeamServer(lifecycle.TeamProtocol, self.write, root, for_person)
        lifecycle.register(self.server)
        team_methods.register(self.server)
        lsp_features.register(self.server)
        loop.add_reader(0, self._read)

    def _read(self) -> None:
        try:
            data = os.read(0, 256 * 1024)
        except BlockingIOError:
            return
        except OSError:
            data = b""
        if data:
            self._frames.feed(data)
            self._dispatch()
            return
        if self._frames.torn:
            torn = frames.Unreadable("frame.torn", "the input ended inside a frame", "send it whole")
            self.write(frames.encode(frames.error_response(None, torn)))
        self.close()

    def _dispatch(self) -> None:
        for message in self._frames:
            try:
                guard.receive(self.server, message, self.write)
            except SystemExit as end:
                self.exit_code = 1 if end.code else 0
                self.close()
                return
            if len(self._unsent) > _BACKLOG_FOR_REQUESTS:
                self._loop.remove_reader(0)
                self._stalled = True
                break
        self._schedule()

    def _tend(self) -> None:
        self._timer = None
        if self.server.connection:
            self.server.connection.tend()
        self._schedule()

    def _run_slice(self) -> None:
        self._slice_timer = None
        if self.server.editor:
            self.server.editor.slices.run()
        self._schedule()

    def _watch_client(self, pid: int) -> None:
        """The end of stdin does not show the client's end if some child of the client has inherited the pipe."""
        if not processes.is_running(pid):
            self.close()
        else:
            self._client_timer = self._loop.call_later(client_process.LOOK_EVERY, self._watch_client, pid)

    def _schedule(self) -> None:
        """Have the loop call back when the connection's bell rings, or when it or the editor has work due."""
        if self.server.client_pid and not self._client_timer:
            self._watch_client(self.server.client_pid)
        connection = self.server.connection if len(self._unsent) < _BACKLOG_FOR_NOTIFICATIONS else None
        bell, delay = (connection.fileno(), connection.due_in()) if connection else (None, None)
        if bell != self._bell:
            if self._bell is not None:
                self._loop.remove_reader(self._bell)
            if bell is not None:
                self._loop.add_reader(bell, self._tend)
            self._bell = bell
        self._timer = self._timer_for(self._timer, delay, self._tend)
        editor = self.server.editor if connection else None
        self._slice_timer = self._timer_for(
            self._slice_timer, editor.slices.due_in() if editor else None, self._run_slice
        )

    def _timer_for(
        self, timer: asyncio.TimerHandle | None, delay: float | None, callback: Callable[[], None]
    ) -> asyncio.TimerHandle | None:
        """Keep the timer if it fires soon enough, and else replace it."""
        if timer and delay is not None and timer.when() <= self._loop.time() + delay + 0.001:
            return timer
        if timer:
            timer.cancel()
        return None if delay is None else self._loop.call_later(delay, callback)

    def write(self, data: bytes) -> None:
        idle = not self._unsent
        self._unsent += data
        if idle and not self._flush():
            self._loop.add_writer(1, self._resume)

    def _flush(self) -> bool:
        try:
            del self._unsent[: os.write(1, self._unsent)]
        except BlockingIOError:
            pass
        except OSError:
            self._unsent.clear()
            self.close()
        return not self._unsent

    def _resume(self) -> None:
        if self._flush():
            self._loop.remove_writer(1)
            if self._stalled:
                self._stalled = False
                self._loop.add_reader(0, self._read)
            self._dispatch()

    def close(self) -> None:
        self._loop.remove_reader(0)
        self._loop.stop()

    def finish(self) -> None:
        """Leave the board, and send what is left for as long as the client goes on reading."""
        self.server.disconnect()
        while self._unsent and select.select([], [1], [], 2)[1]:
            self._flush()


def serve(root: str | None, for_person: bool) -> int:
    # `select` also works when stdin is a file or /dev/null, which epoll refuses.
    loop = asyncio.SelectorEventLoop(selectors.SelectSelector())
    asyncio.set_event_loop(loop)
    was_blocking = os.get_blocking(1)
    os.set_blocking(1, False)
    stdio = Stdio(loop, root, for_person)
    for stop in signals.stopping():
        loop.add_signal_handler(stop, stdio.close)
    try:
        loop.run_forever()
        stdio.finish()
    finally:
        os.set_blocking(1, was_blocking)
    return stdio.exit_code
