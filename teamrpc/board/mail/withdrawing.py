"""Withdrawing unread mail about a card once the card has moved on, so that nobody acts on old news."""

from teamrpc.board.cards import signatures
from teamrpc.board.mail import mail
from teamrpc.board.members import members
from teamrpc.board.model import OWNER_ID, Card, Mail
from teamrpc.board.tx import Tx
from teamrpc.protocol.text import quoted

_MANY = 200


def _phase(card: Card) -> tuple[object, ...]:
    return card.holder, card.stage, card.contract_rev, bool(card.approval), signatures.awaits_approval(card)


def cards_to_check(tx: Tx) -> set[str]:
    """The changed cards whose mail may have stopped mattering. Of very many, only those that have such mail."""
    ids = tx.store.values("mail.passing_cards") if len(tx.before) > _MANY else tx.before
    changed = [(before, tx.cards[id]) for id in ids if (before := tx.before.get(id))]
    return {card.id for before, card in changed if card.id in tx.written or _phase(before) != _phase(card)}


def prefetch(tx: Tx) -> None:
    for id in cards_to_check(tx):
        tx.store.prefetch("mail.passing", card=id)


def follow(tx: Tx, before: Card, card: Card) -> None:
    sent_before = (tx.facts.counters or {}).get("mail", 0)  # The stored counter lacks this transaction's mail.
    for each in mail.select(tx, "mail.passing", card=card.id):
        if each.kind == "handoff" and each.recipient == card.holder:
            if tx.is_caller(card.holder) and card.id in tx.written:
                _take_up(tx, each)
        elif each.kind != "event" or (each.sender is None and before.stage == "ready"):
            if each.kind == "handoff" or card.stage != "ready":
                mail.mark_read(tx, each, withdrawn=not tx.is_caller(each.recipient))
        elif each.id <= sent_before and _is_overtaken(tx, each, before, card):
            mail.mark_read(tx, each, withdrawn=not each.in_context)


def _take_up(tx: Tx, handoff: Mail) -> None:
    """Its receiver has begun on the card, and is shown the handoff now, so that it is not read unseen."""
    if not handoff.in_context:
        tx.warn(f"{members.name_of(tx, handoff.sender)} handed you #{handoff.card}: {quoted(handoff.text, 2000)}")
    mail.mark_read(tx, handoff)


def _is_overtaken(tx: Tx, notice: Mail, before: Card, card: Card) -> bool:
    """Whether the change outdates a notice. One to a former holder, such as "stop working on it", stays true."""
    leads = notice.recipient == OWNER_ID or tx.is_lead(members.get(tx, notice.recipient))
    asked_of_lead = leads and (before.stage in ("review", "blocked", "unlanded") or signatures.awaits_approval(before))
    return _phase(before) != _phase(card) and (asked_of_lead or notice.recipient in (before.holder, card.holder))
