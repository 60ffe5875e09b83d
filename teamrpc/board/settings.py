"""The team file's last good settings, over their defaults. Durations are in seconds."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from teamrpc.board import stored
    from teamrpc.protocol.vocabulary import Source


class Settings:
    project = ""
    session = ""
    lead = "lead"
    store: Literal["local", "remote"] = "local"
    trust: list[str] | None = None
    workspace_mode: Literal["shared", "worktree"] = "shared"
    base: str | None = None
    branch = "cards/{task}"
    setup: list[str] | None = None
    source: Source | None = None
    path = ""
    tracker: stored.Tracker | None = None
    policy: stored.Policy | None = None
    pull: Literal["self", "any"] = "self"
    fallback: Literal["file", "id"] = "file"
    cadence: float | None = None
    lease = 1800.0
    verify: str | None = None
    quiet = 600.0
    grace = 60.0
    stall = 1800.0
    verify_limit = 600.0
    gates: Literal["contract", "always"] = "contract"
    wip_plan: int | None = None
    wip_execute: int | None = None
    wake_limit = 20
    attempts = 3
    back_off = 5.0
    card_limit = 7200.0
    allow: list[str] | None = None
    rules: list[str] | None = None
    without_effect: list[str] | None = None

    def __init__(self, values: Mapping[str, object]) -> None:
        self.seats: dict[str, stored.Seat] = {}
        """Each seat, by its name in lower case."""
        vars(self).update(values)

    def as_fact(self) -> dict[str, object]:
        """The settings that have been set, as the store keeps them and as `__init__` takes them."""
        return {name: value for name, value in vars(self).items() if value is not None}

    @property
    def beat(self) -> float:
        """Seconds between a connection's heartbeats. The time of a crash is known to within this much."""
        return max(0.1, min(self.grace or self.quiet, self.quiet, 60) / 4)
