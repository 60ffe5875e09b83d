"""The team file's last good settings, over their defaults. Durations are in seconds."""

from typing import Any


class Settings:
    project = ""
    session = ""
    lead = "lead"
    store = "local"
    trust: list[str] | None = None
    workspace_mode = "shared"
    base: str | None = None
    source: str | None = None
    path = ""
    tracker: dict[str, Any] | None = None
    policy: dict[str, Any] | None = None
    pull = "self"
    fallback = "file"
    cadence: float | None = None
    lease = 1800.0
    verify: str | None = None
    quiet = 600.0
    grace = 60.0
    stall = 1800.0
    verify_limit = 600.0
    gates = "contract"
    wip_plan: int | None = None
    wip_execute: int | None = None
    wake_limit = 20
    without_effect: list[str] | None = None

    def __init__(self, stored: dict[str, Any]) -> None:
        self.seats: dict[str, dict[str, Any]] = {}
        """Each seat's keys, by its name in lower case."""
        vars(self).update(stored)

    @property
    def beat(self) -> float:
        """How often an open connection says that it is alive, and so how exactly its death is dated."""
        return max(0.1, min(self.grace or self.quiet, self.quiet, 60) / 4)
