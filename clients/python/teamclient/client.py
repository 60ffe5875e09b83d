"""The blocking client."""

import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self

from teamclient.base import BaseClient, Notification
from teamrpc.protocol.calls import Calls, through


class Client(BaseClient, Calls):
    """Each method of the table is a method here: `client.assign(card=4, to="billing-core")`. A refusal is raised."""

    def call(self, name: str, params: Mapping[str, object] | None = None, checked: bool = False) -> Any:
        id = self.begin(name, params or {}, checked)
        try:
            self.pump(lambda: self.is_answered(id))
        except KeyboardInterrupt:
            self.channel.cancel(id)
            raise
        return self.result(id)

    @property
    def typed(self) -> Calls:
        """The same methods with no check of their params, for code that mypy has checked. It imports much less."""
        return through(lambda name, params: self.call(name, params, checked=True))

    def notifications(self, timeout: float | None = None) -> Iterator[Notification]:
        """Notifications as they come, until none has come for `timeout` seconds. `listen` turns them on."""
        while self.pump(lambda: bool(self.inbound), timeout):
            yield self.inbound.popleft()

    def pump(self, until: Callable[[], bool], timeout: float | None = None, interrupt: int | None = None) -> bool:
        """Poll the channel until `until` holds. False if the time ran out or `interrupt` became readable first."""
        deadline = None if timeout is None else time.monotonic() + timeout
        while not until():
            import select

            left = None if deadline is None else max(0.0, deadline - time.monotonic())
            descriptor, patience = self.channel.fileno(), self.channel.due_in()
            wait = min((each for each in (left, patience) if each is not None), default=None)
            ready = select.select([each for each in (descriptor, interrupt) if each is not None], [], [], wait)[0]
            if interrupt in ready:
                return False
            if ready or wait == patience:
                self.channel.tend()
            if left == 0:
                return until()
        return True

    def close(self) -> None:
        self.channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
