"""What methods return and notifications carry. Times are RFC 3339 in UTC.

Import this under TYPE_CHECKING only, so that a shell command does not pay for building the classes.
"""

from typing import Literal, NotRequired, TypedDict

from teamrpc.protocol import card_fields
from teamrpc.protocol.backlogs import Skipped
from teamrpc.protocol.remedies import Remedy, Warned
from teamrpc.protocol.vocabulary import (
    AttemptOutcome,
    Band,
    BlockKind,
    Cause,
    Lane,
    Listening,
    MailKind,
    ReturnCause,
    Role,
    Source,
    Standing,
    State,
    Status,
)


class Note(TypedDict):
    by: str | None
    at: str
    text: str


class Contract(TypedDict):
    goal: str | None
    acceptance: str | None
    scope_out: str | None
    verify: str | None
    plan: str | None
    rejected: str | None


class Approval(TypedDict):
    by: str
    at: str
    counts: bool


class Review(TypedDict):
    by: str
    at: str
    command: str | None
    exit: int | None
    commit: str | None
    reason: str | None


class Block(TypedDict):
    kind: BlockKind
    note: str
    by: str | None
    on: list[str]
    parked: bool


class Returned(TypedDict):
    cause: ReturnCause
    text: str


class Work(TypedDict):
    worktree: str
    branch: str | None
    base: str | None
    checked_out: bool
    start: str | None
    tip: str | None
    commit: str | None
    home: bool
    stacked_on: list[str]
    returned: Returned | None
    landed: str | None


class Children(TypedDict):
    """A parent's progress. Dropped children do not count."""

    total: int
    landed: int


class CardLine(TypedDict):
    id: str
    title: str
    lane: Lane
    holder: str | None
    priority: str | None
    waits_on: list[str]
    children: Children | None
    missing: bool
    landed: bool


class Descendant(CardLine):
    depth: int


class BriefCard(CardLine):
    lease_until: str | None
    offered_at: str | None
    moved_at: str
    rev: int
    gated: bool
    block: Block | None


class CardState(TypedDict):
    id: str
    lane: Lane
    holder: str | None
    waits_on: list[str]
    parent: str | None
    source: str
    hidden: bool
    landed: bool


class Card(BriefCard, card_fields.Shown):
    status: Status
    source: str
    found_in: str | None
    contract: Contract | None
    approval: Approval | None
    review: Review | None
    work: Work | None
    done_by: str | None
    landed_at: str | None
    notes: list[Note]
    note_count: int


class Ancestor(TypedDict):
    """A card's parent, or that one's parent, and so on. They are listed nearest first."""

    id: str
    title: str
    description: str | None


Mail = TypedDict(
    "Mail",
    {
        "id": int,
        "kind": MailKind,
        "from": str | None,
        "to": str,
        "text": str,
        "card": str | None,
        "re": int | None,
        "at": str,
        "shown_at": str | None,
        "read_at": str | None,
        "withdrawn": bool,
    },
)


class Member(TypedDict):
    name: str
    state: State
    listening: Listening
    seen_at: str | None
    paused_until: str | None
    busy: bool
    lead: bool
    seat: bool
    you: bool
    unread: int


class Agent(Member):
    needs_you: int
    cards: list[BriefCard]


class Event(TypedDict):
    id: int
    at: str
    by: str | None
    kind: str
    card: str | None
    detail: str


class Outcome(Event):
    title: str


class Need(TypedDict):
    band: Band
    cause: Cause
    card: str | None
    title: str | None
    member: str | None
    mail: int | None
    rev: int | None
    reason: str
    text: str | None
    since: str
    remedies: list[Remedy]
    command: str


class Hold(TypedDict):
    path: str
    holder: str
    since: str
    blocks: bool


class Seat(TypedDict):
    name: str
    identity: str | None
    running: bool
    connected: bool
    state: State
    listening: Listening
    agent: str | None
    launch: str | None
    cli: str | None
    cwd: str | None


class Fault(TypedDict):
    id: str
    message: str
    remedies: list[Remedy]
    repair: str


class Change(TypedDict):
    """One of the `changes` that the refusal `card.changed` carries."""

    part: str
    now: str
    yours: NotRequired[str]


class Run(TypedDict):
    """What the shell is to run, and where. The refusals `done.unverified` and `review.unrun` carry it."""

    command: str
    worktree: str | None
    commit: str | None
    limit: float
    source: Source | None
    rev: NotRequired[int]


class Queued(TypedDict):
    """A done card that has not landed."""

    card: str
    title: str
    author: str | None
    branch: str | None
    commit: str | None
    base: str | None
    since: str
    after: list[str]
    held_back: str | None
    waiting: str | None
    signed_by_owner: bool
    red_on: str | None


