"""The board as the editor last saw it. Looking renews no lease, joins nobody and makes no store."""

import json
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from teamrpc.board.members import members, presence
from teamrpc.board.model import OWNER_ID
from teamrpc.board.tx import Tx
from teamrpc.engine.connection import Connection
from teamrpc.protocol.text import card_list

if TYPE_CHECKING:
    from teamrpc.protocol import results

_PAGE = 500
_STATES = ("live", "quiet", "absent", "gone")


class CardState(NamedTuple):
    lane: str
    holder: str | None
    waits_on: list[str]
    own: bool
    hidden: bool
    landed: bool

    def label(self) -> str:
        waits = f"waits on {card_list(self.waits_on, 3)}" if self.waits_on and self.lane == "backlog" else None
        return " · ".join(filter(None, (self.lane, self.holder, waits)))


def member_label(member: "results.Member") -> str:
    state = "not on the bus" if member["state"] == "absent" else member["state"]
    return state + (" · lead" if member["lead"] else "") + (" · paused" if member["paused_until"] else "")


class BoardView:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.cards: dict[str, CardState] = {}
        self.members: dict[str, results.Member] = {}
        """By name in lower case, the live ones first."""
        self._cards_rev: int | None = None

    def read_members(self) -> None:
        def look(tx: Tx) -> "list[results.Member]":
            return [presence.view(tx, member) for member in presence.survey(tx) if member.id != OWNER_ID]

        found = sorted(self.connection.look(look), key=lambda each: (_STATES.index(each["state"]), each["name"]))
        self.members = {member["name"].lower(): member for member in found}

    def read_cards(self) -> Iterator[None]:
        """A page at each step. If the board moves meanwhile, its rev differs, and the next reading mends that."""
        rev = self.connection.look(lambda tx: tx.count("rev"))
        if rev == self._cards_rev:
            return
        found: dict[str, CardState] = {}
        while page := self.connection.look(partial(_page, after=next(reversed(found), ""))):
            found |= page
            yield
        self.cards, self._cards_rev = found, rev


def _page(tx: Tx, after: str) -> dict[str, CardState]:
    return {
        row["id"]: CardState(
            row["lane"],
            members.name_of(tx, row["holder"]),
            json.loads(row["waits_on"]) if row["waits_on"] else [],
            own=row["source"] == "board",
            hidden=row["stage"] == "hidden",
            landed=row["landed_at"] is not None,
        )
        for row in tx.store.rows("cards.states", after=after, limit=_PAGE)
    }
