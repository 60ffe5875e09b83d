"""Stored rows as typed objects. Times are seconds since 1970, and flags are 0 or 1."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from teamrpc.protocol.identity import RUN_PREFIX
from teamrpc.store.base import Row

if TYPE_CHECKING:
    from teamrpc.board import stored
    from teamrpc.protocol import card_fields
    from teamrpc.protocol.vocabulary import AttemptOutcome, Lane, Listening, MailKind, State

OWNER_ID = 0
BY_CHILDREN = "its children"
"""The `done_by` of a parent that landed with its children. No member can have this name."""
MAYBE_MISTYPED = 2
"""A value of `missing`: the card has left a source that has a faulty record, which may be this card's, mistyped."""

_decode = json.JSONDecoder().raw_decode


class Model:
    json_columns: tuple[str, ...] = ()

    def __init__(self, columns: Row) -> None:
        for name in self.json_columns:
            if type(columns[name]) is str:
                columns[name] = _decode(columns[name])[0]
        self.__dict__ = columns


class Member(Model):
    id: int
    name: str
    name_key: str
    joined: int
    pane: str | None
    """For a seat, the identity that `team up` or `team run` gave it."""
    called_at: float
    seen_at: float
    gone_at: float | None
    paused_until: float | None
    busy: int
    planning_until: float | None
    unread: int
    idle: stored.Wanted | None
    """Set while its last `next` found nothing."""
    nudged: str | None
    """The card that it was last told it can take."""
    nudged_at: float | None
    released: str | None
    """The card that it last let go, which `next` gives it only if there is no other."""
    trouble: stored.Trouble | None
    trouble_text: str | None
    trouble_at: float | None
    tmux_pane: int | None
    reminded: int | None
    """Whether this turn has had its reminder of an unfinished card."""
    end_known: int | None
    """Set if the lead need not be told that the seat's agent has ended: it knows, or `team down` ended it."""

    @property
    def is_run_seat(self) -> bool:
        """Whether `team run` was the last to start it."""
        return bool(self.pane and self.pane.startswith(RUN_PREFIX))


class Link(Model):
    """An open connection."""

    id: str
    member: int
    transient: int
    listening: Listening
    wake_rank: int
    rings: int
    """Whether its bell is rung for its member's mail."""
    changes: int
    """Whether its bell is rung for every change to the board."""
    busy: int
    """Its host has said that a turn is under way."""
    beat_at: float


class Presence:
    """Whether a member is there, at one moment."""

    state: State
    listening: Listening
    open: list[Link]
    dead: list[Link]
    """Connections whose process has died without closing them."""
    connected: bool
    """Whether it has an open connection that is not transient."""
    seen_at: float
    gone_at: float | None


class CardLine(Model):
    """As much of a card as a line of a list shows."""

    json_columns: tuple[str, ...] = ("fields", "waits_on")
    id: str
    title: str
    fields: card_fields.Stored
    missing: int
    """Not 0 while its record is gone from its source."""
    lane: Lane
    holder: int | None
    waits_on: list[str] | None
    open_children: int
    """How many of its children are on the board and have not landed."""
    landed_children: int
    landed_at: float | None
    sort_key: str


