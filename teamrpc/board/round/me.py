"""A member's own overview: its peers, cards, holds and mail, and its next step."""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamrpc.board import home
from teamrpc.board.cards import cards, signatures, views
from teamrpc.board.mail import mail
from teamrpc.board.members import admission, presence
from teamrpc.board.model import OWNER_ID, Card
from teamrpc.board.tx import Tx
from teamrpc.protocol.remedies import READ_MAIL, Remedy, call, spell
from teamrpc.protocol.times import rfc3339

if TYPE_CHECKING:
    from teamrpc.protocol import results
    from teamrpc.protocol.params import NoParams
    from teamrpc.protocol.vocabulary import Role

_MOST_PEERS = 30


def me(tx: Tx, params: NoParams) -> results.Me:
    member = admission.reader(tx)
    held = cards.held_by(tx, member) if member else []
    unread = mail.select(tx, "mail.unread", member=member.id, after=0, limit=20) if member else []
    step = READ_MAIL if unread else _next_step(tx, held)
    return {
        "name": tx.caller_name,
        "role": _role(tx),
        "duty": tx.settings.seats[member.name_key].get("role") if member and tx.is_seat(member) else None,
        "rules": tx.settings.rules or [],
        "project": home.project(tx),
        "peers": _peers(tx),
        "paused_until": rfc3339(member.paused_until) if member and presence.is_paused(tx, member) else None,
        "cards": [views.card(tx, card, notes=3) for card in held[:50]],
        "holds": tx.store.values("holds.of_member", member=member.id) if member else [],
        "mail": [mail.view(tx, each) for each in unread],
        "unread": member.unread if member else 0,
        "next_step": step,
        "next": spell([step]),
    }


def _peers(tx: Tx) -> list[results.Member]:
    """The lead first, then those who are there. A member that has gone is left out, unless the team file names it."""
    found = [presence.view(tx, each) for each in presence.survey(tx) if presence.is_around(tx, each)]
    peers = [each for each in found if not each["you"] and (each["state"] != "gone" or each["seat"] or each["lead"])]
    return sorted(peers, key=lambda each: (not each["lead"], each["state"] != "live"))[:_MOST_PEERS]


def _role(tx: Tx) -> Role:
    if tx.leads:
        return "owner" if tx.is_caller(OWNER_ID) else "lead"
    return "seat" if tx.caller and tx.is_seat(tx.caller) else "member"


def _next_step(tx: Tx, held: list[Card]) -> Remedy:
    """The leased card comes first."""
    workable = sorted((card for card in held if card.lane != "blocked"), key=lambda card: not card.leased)
    steps = (signatures.next_step(card, tx.settings) for card in workable)
    return next(filter(None, steps), call("round") if tx.leads else call("next"))
