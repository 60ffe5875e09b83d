"""Another tool's backlog, as `adopt` takes it. The text that a client sends is a JSON list of `Backlog`."""

from typing import Literal, NotRequired, TypedDict

Kind = Literal["beads", "task-master", "Backlog.md", "spec-kit", "checklist"]
State = Literal[
    "open",
    "done",
    "deferred",  # Its card is blocked, which holds back its children too.
    "cancelled",  # It gets no card, and neither do its open children.
    "excluded",  # It gets no card, since it was deleted or was never work. Its children stand alone.
]


class Comment(TypedDict):
    text: str
    author: str
    at: str
    """In RFC 3339, or empty."""


class Record(TypedDict):
    where: str
    """Its place in the source, such as `plan.md:12`."""
    ref: str
    """What links call it within its backlog. Of several records with one ref, they mean the first."""
    id: str
    """As the source spells it; empty if it has none."""
    title: str
    state: State
    why: NotRequired[str]
    """The source's own word for the state."""
    description: NotRequired[str]
    priority: NotRequired[str]
    milestone: NotRequired[str]
    labels: NotRequired[list[str]]
    parent: NotRequired[str]
    blocked_by: NotRequired[list[str]]
    comments: NotRequired[list[Comment]]


class Backlog(TypedDict):
    """Records in order, whose links stay among themselves."""

    kind: Kind
    path: str
    """From the repository's root, so that every worktree spells it alike; absolute if it lies outside."""
    part: str
    """Which of the file's backlogs it is; empty if the file has only one."""
    prefix: str
    """A word from which to make ids, where a record's own is taken or it has none."""
    records: list[Record]


class Skipped(TypedDict):
    where: str
    reason: str
