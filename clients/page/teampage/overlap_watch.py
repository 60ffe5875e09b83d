"""The overlaps that were last found. That takes trial merges, so it is done seldom, and nothing waits for it."""

import asyncio
import math
import time
from collections.abc import Sequence
from functools import cache

from teampage.connections import Connections
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.results import CardWork
from teamrpc.workspace.checkout import Checkout
from teamshell import overlaps

_AFTER_A_CHANGE = 5.0
_OTHERWISE = 60.0
"""The board does not hear of an edit or a commit in a worktree."""
_REST = 10
"""It rests this many times as long as it has worked."""


class OverlapWatch:
    def __init__(self, connections: Connections) -> None:
        self._connections = connections
        self._looking: asyncio.Task[None] | None = None
        self._looked_at: object = None
        self._ended, self._took = -math.inf, 0.0
        self.found: overlaps.Found | None = None
        self.refusal: Refusal | None = None
        self.as_of: str | None = None

    def refresh(self, cards: Sequence[CardWork], now: str) -> None:
        """Begin another look, if one is due."""
        state = [(each["card"], each["work"]["tip"], each["work"]["commit"]) for each in cards]
        pause = max(_OTHERWISE if state == self._looked_at else _AFTER_A_CHANGE, _REST * self._took)
        if not self._looking and time.monotonic() - self._ended >= pause:
            self._looked_at, self._looking = state, asyncio.create_task(self._look(cards, now))

    async def _look(self, cards: Sequence[CardWork], now: str) -> None:
        began = time.monotonic()
        try:
            checkout = Checkout.require(self._connections.root)
            self.found, self.refusal = await asyncio.to_thread(overlaps.find, checkout, cards, with_drivers=False), None
        except Refusal as refusal:
            self.found, self.refusal = None, refusal
        finally:
            self._ended, self._took, self._looking = time.monotonic(), time.monotonic() - began, None
        self.as_of = now
        self._connections.announce()


@cache
def of(connections: Connections) -> OverlapWatch:
    """All the browser's tabs share one."""
    return OverlapWatch(connections)
