"""Where a card stands with its gate. Pure functions of the card and the settings."""

from teamrpc.board.model import OWNER_ID, Card
from teamrpc.board.settings import Settings

LINES = ("goal", "acceptance", "scope_out", "verify")


def is_gated(card: Card, settings: Settings) -> bool:
    return card.contract is not None or settings.gates == "always"


def lacks(card: Card) -> list[str]:
    """What keeps the contract from being complete."""
    contract = card.contract or {}
    missing = [line.replace("_", "-") for line in LINES if not contract.get(line)]
    if contract.get("plan") and not contract.get("plan_digest"):
        missing.append(f"the plan file {contract['plan']}")
    return missing


def is_approved(card: Card) -> bool:
    """A member's signature never counts on a card that it holds."""
    return card.approval is not None and (card.approval["member"] == OWNER_ID or card.approval["member"] != card.holder)


def awaits_approval(card: Card) -> bool:
    return (
        card.contract is not None
        and card.lane in ("backlog", "plan")
        and not (lacks(card) or is_approved(card) or card.contract.get("rejected"))
    )


def completing_command(card: Card) -> str:
    """The command that writes what the contract lacks; or, when it lacks nothing, that writes it anew."""
    contract = card.contract or {}
    lines = [line for line in LINES if not contract.get(line)]
    lines += ["plan"] if contract.get("plan") and not contract.get("plan_digest") else []
    return f"team contract {card.id} " + " ".join(f"{line.replace('_', '-')} …" for line in lines or LINES)
