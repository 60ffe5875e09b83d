"""The board as the editor last saw it. Reading it renews no lease, joins nobody and makes no store."""

from collections.abc import Iterator

from teamrpc.engine.connection import Connection
from teamrpc.protocol import results
from teamrpc.protocol.calls import through
from teamrpc.protocol.identity import OWNER
from teamrpc.protocol.refusal import Invalid, Refusal
from teamrpc.protocol.text import card_list
from teamrpc.server.editor.outline import Kind

_STATES = ("live", "quiet", "absent", "gone")


def is_added(card: results.CardState | results.Card) -> bool:
    """Whether `team add` made the card, so that it has no record in the task file."""
    return card["source"] == "board"


def card_label(card: results.CardState) -> str:
    waits = f"waits on {card_list(card['waits_on'], 3)}" if card["waits_on"] and card["lane"] == "backlog" else None
    lane = card["lane"] if card["lane"] != "done" else "landed" if card["landed"] else "done, not landed"
    return " · ".join(filter(None, (lane, card["holder"], waits)))


def member_label(member: results.Member) -> str:
    state = "not on the bus" if member["state"] == "absent" else member["state"]
    return state + (" · lead" if member["lead"] else "") + (" · paused" if member["paused_until"] else "")


class BoardView:
    def __init__(self, connection: Connection) -> None:
        self.exists = connection.has_team
        self.peek = through(connection.peek)
        self.cards: dict[str, results.CardState] = {}
        self.members: dict[str, results.Member] = {}
        """By name in lower case, the live ones first."""
        self._cards_rev: int | None = None

    def show(self, id: str) -> results.Shown | None:
        """A card as it is now; None if the board has no such card."""
        try:
            return self.peek.show(card=id)
        except Refusal as refusal:
            if isinstance(refusal, Invalid) or refusal.id.startswith("card."):
                return None
            raise

    def read_for(self, kinds: set[Kind]) -> Iterator[None]:
        """Read again what buffers of these kinds need, a page of cards at each step."""
        if kinds:
            found = sorted(
                self.peek.members()["members"], key=lambda each: (_STATES.index(each["state"]), each["name"])
            )
            self.members = {member["name"].lower(): member for member in found if member["name"] != OWNER}
        if "tasks" in kinds:
            yield from self._read_cards()

    def _read_cards(self) -> Iterator[None]:
        """If the board changes between two pages, its rev does too, so the next call reads it all again."""
        rev = self.peek.overview()["rev"]
        if rev == self._cards_rev:
            return
        found: dict[str, results.CardState] = {}
        cursor: str | None = ""
        while cursor is not None:
            page = self.peek.states(cursor=cursor) if cursor else self.peek.states()
            found |= {card["id"]: card for card in page["cards"]}
            cursor = page["cursor"]
            yield
        self.cards, self._cards_rev = found, rev