class CheckReport(TypedDict):
    state: Literal["running", "red-base", "setup-failed"]
    base: str
    commit: str
    cards: list[str]
    text: str


class Check(CheckReport):
    since: str


class CardWork(TypedDict):
    card: str
    title: str
    lane: Lane
    holder: str | None
    work: Work


class Usage(TypedDict):
    """What some attempts used. A sum is None if no attempt reported its part."""

    attempts: int
    tokens: int | None
    cost: float | None
    currency: str | None
    without_tokens: int
    """How many of the attempts are missing from `tokens`."""
    without_cost: int


class Spending(Usage):
    cards: dict[str, Usage]
    seats: dict[str, Usage]


class Attempt(TypedDict):
    card: str
    seat: str
    agent: str
    began_at: str
    ended_at: str | None
    outcome: AttemptOutcome | None
    reason: str
    gave_up: bool
    usage: Usage


class RunSettings(TypedDict):
    """Durations are in seconds."""

    attempts: int
    back_off: float
    card_limit: float
    stall: float
    grace: float
    allow: list[str]


class Worker(TypedDict):
    """A seat of the team file that may take cards."""

    name: str
    agent: str | None
    launch: str | None
    cli: str | None


class Activity(TypedDict):
    at: str
    kind: str
    text: str


class RunSeat(TypedDict):
    name: str
    agent: str
    running: bool
    card: str | None
    title: str | None
    began_at: str | None
    standing: Standing | None
    offer: str | None
    """The card that it would take now."""
    paused_until: str | None
    stopped: str | None
    activity: list[Activity]


class Left(TypedDict):
    card: str
    reason: str


class Result(Warned):
    pass


class CardResult(Result):
    card: Card


class Shown(CardResult):
    ancestors: list[Ancestor]
    tree: list[Descendant]
    holds_up: list[str]
    moves: list[str]
    attempts: NotRequired[list[Attempt]]
    usage: NotRequired[Usage]


class Moves(Result):
    moves: dict[str, list[str]]


class Handoff(CardResult):
    told: list[str]


class Reclaimed(CardResult):
    former_holder: str | None
    paths_held: list[str]


class Pulled(Result):
    status: Literal["claimed", "released", "none"]
    action: Literal["claim", "release", "none"]
    summary: str
    project: str
    session: str
    card: Card | None
    ancestors: list[Ancestor]
    renewed: bool


class MailResult(Result):
    mail: Mail


class Sent(MailResult):
    told: list[str]


class Asked(Sent):
    answer: NotRequired[Mail]
    incoming: NotRequired[Mail]


class Inbox(Result):
    mail: list[Mail]
    total: int
    cursor: str | None


class Acked(Result):
    ids: list[int]


class MemberResult(Result):
    member: Member


class Wake(Result):
    mail: list[Mail]
    prompt: str
    steps: list[Remedy]


class Me(Result):
    name: str | None
    role: Role
    duty: str | None
    rules: list[str]
    project: str
    peers: list[Member]
    paused_until: str | None
    cards: list[Card]
    holds: list[str]
    mail: list[Mail]
    unread: int
    next_step: Remedy
    next: str


class Cards(Result):
    cards: list[Card]
    total: int
    cursor: str | None


class CardLines(Result):
    cards: list[CardLine]
    total: int
    cursor: str | None


class CardStates(Result):
    cards: list[CardState]
    cursor: str | None


class Members(Result):
    members: list[Member]
    now: str


class Overview(Result):
    rev: int
    task_file: str | None


class Records(Result):
    project: str
    session: str
    cards: list[Card]
    problems: list[str]
    cursor: str | None


class Events(Result):
    events: list[Event]
    cursor: str | None


class Paths(Result):
    paths: list[Hold]


class Seats(Result):
    project: str
    home: str | None
    base: str
    worktrees: bool
    trust: list[str] | None
    source: Source | None
    seats: list[Seat]


class Workspace(Result):
    home: str | None
    is_home_clone: bool
    base: str | None
    branch: str
    setup: list[str]
    verify: str | None
    limit: float
    source: Source | None


class Works(Result):
    cards: list[CardWork]


class Queue(Result):
    cards: list[Queued]
    total: int
    expected: list[Queued]
    """Cards of `team run` that are not done yet, but whose agents are running verify."""
    lander: str | None
    checks: list[Check]


class LanderQueue(Queue):
    returned: list[str]
    spent: list[str]


