"""Adding cards, changing their fields, and leaving notes on them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from teamrpc.board.cards import blockers, cards, moves, views
from teamrpc.board.model import BY_CHILDREN, Card
from teamrpc.board.tx import Tx
from teamrpc.protocol import card_fields, limits
from teamrpc.protocol.refusal import Invalid, Refusal
from teamrpc.protocol.remedies import call
from teamrpc.protocol.text import card_list

if TYPE_CHECKING:
    from teamrpc.protocol import results
    from teamrpc.protocol.params.cards import AddParams, EditParams, NoteParams


def _clean(params: Mapping[str, object]) -> card_fields.Record:
    try:
        return {name: card_fields.clean(name, value) for name, value in params.items() if name in card_fields.FIELDS}
    except card_fields.TooLong as error:
        raise Refusal(f"record.{error.field}", str(error), "put the detail in description") from None
    except card_fields.BadField as error:
        raise Invalid(f"record.{error.field}", str(error), f"mend {error.field.replace('_', '-')}") from None


def _warn_of_unknown_blockers(tx: Tx, card: Card) -> None:
    if card.unknown_blockers:
        tx.warn(f"there is no card {card_list(card.unknown_blockers)}, so #{card.id} waits until there is")


def _parent(tx: Tx, record: card_fields.Record) -> Card | None:
    """An unknown parent is refused, since the child would be taken without the blockers and text that it inherits."""
    parent = cards.require(tx, record["parent"]) if record.get("parent") else None
    if parent and parent.lane == "done" and parent.done_by != BY_CHILDREN:
        tx.warn(f"#{parent.id} is done, and stays so with a new child")
    return parent


def _found_in(tx: Tx, parent: Card | None) -> str | None:
    """The caller's leased card. A split ends that lease with its first child, so a parent that it holds counts too."""
    if leased := tx.caller and cards.leased_by(tx, tx.caller):
        return leased.id
    return parent.id if parent and tx.is_caller(parent.holder) else None


def task_file_uses_numbers(tx: Tx) -> bool:
    """A task file that numbers its records will go on to use the next numbers, so the board must leave them free."""
    return bool(tx.settings.source == "file" and tx.facts.task_file and tx.facts.task_file["numbered"])


def add(tx: Tx, params: AddParams) -> results.CardResult:
    record = _clean(params)
    if tx.caller:
        tx.store.prefetch("cards.leased_by", holder=tx.caller.id)
    id = str(record.get("id", ""))
    if id and cards.find(tx, id):
        raise Refusal("add.id", f"the id {id} has been used", "leave id out, and the board picks one")
    prefix = "a" if task_file_uses_numbers(tx) else ""
    while not id or cards.find(tx, id):
        id = f"{prefix}{tx.advance('card')}"
    done = record.pop("status", None)
    if done and tx.settings.gates == "always":
        message = "under board.gates: always, a card is done only through its gate"
        raise Refusal("card.gate", message, "leave status out")
    parent = _parent(tx, record)
    columns = {**card_fields.content(record), "source": "board", "found_in": _found_in(tx, parent)}
    columns["position"] = cards.OWN_POSITIONS + tx.advance("position")
    if done:
        columns |= {"lane": "done", "landed_at": tx.now, "done_by": tx.caller_name or ""}
    card = cards.draft(tx, id, columns)
    blockers.insert(tx, [card])
    tx.written.add(id)
    tx.log("added", id, card.title)
    if parent or card.own_blockers or tx.count("has parents"):
        blockers.follow_or_refuse(tx, card)
    _warn_of_unknown_blockers(tx, card)
    return {"card": views.card(tx, card)}


def values(card: Card) -> dict[str, object]:
    """Each field that an edit can change, by name."""
    return {"title": card.title, "description": card.description, **card.fields}


def edit(tx: Tx, params: EditParams) -> results.CardResult:
    card = moves.require(tx, "edit", params["card"])
    changes = _clean(params)
    if not changes:
        raise Invalid("edit.invocation", "nothing to change", call("edit", card=card.id, title=...))
    if "status" in changes:
        instead = call("done", card=card.id) if changes["status"] else call("reopen", card=card.id)
        raise Refusal("edit.status", "a card's status changes by a move, not by an edit", instead)
    before = values(card)
    content = card_fields.content({**before, **changes})
    if changes.get("parent") != card.parent:
        _parent(tx, changes)
    # Each value is logged once, as it is overwritten, so the log holds no more than was sent.
    for name, value in changes.items():
        if (old := before.get(name)) and old != value:
            tx.log(f"replaced {name.replace('_', '-')}", card.id, ", ".join(old) if isinstance(old, list) else str(old))
    moves.move(tx, card, "edit", ", ".join(changes).replace("_", "-"), **content)
    if changes.keys() & {"blocked_by", "parent"}:
        blockers.follow_or_refuse(tx, card)
    _warn_of_unknown_blockers(tx, card)
    return {"card": views.card(tx, card)}


def note(tx: Tx, params: NoteParams) -> results.CardResult:
    card = moves.require(tx, "note", params["card"])
    moves.move(tx, card, "note", note=limits.filled("text", params["text"]))
    return {"card": views.card(tx, card)}
