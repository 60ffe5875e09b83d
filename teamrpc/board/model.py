"""Stored rows as objects. The columns are explained in store/migrations."""

import json
from typing import Any

OWNER_ID = 0

_decode = json.JSONDecoder().raw_decode


class Row:
    json_columns: tuple[str, ...] = ()

    def __init__(self, columns: dict[str, Any]) -> None:
        for name in self.json_columns:
            if isinstance(columns[name], str):
                columns[name] = _decode(columns[name])[0]
        self.__dict__ = columns


class Member(Row):
    id: int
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
    idle: str | None
    nudged: str | None
    released: str | None


class Link(Row):
    id: str
    member: int
    transient: int
    listening: str
    wake_rank: int
    rings: int
    changes: int
    beat_at: float


class CardLine(Row):
    """As much of a card as a line of a list shows."""

    json_columns: tuple[str, ...] = ("fields", "waits_on")
    id: str
    title: str
    fields: dict[str, Any]
    missing: int
    lane: str
    holder: int | None
    waits_on: list[str] | None
    place: str


class Card(CardLine):
    json_columns = (
        *("fields", "ousted", "contract", "approval", "review", "block", "work"),
        *("waits_on", "unknown_blockers", "cycle"),
    )
    description: str | None
    source: str
    position: int
    digest: str | None
    leased: int
    rev: int
    created_at: float
    moved_at: float
    written_at: float
    offered_at: float | None
    landed_at: float | None
    done_by: str | None
    note_count: int
    lost_leases: int
    ousted: list[int] | None
    contract: dict[str, Any] | None
    contract_rev: int
    approval: dict[str, Any] | None
    review: dict[str, Any] | None
    block: dict[str, Any] | None
    work: dict[str, Any] | None
    unknown_blockers: list[str] | None
    cycle: list[str] | None
    stage: str
    pool: str | None
    watched: int
    search: str


class Mail(Row):
    id: int
    kind: str
    sender: int | None
    recipient: int
    card: str | None
    re: int | None
    at: float
    shown_at: float | None
    read_at: float | None
    open: int
    passing: int
    wakes: int
    wake_at: float | None
    expires_at: float | None
    text: str