class Runner(Result):
    now: str
    began_at: str
    """Now; or, after a run that was killed, when that one began."""
    was_killed: bool
    settings: RunSettings
    trust: list[str] | None
    workers: list[Worker]
    in_use: list[str]
    """The names, in lower case, that a run cannot give to a seat of its own."""
    running: list[str]
    """The workers that are running already."""
    gated: list[str]
    identities: dict[str, str]


class Crew(Result):
    now: str
    settings: RunSettings
    seats: list[RunSeat]
    retry_at: str | None
    """When the first card comes out of its back-off."""
    unlanded: dict[str, int]
    """The rev of each done card that has not landed."""
    expected: dict[str, str]
    """The commit of each card that the lander can check early."""
    counts: dict[str, int]
    usage: NotRequired[Spending]


class Begun(CardResult):
    identity: str
    ancestors: list[Ancestor]
    earlier: list[Attempt]
    """Those since the card was last given up on, oldest first."""
    outages: int
    """How many the seat's agent has had in a row."""
    rules: list[str]
    role: str | None
    ask: str
    """Who takes the agent's questions."""
    mail: str


class AfterTurn(Result):
    standing: Standing
    mail: str


class Planned(TypedDict):
    id: str
    title: str
    stage: str
    """Its lane, but backlog is `ready` or `waiting`, a parked card is `waiting`, and done is `unlanded` or `done`."""
    holder: str | None
    blocked_by: list[str]
    """Its own blockers, landed ones too."""
    waits_on: list[str]
    open_children: int
    landed_children: int


class Level(TypedDict):
    """The children of one parent, or the cards that have none."""

    parent: str | None
    cards: list[Planned]
    counts: dict[str, int]
    """By stage, with those that `cards` has no room for."""


class Outline(Result):
    card: Planned | None
    ancestors: list[Ancestor]
    levels: list[Level]
    chain: list[str]
    """The longest run of cards of which each waits on the one before."""
    chain_start: list[Planned]
    cursor: str | None


class Doing(TypedDict):
    agent: str | None
    """Set for a seat of the last run."""
    running: bool
    stopped: str | None
    pause: str | None
    """Why it is paused."""
    activity: list[Activity]
    attempts: list[Attempt]
    usage: Usage | None


class Roster(Result):
    members: dict[str, Doing]


class Pause(TypedDict):
    member: str
    began_at: str
    ends_at: str
    reason: str


class Arrival(TypedDict):
    card: str
    title: str
    at: str
    by: str | None
    """Whose work it was."""


class Comeback(Arrival):
    reason: str
    stage: str
    """Where the card is now."""


class LeftCard(Left):
    title: str
    stage: str
    last_attempt: Attempt | None


class Timeline(Result):
    since: str
    now: str
    attempts: list[Attempt]
    pauses: list[Pause]
    landed: list[Arrival]
    came_back: list[Comeback]
    left: list[LeftCard]
    usage: Spending
    """Of the attempts that ran in this time, each counted whole."""
    costly: dict[str, str]
    """The titles of the cards that used most."""
    counts: dict[str, int]


class Night(Result):
    landed: list[str]
    left: list[Left]
    usage: Spending


class Health(Seats):
    team_file: bool
    unseen_home: str | None
    faults: list[Fault]
    without_effect: list[str]


class Guard(Result):
    held: list[Hold]
    mode_differs: bool
    news: bool
    displaced: bool


class Report(Result):
    prompt: str
    listening: Listening


class Vigil(Result):
    senders: list[str]


class Snapshot(Result):
    text: str
    cursor: str | None


class Restored(Result):
    cursor: str | None
    counts: dict[str, int]


class AdoptedCard(TypedDict):
    id: str
    title: str
    lane: Lane
    parent: str | None
    blocked_by: list[str]
    changed: list[str]


class Adopted(Result):
    cursor: str | None
    added: list[str]
    updated: list[str]
    skipped: list[Skipped]
    cards: list[AdoptedCard]


class Lanes(TypedDict):
    blocked: list[BriefCard]
    execute: list[BriefCard]
    plan: list[BriefCard]


class Round(Result):
    project: str
    lead: str
    now: str
    rev: int
    agents: list[Agent]
    needs_you: list[Need]
    lanes: Lanes
    waiting: list[Mail]
    recent: list[Event]
    outcome: NotRequired[dict[str, list[Outcome]]]
    usage: NotRequired[Spending]
    counts: dict[str, int]


class MailNotice(TypedDict):
    mail: Mail


class Changed(TypedDict):
    rev: int
    cards: list[str]
    more: bool


class Waiting(TypedDict):
    id: int | str
    result: dict[str, object]
    every: float | None


NOTIFICATIONS: dict[str, type] = {
    "team/mail": MailNotice,
    "team/wake": Wake,
    "team/changed": Changed,
    "team/waiting": Waiting,
}
