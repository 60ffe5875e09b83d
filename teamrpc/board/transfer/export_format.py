"""The lines of an export. A value that is null is left out, and so is whatever follows from the rest."""

from typing import Literal, NewType, NotRequired, Required, TypedDict

from teamrpc.protocol import card_fields
from teamrpc.protocol.vocabulary import AttemptOutcome, BlockKind, Lane, MailKind, ReturnCause

VERSION = 2

Time = NewType("Time", float)
Count = NewType("Count", int)
Tokens = NewType("Tokens", int)
Money = NewType("Money", float)
Flag = NewType("Flag", int)
Position = NewType("Position", int)
WakeTime = NewType("WakeTime", float)
CardId = NewType("CardId", str)
Commit = NewType("Commit", str)


class Header(TypedDict):
    version: Count
    last_card: Count
    last_member: Count
    last_mail: Count


class Member(TypedDict):
    id: Count
    name: str
    joined: Flag
    pane: NotRequired[str]
    called_at: Time
    seen_at: Time
    gone_at: NotRequired[Time]
    paused_until: NotRequired[Time]
    busy: Flag
    planning_until: NotRequired[Time]
    idle: NotRequired[Literal["mine", "any"]]
    nudged: NotRequired[CardId]
    released: NotRequired[CardId]
    trouble: NotRequired[Literal["permission", "limit", "fault", "idle"]]
    trouble_text: NotRequired[str]
    trouble_at: NotRequired[Time]
    tmux_pane: NotRequired[Count]
    reminded: NotRequired[Flag]
    end_known: NotRequired[Flag]


class Identity(TypedDict):
    id: str
    member: Count


class Contract(TypedDict, total=False):
    goal: str
    acceptance: str
    scope_out: str
    verify: str
    plan: str
    plan_root: str
    plan_digest: str
    rejected: str


class Signature(TypedDict):
    member: Count
    by: str
    at: Time


class Review(Signature, total=False):
    command: str
    exit: int
    commit: str
    reason: str


class Block(TypedDict):
    kind: BlockKind
    note: str
    by: NotRequired[str]
    lane: Literal["backlog", "plan", "execute", "review"]
    parked: NotRequired[bool]


class Returned(TypedDict):
    cause: ReturnCause
    text: str


class Work(TypedDict, total=False):
    worktree: Required[str]
    branch: str
    base: str
    by: Count
    home: bool
    seat_branch: str
    start: Commit
    tip: Commit
    left: bool
    returns: Count
    returned: Returned
    conflicted_on: Commit
    warned: bool
    commit: Commit
    at: Time
    empty: bool
    stacked_on: list[CardId]
    carries: list[Commit]
    waiting: str
    red_on: Commit
    landed: Commit
    lost: Commit


class Card(TypedDict):
    id: CardId
    title: str
    fields: card_fields.Stored
    description: NotRequired[str]
    source: str
    position: Position
    missing: Count
    lane: Lane
    holder: NotRequired[Count]
    leased: Flag
    rev: Count
    part_revs: NotRequired[dict[str, Count]]
    created_at: Time
    moved_at: Time
    written_at: Time
    offered_at: NotRequired[Time]
    landed_at: NotRequired[Time]
    done_by: NotRequired[str]
    lost_leases: Count
    ousted: NotRequired[list[Count]]
    contract: NotRequired[Contract]
    contract_rev: Count
    approval: NotRequired[Signature]
    review: NotRequired[Review]
    block: NotRequired[Block]
    blocked_on: NotRequired[list[CardId]]
    came_back: NotRequired[Flag]
    found_in: NotRequired[CardId]
    work: NotRequired[Work]


class CardCommit(TypedDict):
    id: str
    card: CardId
    mark: str
    state: Literal["open", "landed", "abandoned"]


class Adoption(TypedDict):
    id: CardId
    kind: str
    path: str
    part: str
    seen: str
    """A `Seen`, as JSON."""


class Seen(TypedDict):
    """An adopted record, as it was last taken in."""

    id: str
    title: str
    under: str
    """A digest of its ancestors' titles."""
    after: str
    """A digest of the title before it."""
    digests: dict[str, list[str]]
    """For each field and the lane: the digest of the value, and then of each item in it."""
    former: dict[str, str]
    """For the digest of each earlier value, that of the worktree whose copy replaced it."""
    comments: list[str]
    moved_at: Time
    """When `adopt` last set the card's lane. If the card has moved since, that was done here."""


class Attempt(TypedDict):
    id: Count
    card: CardId
    seat: str
    agent: str
    began_at: Time
    ended_at: NotRequired[Time]
    outcome: NotRequired[AttemptOutcome]
    reason: str
    retry_at: NotRequired[Time]
    gave_up: Flag
    tokens: NotRequired[Tokens]
    cost: NotRequired[Money]
    currency: NotRequired[str]


class Note(TypedDict):
    id: Count
    card: CardId
    author: NotRequired[str]
    at: Time
    text: str


class Event(TypedDict):
    id: Count
    at: Time
    actor: NotRequired[str]
    kind: str
    card: NotRequired[CardId]
    detail: str


class Mail(TypedDict):
    id: Count
    kind: MailKind
    sender: NotRequired[Count]
    recipient: Count
    card: NotRequired[CardId]
    re: NotRequired[Count]
    at: Time
    shown_at: NotRequired[Time]
    read_at: NotRequired[Time]
    withdrawn: NotRequired[Flag]
    open: Flag
    passing: Flag
    wakes: Count
    wake_at: NotRequired[WakeTime]
    expires_at: NotRequired[Time]
    text: str


class Chatter(TypedDict):
    sender: Count
    recipient: Count
    wakes: Count
    at: Time


class Hold(TypedDict):
    id: str
    member: Count
    at: Time
    any_case: NotRequired[Flag]
    card: NotRequired[CardId]


class Reply(TypedDict):
    id: str
    at: Time
    request: str
    result: str


class End(TypedDict):
    lines: Count


# Each type of line between the header and the end, in order, with the table that it is a row of.
ROWS: dict[str, tuple[type, str]] = {
    "member": (Member, "members"),
    "identity": (Identity, "identities"),
    "card": (Card, "cards"),
    "commit": (CardCommit, "commits"),
    "adoption": (Adoption, "adoptions"),
    "attempt": (Attempt, "attempts"),
    "note": (Note, "notes"),
    "event": (Event, "events"),
    "mail": (Mail, "mail"),
    "chatter": (Chatter, "chatter"),
    "hold": (Hold, "holds"),
    "reply": (Reply, "replies"),
}
COUNTERS: tuple[Literal["card", "member", "mail"], ...] = ("card", "member", "mail")
"""The header holds the last id of each of these, since that row may be gone and its id must not be used again."""
