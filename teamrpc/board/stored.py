"""The shapes of the JSON in columns and facts, and of changes to a row.

Import this under TYPE_CHECKING only, so that a shell command does not pay for building the classes.
"""

from typing import Literal, NotRequired, Required, TypedDict

from teamrpc.protocol import card_fields
from teamrpc.protocol.remedies import Remedy
from teamrpc.protocol.results import CheckReport, Returned
from teamrpc.protocol.vocabulary import BlockKind, Lane

Stage = Literal["ready", "waiting", "plan", "execute", "blocked", "review", "unlanded", "done", "hidden"]
"""A lane, split further where pulling needs it. Backlog is ready or waiting, and done is unlanded or done."""
Wanted = Literal["mine", "any"]
"""Which cards an idle member waits for."""
Term = Literal["goal", "acceptance", "scope_out", "verify"]
Counter = Literal[
    "attempt",
    "card",
    "clock",
    "event",
    "has parents",
    "mail",
    "member",
    "note",
    "pause",
    "position",
    "pruned at",
    "rev",
    "wake rank",
]
Standing = Literal["landed", "open", "unknown"]
"""All that matters about a card to those that wait on it."""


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
    parked: NotRequired[bool | None]
    """The block ends by itself once the card waits on nothing."""


class Trail(TypedDict):
    """Where a card is or was worked on. It stays with the card until that is reopened after it has landed."""

    worktree: str
    branch: str | None
    base: NotRequired[str | None]
    by: NotRequired[int | None]
    """The member whose worktree it is. Any other holder is told of this work, but does not go on in that worktree."""
    home: NotRequired[bool]
    """It is done on the base in the home checkout, and so has no commit of its own to land."""
    seat_branch: NotRequired[str | None]
    """The branch that a seat's worktree is put on for it."""
    start: NotRequired[str | None]
    """The commit that its own changes follow."""
    tip: NotRequired[str | None]
    """Its last known commit."""
    left: NotRequired[bool]
    """The worktree has left this card: its commits are recorded, and a later one there may be another card's."""
    returns: NotRequired[int]
    """How often the lander has sent it back."""
    returned: NotRequired[Returned | None]
    conflicted_on: NotRequired[str | None]
    """Under `team run`: the base's tip at a conflict that it has yet to resolve."""
    warned: NotRequired[bool]
    """Its holder has been told that it conflicts with the base."""


class Work(Trail, total=False):
    """A trail, and what it gains when the work is submitted."""

    commit: str | None
    at: float
    empty: bool
    """It needed no commit."""
    stacked_on: list[str]
    carries: list[str]
    """For each card that it is stacked on, the newest of that card's commits that it has."""
    waiting: str | None
    """Why the lander could not land it when it last tried."""
    red_on: str | None
    """The commit at which the base failed its check. The card waits until the base has moved."""
    landed: str | None
    """The commit by which the base took it."""
    lost: str | None
    """What `landed` was, once the base has lost that commit."""


CommitState = Literal["open", "landed", "abandoned"]
"""A card's commit is abandoned when the card is submitted without it."""


class Waiting(TypedDict):
    waits_on: list[str] | None
    unknown_blockers: list[str] | None
    blocked_on: list[str] | None


class Inherited(TypedDict):
    blockers: list[str]
    """Those of the card's ancestors, landed or not."""
    blocked: list[str]
    """The ancestors that wait for `unblock`."""


class FromAbove(TypedDict):
    inherited: Inherited | None
    orphan: int


class ChildCounts(TypedDict):
    open_children: int
    landed_children: int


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
    blocked_on: list[str] | None
    inherited: Inherited | None
    orphan: int
    open_children: int
    landed_children: int
    hurried: str | None
    cycle: list[str] | None


Trouble = Literal["permission", "limit", "fault", "idle"]
"""Why a seat is not working: a permission prompt, a rate limit, another failure, or it stopped in mid-card."""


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
    trouble: Trouble | None
    trouble_text: str | None
    trouble_at: float | None
    tmux_pane: int | None
    reminded: int | None
    end_known: int | None


class Seat(TypedDict, total=False):
    name: Required[str]
    has: Required[list[str]]
    accounts: Required[list[str]]
    leads: Required[bool]
    stopped: bool
    agent: str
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
    remedies: list[Remedy]


class HeldBack(TypedDict):
    """Changes in the task file that do not count yet."""

    notice: str
    stamp: str
    """From `Circumstances.stamp`. When that changes, the file is read again."""


class SourceState(FileVersion, total=False):
    fault: SourceFault
    """Why it could not be read at all."""
    problems: list[str]
    """What is wrong with single records."""
    in_doubt: bool
    """A record was refused because of a card's history, so the file is read again when any of its cards moves."""
    held_back: HeldBack


class FollowedTasks(TypedDict):
    """What the board remembers of the task file from one reading to the next."""

    branch: str | None
    """The branch whose file counts."""
    edited_on: list[str]
    """Other branches on which an edit has counted."""
    stash: str
    """The stamp of git's stash when the whole file last counted."""
    numbered: bool
    """Whether it has used a number as an id."""
    renamed: dict[str, str]
    """For each card whose record was refused under another id, that id. Half a save must not make the board forget."""


class WatchedPlan(TypedDict):
    root: str
    path: str
    stamp: str | None
    idle: NotRequired[bool]
    """The file is there and the card has not been started, so only a call that reads the card need check it."""


class WatchedBase(TypedDict):
    stamp: str
    tip: str | None


class LandingCheck(TypedDict):
    """How the branches stood when git was last asked what has landed."""

    bases: dict[str, WatchedBase]
    branches: dict[str, str]
    """The stamps of the last few submitted branches, by which a rewritten commit is noticed before the base moves."""
    setting: str | None
    """What `workspace.base` was. If it changes, git is asked about every card."""


class Check(CheckReport):
    since: float


class Lander(TypedDict):
    member: str
    link: str
    checks: dict[str, Check]
    """By base."""
    told: str | None
    """The last faulty commit of a base that the lead was told of."""


class Verifying(TypedDict):
    runs: int
    """How many times the card's agent has begun verify."""
    commit: str | None
    """What the lander is to check early."""
    moved_at: float
    """The card's. Once it has moved again, `commit` no longer counts."""


class Run(TypedDict):
    began_at: float
    ended: bool
    """False while it runs, and after it was killed."""


class Setback(TypedDict):
    reason: str
    at: float


class Refused(TypedDict):
    what: str
    repair: str
    at: float
    allow: list[str]
    """What `run.allow` was then."""


class Activity(TypedDict):
    at: float
    kind: str
    text: str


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
