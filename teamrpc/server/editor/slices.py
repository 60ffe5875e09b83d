"""Long work in short slices, so that the loop, which has no thread beside it, goes on serving in between."""

import time
from collections.abc import Hashable, Iterator

from teamrpc.server.faults import as_refusal

_SLICE = 0.003

Work = Iterator[float | None]
"""At each step it may be paused. A number asks for a sleep of that many seconds."""


class Slices:
    def __init__(self) -> None:
        self._jobs: dict[Hashable, tuple[float, Work]] = {}

    def __contains__(self, key: Hashable) -> bool:
        return key in self._jobs

    def start(self, key: Hashable, work: Work, delay: float = 0) -> None:
        """It replaces any work under the same key."""
        self._jobs[key] = time.monotonic() + delay, work

    def hasten(self, key: Hashable, delay: float = 0) -> None:
        """Have the work go on within the delay, if it was due later."""
        if key in self._jobs:
            due, work = self._jobs[key]
            self._jobs[key] = min(due, time.monotonic() + delay), work

    def drop(self, key: Hashable) -> None:
        self._jobs.pop(key, None)

    def due_in(self) -> float | None:
        return max(0.0, min(due for due, _ in self._jobs.values()) - time.monotonic()) if self._jobs else None

    def run(self) -> None:
        """One slice of the work that has been due the longest."""
        now = time.monotonic()
        key = min(self._jobs, key=lambda key: self._jobs[key][0], default=None)
        if key is None or self._jobs[key][0] > now:
            return
        work = self._jobs[key][1]
        try:
            for sleep in work:
                if sleep is not None or time.monotonic() - now > _SLICE:
                    self.start(key, work, sleep or 0)
                    return
        except Exception as error:
            as_refusal(error)  # Nobody waits for this work, so a bug in it is only logged.
        self.drop(key)
