"""What follows from changed cards, whichever action or source changed them."""

from teamrpc.board.cards import blockers, signatures
from teamrpc.board.mail import mail, withdrawing
from teamrpc.board.members import members
from teamrpc.board.model import Card
from teamrpc.board.tx import Tx
from teamrpc.protocol.remedies import call, mention
from teamrpc.protocol.text import gist


def follow(tx: Tx) -> None:
    members.prefetch_idle(tx)
    withdrawing.prefetch(tx)
    blockers.follow(tx)
    if tx.facts.run and tx.before:
        from teamrpc.board.work import leftovers

        leftovers.follow(tx)
    if any(_may_hurry(tx.before.get(id), card) for id, card in tx.cards.items()):
        from teamrpc.board.cards import hurrying

        hurrying.follow(tx, tx.before)
    freed, may_have_mail = [], withdrawing.cards_to_check(tx)
    for id, before in tx.before.items():
        card = tx.cards[id]
        is_back = card.came_back and not (before and before.came_back)
        if is_back or (card.stage == "ready" and not (before and before.pool == card.pool)):
            freed.append(card)
        if before and id in may_have_mail:
            withdrawing.follow(tx, before, card)
        if before and before.is_parked != card.is_parked:
            from teamrpc.board.work import parking

            parking.follow(tx, before, card)
        if before and _has_let_go(card) and not _has_let_go(before):
            tx.store.run("holds.end_with_card", card=id)
        if before and signatures.awaits_approval(card) and not signatures.awaits_approval(before):
            show = mention(call("show", card=card.id))
            text = f"#{card.id} ({gist(card.title)}) has a contract to approve; {show} has it."
            mail.tell_lead(tx, card, text, to_sign=True)
    if tx.caller and tx.written:
        mail.forget_chatter(tx, tx.caller)
        tx.connection.has_written = True
    if tx.facts.plans or any(tx.cards[id].plan_file for id in tx.before):
        from teamrpc.board.work import plan_files

        plan_files.follow(tx)
    if waiting := members.idle(tx):
        from teamrpc.board.work import idle

        idle.share_out(tx, waiting, freed)


def _may_hurry(before: Card | None, card: Card) -> bool:
    """Whether `hurrying` has anything to do on account of this card."""
    is_open_again = before and before.is_finished and not card.is_finished
    return bool(card.hurries_others or (before and before.hurries_others) or is_open_again)


def _has_let_go(card: Card) -> bool:
    """Whether the card's path holds end: it is over, or it waits on another card, which may need those paths."""
    waits = card.waits_on or card.is_parked or (card.block and card.block["kind"] == "dependency")
    return card.landed_at is not None or card.lane == "dropped" or bool(waits)
