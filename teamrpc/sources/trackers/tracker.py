"""What the broker asks of a tracker."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from teamrpc.sources.trackers.api import Api

if TYPE_CHECKING:
    from teamrpc.board import stored

Step = Literal["claim", "block", "done", "landing", "loss"]


@dataclass(frozen=True)
class Blocker:
    """An issue that must be closed before another: one that blocks it, or a sub-issue."""

    key: str
    full_name: str
    closed: bool


@dataclass(frozen=True)
class Issue:
    key: str
    """What the tracker's API calls it."""
    name: str
    """What people call it: `12`, `ENG-12`."""
    full_name: str
    """A name that is unlikely to be another card's: `beacon-12`, `ENG-12`."""
    created: str
    ours: bool
    """Whether it is among the issues that the team file asks for."""
    closed: bool
    accounts: tuple[str, ...]
    """Each name of each assignee."""
    blockers: tuple[Blocker, ...]
    texts: Mapping[str, str | None]
    """The fields of a record that are plain text."""
    labels: tuple[str, ...] = ()
    parent: str | None = None
    """Its key or its full name."""
    children: tuple[Blocker, ...] = ()
    former_names: tuple[str, ...] = ()
    vouched_for: bool = True
    """Whether somebody on the team wrote it or accepted it. Agents take a title as an instruction."""


@dataclass
class Page:
    issues: list[Issue]
    at: float
    """When the tracker answered, by its own clock."""


class Tracker(ABC):
    SERVICE: str
    ADDRESS: str
    TO_ADMIT: str
    """How an outsider's issue gets onto the board."""
    scope: str
    """The repository or project."""

    @abstractmethod
    def __init__(self, api: Api, settings: "stored.Tracker") -> None: ...

    @abstractmethod
    def pages(self, since: float | None) -> Iterator[Page]:
        """All of the team's issues; or, with `since`, every issue changed since then. There is always a page."""

    @abstractmethod
    def has_comment(self, issue: Issue, mark: str, since: float) -> bool: ...

    @abstractmethod
    def comment(self, issue: Issue, mark: str, markdown: str) -> None:
        """`mark` is a UUID, by which `has_comment` finds the comment."""

    @abstractmethod
    def move(self, issue: Issue, step: Step) -> None:
        """Set the state that stands for a step, if there is one. Doing it twice changes nothing."""
