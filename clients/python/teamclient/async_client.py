"""The asyncio client."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import suppress
from typing import Any, Self

from teamclient.base import BaseClient, Notification
from teamrpc.protocol.calls import AsyncCalls
from teamrpc.protocol.refusal import Refusal


class AsyncClient(BaseClient, AsyncCalls):
    """Like `Client`, with calls to await. Cancelling a task cancels its waiting request."""

    _descriptor: int | None = None
    _timer: asyncio.TimerHandle | None = None
    _polled: asyncio.Event | None = None
    _fault: Refusal | None = None

    async def call(self, name: str, params: Mapping[str, object] | None = None, checked: bool = False) -> Any:
        id = self.begin(name, params or {}, checked)
        self._watch()
        try:
            await self._until(lambda: self.is_answered(id))
        except asyncio.CancelledError:
            self.channel.cancel(id)
            raise
        return self.result(id)

    async def notifications(self, timeout: float | None = None) -> AsyncIterator[Notification]:
        """Notifications as they come, until none has come for `timeout` seconds. `listen` turns them on."""
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(timeout):
                    await self._until(lambda: bool(self.inbound))
            if not self.inbound:
                return
            yield self.inbound.popleft()

    async def _until(self, holds: Callable[[], bool]) -> None:
        while not holds():
            if self._fault:
                raise self._fault
            self._polled = self._polled or asyncio.Event()
            await self._polled.wait()

    def _tend(self) -> None:
        self.channel.tend()
        self._watch()

    def _unwatch(self) -> None:
        if self._descriptor is not None:
            asyncio.get_running_loop().remove_reader(self._descriptor)
        if self._timer:
            self._timer.cancel()
        if self._polled:
            self._polled.set()
        self._descriptor = self._timer = self._polled = None

    def _watch(self) -> None:
        """Let waiting tasks look again, and tend the channel when it is next due, whether or not any is waiting."""
        self._unwatch()
        loop = asyncio.get_running_loop()
        self._descriptor, patience = self.channel.fileno(), self.channel.due_in()
        if self._descriptor is not None:
            loop.add_reader(self._descriptor, self._tend)
        if patience is not None:
            self._timer = loop.call_later(patience, self._tend)

    async def close(self) -> None:
        self._fault = Refusal("client.closed", "the client has been closed", "open another")
        self._unwatch()
        self.channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()
