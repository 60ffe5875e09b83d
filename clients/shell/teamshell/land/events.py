"""What a lander tells whoever runs it."""

from typing import Literal, NamedTuple, TypedDict


class Event(NamedTuple):
    kind: Literal[
        "checking", "passed", "failed", "abandoned", "flaky", "landed", "returned", "waiting", "notice", "idle"
    ]
    cards: list[str]
    """None of them, for a check of the base itself."""
    base: str = ""
    text: str = ""
    """The reason for which cards return or wait, or the notice."""
    output: str = ""
    """The end of a check's output."""


class Waiting(TypedDict):
    card: str
    reason: str


class Summary(TypedDict):
    landed: list[str]
    returned: list[str]
    waiting: list[Waiting]
    checks: int
    unchecked: list[str]
    """Those that landed with no `tasks.verify` to pass."""
