"""Where a card stands with its gate. These are pure functions of the card and the settings."""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamrpc.board.model import OWNER_ID, Card
from teamrpc.board.settings import Settings
from teamrpc.protocol.remedies import Remedy, call

if TYPE_CHECKING:
    from teamrpc.board import stored

TERMS: tuple[stored.Term, ...] = ("goal", "acceptance", "scope_out", "verify")


def is_gated(card: Card, settings: Settings) -> bool:
    return card.contract is not None or settings.gates == "always"


def _unwritten(card: Card) -> list[str]:
    contract = card.contract or {}
    terms: list[str] = [term for term in TERMS if not contract.get(term)]
    return [*terms, "plan"] if card.plan_file and not contract.get("plan_digest") else terms


def lacks(card: Card) -> list[str]:
    """What keeps the contract from being complete, in words."""
    return [
        f"the plan file {card.plan_file}" if term == "plan" else term.replace("_", "-") for term in _unwritten(card)
    ]


def completion(card: Card) -> Remedy:
    """The call that writes what the contract lacks; or, when it lacks nothing, that writes it anew."""
    return call("contract", card=card.id, **dict.fromkeys(_unwritten(card) or TERMS, ...))


def is_approved(card: Card) -> bool:
    """A member's signature never counts on a card that it holds."""
    return card.approval is not None and (card.approval["member"] == OWNER_ID or card.approval["member"] != card.holder)


def awaits_approval(card: Card) -> bool:
    return (
        card.contract is not None
        and card.lane in ("backlog", "plan")
        and not (_unwritten(card) or is_approved(card) or card.contract.get("rejected"))
    )


def next_step(card: Card, settings: Settings) -> Remedy | None:
    """What the holder does next with a card; None while it waits for a signature."""
    if card.lane == "blocked":
        return call("unblock", card=card.id)
    if not is_gated(card, settings) or card.lane == "execute":
        return call("done", card=card.id)
    if card.lane == "review" or awaits_approval(card):
        return None
    return call("start", card=card.id) if is_approved(card) else completion(card)
