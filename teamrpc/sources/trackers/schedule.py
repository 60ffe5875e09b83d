"""When to try a read or a post again."""

import time

from teamrpc.sources.trackers.api import Fault, RateLimited


class Schedule:
    """When a job is next due: soon after a first failure, and twice as late after each further one."""

    def __init__(self) -> None:
        self.due = 0.0
        self.fault: Fault | None = None
        self._failures = 0

    def succeeded(self, wait: float) -> None:
        self.due, self.fault, self._failures = time.monotonic() + wait, None, 0

    def failed(self, fault: Fault, cadence: float) -> bool:
        """Put the job off. Returns whether the fault differs from the last one, and so is worth reporting."""
        wait = min(min(cadence, 5) * 2 ** min(self._failures, 16), max(cadence, 300))
        self.due = time.monotonic() + (fault.wait if isinstance(fault, RateLimited) else wait)
        self._failures += 1
        before, self.fault = self.fault, fault
        return not before or before.message != fault.message
