"""One row of NEEDS YOU, before it is ranked."""

from teamrpc.board.cards import ordering
from teamrpc.board.members import members
from teamrpc.board.model import Card
from teamrpc.board.tx import Tx
from teamrpc.protocol.remedies import Remedy
from teamrpc.protocol.vocabulary import Cause


class Finding:
    card: str | None = None
    title: str | None = None
    member: str | None = None
    mail: int | None = None
    rev: int | None = None
    text: str | None = None
    """The question or the output that the reason quotes, unescaped."""
    priority = ""

    def __init__(self, cause: Cause, reason: str, since: float, remedies: list[Remedy]) -> None:
        self.cause, self.reason, self.since = cause, reason, since
        self.remedies = remedies
        """The first is the usual one."""

    def about(self, tx: Tx, card: Card) -> "Finding":
        self.card, self.title, self.member = card.id, card.title, members.name_of(tx, card.holder)
        self.rev = card.rev
        self.priority = ordering.priority_rank(card.fields.get("priority"))
        return self
