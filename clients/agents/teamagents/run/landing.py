"""The lander of `team land`, beside the seats. If another is running already, the cards are left to that one."""

import asyncio
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

from teamagents.run.line import Line
from teamagents.run.seat import Shared
from teamclient import Client
from teamrpc.protocol.identity import OWNER
from teamrpc.protocol.refusal import Cancelled, Refusal
from teamrpc.workspace.checkout import Checkout
from teamshell.land.events import Event
from teamshell.land.lander import Lander, Options, running

if TYPE_CHECKING:
    from teamrpc.protocol.results import Queue, Workspace

_SECONDS_TO_LOOK_AGAIN = 15
"""What keeps a card waiting may be in git, which rings no bell."""


class Landing:
    def __init__(self, shared: Shared, approve: "Callable[[Workspace], None]") -> None:
        loop = asyncio.get_running_loop()

        def tell(event: Event) -> None:
            loop.call_soon_threadsafe(shared.display.of_lander, event)

        self._shared, self._options = shared, Options(approve, tell, shared.stop, overlap=shared.plan.overlap)
        self.line = Line(shared.plan.home, OWNER, shared.cancelled)
        self._running = ExitStack()
        self._lander: Lander | None = None
        self._seen: Mapping[str, object] | None = None
        self._looked_at = 0.0

    def is_due(self, cards: Mapping[str, object]) -> bool:
        """`cards` has, for each that is done or expected, something that changes when the card does."""
        is_stale = time.monotonic() - self._looked_at > _SECONDS_TO_LOOK_AGAIN
        return bool(cards) and (cards != self._seen or is_stale) and not self._shared.cancelled.is_set()

    def look_again(self) -> None:
        self._seen = None

    async def land(self, cards: Mapping[str, object]) -> None:
        """Land all that can land. With another lander at work on the cards, it is due again after a moment."""
        self._seen = cards
        try:
            if not await self.line.use(self._land):
                await asyncio.sleep(0.5)
                self.look_again()
        except Cancelled:
            pass
        except Refusal as refusal:
            if not refusal.id.startswith("store."):
                raise
            await asyncio.sleep(1)
            self.look_again()
        self._looked_at = time.monotonic()

    def _land(self, client: Client) -> bool:
        if not self._lander:
            clone = Checkout.require(self._shared.plan.home)
            try:
                self._lander = self._running.enter_context(running(client, clone, self._options))
            except Refusal as refusal:
                if refusal.id not in ("land.running", "land.elsewhere"):
                    raise
                return not _is_moving(client.typed.queue())
        self._lander.land()
        return True

    def _leave(self, _: Client) -> None:
        with self._running, suppress(Refusal):
            if self._lander:  # A card can land while its seat is still on its branch.
                self._lander.delete_spent_branches()

    async def close(self) -> None:
        await self.line.use(self._leave)
        await self.line.close()


def _is_moving(queue: "Queue") -> bool:
    states = {each["state"] for each in queue["checks"]}
    untried = [each for each in queue["cards"] if not any(map(each.get, ("held_back", "waiting", "red_on", "after")))]
    return bool(queue["lander"]) and ("running" in states or (bool(untried) and "setup-failed" not in states))
