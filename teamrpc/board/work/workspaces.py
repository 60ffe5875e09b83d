"""What a client needs to know to work with git itself: the team's workspace, and where each card's work is."""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamrpc.board import home
from teamrpc.board.cards import cards, views
from teamrpc.board.members import members
from teamrpc.board.tx import Tx

if TYPE_CHECKING:
    from teamrpc.protocol import results
    from teamrpc.protocol.params import NoParams


def workspace(tx: Tx, params: NoParams) -> results.Workspace:
    settings, caller, is_home_clone = tx.settings, tx.connection.checkout, not home.in_another_clone(tx)
    return {
        "home": home.folder(tx) if is_home_clone else caller.main or caller.root,
        "is_home_clone": is_home_clone,
        "base": home.base(tx),
        "branch": settings.branch,
        "setup": settings.setup or [],
        "verify": settings.verify,
        "limit": settings.verify_limit,
        "source": settings.source,
    }


def works(tx: Tx, params: NoParams) -> results.Works:
    begun = {card.id: card for query in ("cards.watched", "cards.unlanded") for card in cards.select(tx, query)}
    return {
        "cards": [
            {
                "card": card.id,
                "title": card.title,
                "lane": card.lane,
                "holder": members.name_of(tx, card.holder),
                "work": views.work(tx, card, card.work),
            }
            for card in sorted(begun.values(), key=lambda card: card.position)
            if card.work
        ]
    }
