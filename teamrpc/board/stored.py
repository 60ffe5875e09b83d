"""The shapes of the JSON in columns and facts, and of changes to a row.

Import this under TYPE_CHECKING only, so that a shell command does not pay for building the classes.
"""

from typing import Literal, NotRequired, Required, TypedDict

from teamrpc.protocol import card_fields
from teamrpc.protocol.remedies import Remedy
from teamrpc.protocol.vocabulary import BlockKind, Lane

Stage = Literal["ready", "waiting", "plan", "execute", "blocked", "review", "unlanded", "done", "hidden"]
"""A lane, split further where pulling needs it. Backlog is ready or waiting, and done is unlanded or done."""
Wanted = Literal["mine", "any"]
"""Which cards an idle member waits for."""
Term = Literal["goal", "acceptance", "scope_out", "verify"]
Counter = Literal["card", "clock", "event", "mail", "member", "note", "position", "pruned at", "rev", "wake rank"]


class Contract(TypedDict, total=False):
    goal: str | None
    acceptance: str | None
    scope_out: str | None
    verify: str | None
    plan: str | None
    plan_root: str | None
    """The address of the worktree whose copy of the plan file is watched."""
    plan_digest: str | None
    rejected: str | None


class Signature(TypedDict):
    member: int
    by: str
    at: float


class Review(Signature, total=False):
    """It has either a run of verify, or a reason."""

    command: str | None
    exit: int
    commit: str | None
    reason: str


class Block(TypedDict):
    kind: BlockKind
    note: str
    by: str | None
    lane: Lane
    """Where `unblock` returns the card to."""


class Work(TypedDict):
    """Where a card is worked on. The optional keys are set when the work is submitted."""

    worktree: str
    branch: str | None
    commit: NotRequired[str | None]
    home: NotRequired[bool]
    """It was done in the home checkout, so it has no commit of its own to land."""
    landed: NotRequired[str | None]
    """The commit, once the base contains it."""


class Waiting(TypedDict):
    waits_on: list[str] | None
    unknown_blockers: list[str] | None


class CardChanges(TypedDict, total=False):
    """The columns that a rule may set. The lane is `moves.move`'s to set, and the others are derived."""

    title: str
    fields: card_fields.Stored
    description: str | None
    source: str
    position: int
    missing: int
    digest: str | None
    holder: int | None
    leased: int
    written_at: float
    offered_at: float | None
    landed_at: float | None
    done_by: str | None
    note_count: int
    lost_leases: int
    ousted: list[int] | None
    contract: Contract | None
    contract_rev: int
    approval: Signature | None
    review: Review | None
    block: Block | None
    work: Work | None
    waits_on: list[str] | None
    unknown_blockers: list[str] | None
    cycle: list[str] | None


class MemberChanges(TypedDict, total=False):
    name: str
    name_key: str
    joined: int
    pane: str | None
    called_at: float
    seen_at: float
    gone_at: float | None
    paused_until: float | None
    busy: int
    planning_until: float | None
    unread: int
    idle: Wanted | None
    nudged: str | None
    nudged_at: float | None
    released: str | None


class Seat(TypedDict, total=False):
    name: Required[str]
    has: Required[list[str]]
    accounts: Required[list[str]]
    leads: Required[bool]
    stopped: bool
    launch: str
    cli: str
    cwd: str
    count: int
    role: str
    label: str
    vendor: str
    model: str
    version: str


class Tracker(TypedDict, total=False):
    repo: str
    labels: list[str]
    project: str
    keychainService: str


class Policy(TypedDict, total=False):
    allow: list[str]
    omit: list[str]
    transform: dict[Literal["id"], Literal["bare"]]


class Home(TypedDict):
    path: str
    machine: str
    chosen: bool
    """The owner named it with `team up --home`."""
    clone: NotRequired[str | None]
    """The id of its clone, by which it is known after a move. None if the store is inside that clone."""


class FileVersion(TypedDict, total=False):
    """Which version of a file was read last."""

    stamp: str | None
    digest: str


class TeamFileState(FileVersion):
    fault: str | None
    branch: NotRequired[str | None]
    """The branch that the settings in force were read on."""


class SourceFault(TypedDict):
    id: str
    message: str
    repair: str
    remedies: NotRequired[list[Remedy]]
    """What `repair` spells. An earlier release did not store them."""


class HeldBack(TypedDict):
    """Changes in the task file that do not count yet."""

    notice: str
    stamp: str
    """Of the circumstances that they wait on."""


class SourceState(FileVersion, total=False):
    fault: SourceFault
    """Why it could not be read at all."""
    problems: list[str]
    """What is wrong with single records."""
    in_doubt: bool
    """A record is refused for its card's history, so the file is read anew when one of its cards moves."""
    held_back: HeldBack


class FollowedTasks(TypedDict):
    """What outlasts each reading of the task file."""

    branch: str | None
    """The branch whose file counts."""
    edited_on: list[str]
    """Other branches on which an edit has counted."""
    stash: str
    """The stamp of git's stash when the whole file last counted."""
    numbered: bool
    """Whether it has used a number as an id."""


class WatchedPlan(TypedDict):
    root: str
    path: str
    stamp: str | None


class LandingCheck(TypedDict):
    """The base's stamp and the number of unlanded cards, when git was last asked about them."""

    stamp: str
    unlanded: int


class Broker(TypedDict):
    bell: str
    process: int
    machine: str


class Outbox(TypedDict):
    """How far write-back has got, in event ids."""

    source: str
    secret: str
    after: int
    gaps: list[list[int]]
    """The ranges in which write-back was off."""
    off: int | None
    late: NotRequired[dict[str, int]]
    """For each card whose post was refused: the event after which its own are still owed."""
