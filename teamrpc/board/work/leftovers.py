"""The cards that the seats of `team run` still hold when their run is over."""

from teamrpc.board.cards import cards, signatures
from teamrpc.board.mail import mail
from teamrpc.board.members import presence
from teamrpc.board.model import Card, Mail, Member
from teamrpc.board.tx import Tx
from teamrpc.board.work import assignment


def unanswered(tx: Tx) -> dict[str, Mail]:
    """The cards whose agents have asked what nobody has answered yet, each with one such question."""
    questions = mail.select(tx, "attempts.questions")
    asked = [(card, each) for each in questions if each.card and (card := cards.find(tx, each.card))]
    return {card.id: each for card, each in asked if card.holder == each.sender and card.lane in ("plan", "execute")}


def hand_back(tx: Tx, card: Card, seat: Member) -> None:
    """Return a begun card to backlog, unless it waits for an answer or a signature that nobody may go on without."""
    is_begun = card.work and card.work.get("by") == seat.id and card.lane in ("plan", "execute")
    if is_begun and not signatures.awaits_approval(card) and card.id not in unanswered(tx):
        assignment.return_to_backlog(tx, card, "release", f"from {seat.name}")
        tx.store.run("holds.end_with_card", card=card.id)


def follow(tx: Tx) -> None:
    """Hand back each such card that has just got its answer or signature."""
    for card in [tx.cards[id] for id in tx.before]:
        seat = None if card.leased else cards.holder_of(tx, card)
        if seat and seat.is_run_seat and not presence.of(tx, seat).connected:
            hand_back(tx, card, seat)
