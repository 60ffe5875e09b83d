"""A connection to the board in a thread of its own, so that no call holds up the event loop."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from teamclient import Client
from teamrpc.protocol.calls import Calls
from teamrpc.protocol.refusal import Refusal

T = TypeVar("T")

_PASSING_FAULTS = ("store.busy", "store.unreachable")
_PATIENCE = 600
_LONGEST_REST = 5.0


def sendable(text: str) -> str:
    """An agent's JSON can hold half a surrogate pair, which the board would refuse."""
    return text.encode(errors="replace").decode()


class Line:
    def __init__(self, folder: str, identity: str, cancelled: asyncio.Event) -> None:
        self._folder, self._identity, self._cancelled = folder, identity, cancelled
        self._thread = ThreadPoolExecutor(1)
        self._client: Client | None = None

    async def use(self, work: Callable[[Client], T]) -> T:
        def run() -> T:
            self._client = self._client or Client(self._folder, self._identity)
            return work(self._client)

        return await asyncio.get_running_loop().run_in_executor(self._thread, run)

    async def call(self, call: Callable[[Calls], T]) -> T:
        """It outlasts a restart of the database. Either fault means that nothing was changed."""
        deadline = time.monotonic() + _PATIENCE
        while True:
            try:
                return await self.use(lambda client: call(client.typed))
            except Refusal as refusal:
                if refusal.id not in _PASSING_FAULTS or time.monotonic() > deadline or self._cancelled.is_set():
                    raise
            await asyncio.sleep(1)

    async def keep_alive(self) -> None:
        """Send the connection's heartbeats, until this task is cancelled."""

        def tend(client: Client) -> float:
            client.pump(lambda: False, 0)
            client.inbound.clear()
            due = client.channel.due_in()
            return _LONGEST_REST if due is None else min(due, _LONGEST_REST)

        while True:
            await asyncio.sleep(await self.use(tend))

    async def close(self) -> None:
        def close() -> None:
            if self._client:
                self._client.close()

        await asyncio.get_running_loop().run_in_executor(self._thread, close)
        self._thread.shutdown()