class Card(CardLine):
    json_columns = (
        *("fields", "ousted", "contract", "approval", "review", "block", "work"),
        *("waits_on", "blocked_on", "inherited", "unknown_blockers", "cycle", "part_revs"),
    )
    description: str | None
    source: str
    position: int
    digest: str | None
    leased: int
    rev: int
    part_revs: dict[str, int] | None
    """The rev at which each of its parts last changed, for those that have."""
    created_at: float
    moved_at: float
    written_at: float
    offered_at: float | None
    done_by: str | None
    note_count: int
    lost_leases: int
    ousted: list[int] | None
    """The members who lost their lease on it to its present holder."""
    contract: stored.Contract | None
    contract_rev: int
    """The rev at which the contract or the submitted work last changed."""
    approval: stored.Signature | None
    review: stored.Review | None
    block: stored.Block | None
    work: stored.Work | None
    blocked_on: list[str] | None
    """The unlanded cards that `block on` has made it wait for."""
    came_back: int | None
    """Set when it stops being parked, until its holder resumes it."""
    found_in: str | None
    """The card that the member who added it was working on."""
    parent: str | None
    inherited: stored.Inherited | None
    orphan: int
    """Whether it is unfinished, and names a parent that is not on the board."""
    hurried: str | None
    """Set while a card under way waits for it: the rank of that card's priority. See `cards/hurrying.py`."""
    unknown_blockers: list[str] | None
    cycle: list[str] | None
    stage: stored.Stage
    pool: str | None
    watched: int
    """Whether the round reads it: it is under way, or something is wrong with it."""
    unrecorded: int | None
    """Set while its worktree may have commits of its own that the board has not recorded."""
    returned: int | None
    """Set while it is back from the lander or from being parked, and not resumed. It can be retaken like a lease."""

    @property
    def commit(self) -> str | None:
        """The commit that was submitted, if there is one."""
        return self.work.get("commit") if self.work else None

    @property
    def is_finished(self) -> bool:
        """A finished card waits on nothing."""
        return self.stage in ("hidden", "done", "unlanded")

    @property
    def is_under_way(self) -> bool:
        """Whether somebody holds it, or it has work of its own that has not landed."""
        has_work = self.work and not self.work.get("home") and self.landed_at is None and self.lane != "dropped"
        return self.holder is not None or bool(has_work)

    @property
    def hurries_others(self) -> bool:
        """Whether it waits for cards that are therefore pulled sooner."""
        waits = (self.waits_on or self.open_children) and not self.is_finished
        return bool(waits and (self.hurried or self.is_under_way))

    @property
    def own_blockers(self) -> list[str]:
        named = [] if self.is_finished else self.fields.get("blocked_by", [])
        return list(dict.fromkeys([*named, *self.blocked_on])) if self.blocked_on and not self.is_finished else named

    @property
    def all_blockers(self) -> list[str]:
        """Its own and those of its ancestors, landed or not."""
        if not self.inherited or self.is_finished:
            return self.own_blockers
        return list(dict.fromkeys([*self.own_blockers, *self.inherited["blockers"]]))

    @property
    def is_parked(self) -> bool:
        """Whether it is blocked only until other cards have landed."""
        return bool(self.block and self.block.get("parked"))

    @property
    def needs_unblock(self) -> bool:
        return self.block is not None and not self.is_parked

    @property
    def plan_file(self) -> str | None:
        return self.contract.get("plan") if self.contract else None

    @property
    def closed_in_source(self) -> bool:
        return "status" in self.fields


class Mail(Model):
    id: int
    kind: MailKind
    sender: int | None
    recipient: int
    card: str | None
    re: int | None
    at: float
    shown_at: float | None
    in_context: int
    """Its recipient's model has been shown it since its context was last cleared."""
    read_at: float | None
    withdrawn: int | None
    """It stopped mattering before it was read. `read_at` then says when."""
    open: int
    """It is a question with no answer yet."""
    passing: int
    """It is withdrawn if its card moves on before it is read; see `mail/withdrawing.py`."""
    wakes: int
    """How many more wakes it may cause. The next is due at `wake_at`."""
    wake_at: float | None
    expires_at: float | None
    text: str


class Hold(Model):
    id: str
    """The path, from the repository's root."""
    path_key: str
    """The path, with letter case and Unicode form left aside."""
    any_case: int | None
    """Set if the holder's checkout may take another letter case for the same path."""
    member: int
    card: str | None
    """The card for which it was taken. It ends when that lands, is dropped or has to wait."""
    at: float


class Attempt(Model):
    """One agent's go at one card, under `team run`."""

    id: int
    card: str
    seat: str
    agent: str
    began_at: float
    ended_at: float | None
    outcome: AttemptOutcome | None
    reason: str
    retry_at: float | None
    gave_up: int
    """The card was then blocked for the lead, and its counts start again."""
    tokens: int | None
    cost: float | None
    currency: str | None


class RunSeat(Model):
    json_columns = ("outage", "stopped", "refused", "activity")
    id: int
    agent: str
    outages: int
    """How many outages its agent has had in a row."""
    outage: stored.Setback | None
    """The last outage."""
    stopped: stored.Setback | None
    """Why it takes no more cards."""
    refused: list[stored.Refused]
    activity: list[stored.Activity]
