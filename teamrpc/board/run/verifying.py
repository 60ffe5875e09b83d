"""Which agents of a run are running verify in `team done`. The lander checks their cards *early*, at the same time.

Most of these cards are submitted a moment later, and can then land at once.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamrpc.board import home
from teamrpc.board.cards import cards, signatures
from teamrpc.board.tx import Tx

if TYPE_CHECKING:
    from teamrpc.board import stored
    from teamrpc.protocol import results
    from teamrpc.protocol.params.unattended import VerifyingParams


def verifying(tx: Tx, params: VerifyingParams) -> results.Result:
    attempt, card = tx.store.row("attempts.open_of_seat", seat=tx.me.name), cards.leased_by(tx, tx.me)
    if not (attempt and card) or signatures.is_gated(card, tx.settings) or home.in_another_clone(tx):
        return {}
    known = tx.facts.verifying or {}
    runs = (known[card.id]["runs"] if card.id in known else 0) + params["running"]
    # An early check may be what made the agent's last run fail, so every second run has none beside it.
    commit = tx.outside("HEAD to verify", tx.connection.checkout.head) if params["running"] and runs % 2 else None
    new: stored.Verifying = {"runs": runs, "commit": commit, "moved_at": card.moved_at}
    forget(tx, card.id)  # The order is that in which the runs began.
    tx.facts.verifying, tx.changed = {**(tx.facts.verifying or {}), card.id: new}, True
    return {}


def forget(tx: Tx, card: str) -> None:
    tx.facts.verifying = {id: each for id, each in (tx.facts.verifying or {}).items() if id != card} or None
