"""An action that gives the `rev` at which its caller saw the card is refused if a part that matters has changed since.

A card's rev rises with every change, even a note or a renewed lease, so it cannot tell that alone. `cards.change` also
records the rev at which each part last changed, and the method table's column `minds` names the parts for each action.
"""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from teamrpc.board.cards import cards, signatures
from teamrpc.board.members import members
from teamrpc.board.model import Card
from teamrpc.board.tx import Tx
from teamrpc.protocol import card_fields
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.remedies import call
from teamrpc.protocol.text import quoted

if TYPE_CHECKING:
    from teamrpc.protocol import results
    from teamrpc.protocol.methods import Minded

_CONTRACT = (*signatures.TERMS, "plan")
_WRITTEN = (*card_fields.FIELDS, *_CONTRACT)


def refuse_if_changed(tx: Tx, minds: tuple[Minded, ...], params: Mapping[str, object], rev: int) -> None:
    card = cards.require(tx, params["card"], even_hidden=True)
    if 1 <= rev <= card.rev:
        given = [name for name in params if name in _WRITTEN]
        groups = {"given": given, "task": ("title", "description"), "contract": _CONTRACT}
        parts = [part for minded in minds for part in groups.get(minded, [minded])]
        changed = [_change(tx, card, part, params) for part in parts if (card.part_revs or {}).get(part, 0) > rev]
        # Writing what is there already overwrites nothing.
        if not (changes := [each for each in changed if each.get("yours", ...) != each["now"]]):
            return
        message = f"#{card.id} has changed since rev {rev}: {'; '.join(map(_in_words, changes))}"
    else:
        changes, message = [], f"#{card.id} has had no rev {rev}; it is at rev {card.rev}"
    raise Refusal("card.changed", message, call("show", card=card.id), rev=card.rev, changes=changes)


def _change(tx: Tx, card: Card, part: str, params: Mapping[str, object]) -> results.Change:
    if part not in _WRITTEN:
        return {"part": part, "now": _state(tx, card)[part]}
    written = {"title": card.title, "description": card.description, **card.fields, **(card.contract or {})}
    change: results.Change = {"part": part, "now": _as_text(written.get(part))}
    if part in params:
        yours = params[part]
        with suppress(card_fields.BadField):  # The action itself refuses that, once it gets its turn.
            yours = str(yours).strip() if part in _CONTRACT else card_fields.clean(part, yours)
        change["yours"] = _as_text(yours)
    return change


def _as_text(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value or "")


def _state(tx: Tx, card: Card) -> dict[str, str]:
    """What holds now for each part that is not a text, in words."""
    holder, approval, review = members.name_of(tx, card.holder), card.approval, card.review
    is_submitted = card.lane in ("review", "done")
    return {
        "lane": f"it has moved, and is {'dropped' if card.lane == 'dropped' else f'in {card.lane}'}",
        "holder": f"{holder or 'nobody'} holds it now",
        "block": f"it is blocked on {quoted(card.block['note'])}" if card.block else "it is not blocked",
        "work": "new work was submitted" if is_submitted else "no work is submitted now",
        "approval": f"{approval['by']} has approved it" if approval else "it has no approval now",
        "review": f"it {'failed' if review.get('exit') else 'passed'} a review by {review['by']}"
        if review
        else "it has no review now",
        "landed": "it has landed" if card.landed_at else "it has not landed",
    }


def _in_words(change: results.Change) -> str:
    part, now = change["part"], change["now"]
    if part == "plan":
        return "its plan file has changed"
    return f"its {part.replace('_', '-')} is now {quoted(now) if now else 'empty'}" if part in _WRITTEN else now
