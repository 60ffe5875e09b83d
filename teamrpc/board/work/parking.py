"""The log entry and the mail when a card is parked or stops being parked. `cards.change` does the parking itself."""

from teamrpc.board import home
from teamrpc.board.mail import mail
from teamrpc.board.members import members
from teamrpc.board.model import Card
from teamrpc.board.tx import Tx
from teamrpc.protocol.remedies import call, mention, step
from teamrpc.protocol.text import gist


def follow(tx: Tx, before: Card, card: Card) -> None:
    if card.is_parked and not card.blocked_on:
        tx.log("split", card.id)
        _tell_holder(tx, card, "is split, and comes back when its children have landed", "takes another card")
    elif before.is_parked and not (card.block or card.is_finished) and card.id not in tx.written:
        tx.log("unblocked", card.id, "what it waited for has landed or is gone")
        base = home.base_of(tx, card) if card.work and not card.work.get("home") else None
        resumes = f"resumes it; then merge {base} into its branch" if base else "resumes it"
        _tell_holder(tx, card, "waits no longer", None if card.lane == "review" else resumes)
        if card.lane == "review":
            text = f"#{card.id} ({gist(card.title)}) awaits review: {mention(call('review', card=card.id))}."
            mail.tell_lead(tx, card, text, to_sign=True)


def _tell_holder(tx: Tx, card: Card, news: str, what_next_does: str | None) -> None:
    text = f"#{card.id} ({gist(card.title)}) {news}"
    if card.holder is None:
        return
    if tx.is_caller(card.holder):
        onward = step("end your turn") if members.get(tx, card.holder).is_run_seat else call("next")
        tx.warn(text, *([onward] if what_next_does else ()))
    else:
        text += f"; {mention(call('next'))} {what_next_does}." if what_next_does else "."
        mail.post(tx, members.get(tx, card.holder), "event", text, card=card, passing=True, from_board=True)
