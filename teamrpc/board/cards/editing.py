"""Adding, editing, annotating, dropping and reopening cards."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, NotRequired, Required, TypedDict

from teamrpc.board.cards import blockers, cards, moves, views
from teamrpc.board.mail import mail
from teamrpc.board.model import Card
from teamrpc.board.tx import Tx
from teamrpc.protocol import card_fields, limits
from teamrpc.protocol.refusal import Invalid, Refusal
from teamrpc.protocol.text import card_list

if TYPE_CHECKING:
    from teamrpc.protocol import results


class _Details(TypedDict, total=False):
    priority: str | int | float
    assignee: str
    milestone: str | int
    deadline: str
    blocked_by: list[str | int]
    repos: list[str]
    needs: list[str]
    description: str
    status: Literal["open", "done"]


class _Title(TypedDict):
    title: str


class AddParams(_Title, _Details, total=False):
    id: str | int
    key: str


def _clean(params: Mapping[str, Any]) -> dict[str, Any]:
    try:
        return {name: card_fields.clean(name, value) for name, value in params.items() if name in card_fields.FIELDS}
    except card_fields.BadField as error:
        if "the limit is" in str(error):
            raise Refusal(f"record.{error.field}", str(error), "put the detail in description") from None
        raise Invalid(f"record.{error.field}", str(error), f"mend {error.field.replace('_', '-')}") from None


def _warn_of_unknown_blockers(tx: Tx, card: Card) -> None:
    if card.unknown_blockers:
        tx.warn(f"there is no card {card_list(card.unknown_blockers)}, so #{card.id} waits until there is")


def add(tx: Tx, params: AddParams) -> "results.CardResult":
    record = _clean(params)
    if "id" in record and cards.find(tx, record["id"]):
        raise Refusal("add.id", f"the id {record['id']} has been used", "leave id out, and the board picks one")
    id = record.get("id")
    while not id or cards.find(tx, id):
        id = str(tx.advance("card"))
    done = record.pop("status", None)
    if done and tx.settings.gates == "always":
        raise Refusal(
            "card.gate", "under board.gates: always, a card is done only through its gate", "leave status out"
        )
    blocked_by = record.get("blocked_by") or []
    blockers.refuse_cycle(tx, id, blocked_by)
    columns = {**card_fields.columns(record), **blockers.waiting(tx, [] if done else blocked_by)}
    if done:
        columns |= {"lane": "done", "landed_at": tx.now, "done_by": tx.caller_name or ""}
    card = cards.draft(tx, id, source="board", position=cards.OWN_POSITIONS + tx.advance("position"), **columns)
    cards.store(tx, [card])
    tx.written.add(id)
    tx.log("added", id, card.title)
    _warn_of_unknown_blockers(tx, card)
    return {"card": views.card(tx, card)}


class _Target(TypedDict, total=False):
    card: Required[str | int]
    title: str


class EditParams(_Target, _Details):
    pass


def _refuse_if_sourced(tx: Tx, card: Card, action: str) -> None:
    if card.source != "board":
        where = tx.settings.path if card.source == "file" else card.fields.get("url", "the tracker")
        raise Refusal("card.sourced", f"#{card.id} comes from {where}, and is changed there", f"{action} it in {where}")


def edit(tx: Tx, params: EditParams) -> "results.CardResult":
    card = moves.require(tx, "edit", params["card"])
    changes = _clean(params)
    if not changes:
        raise Invalid("edit.invocation", "nothing to change", f"team edit {card.id} title …")
    _refuse_if_sourced(tx, card, "edit")
    if "status" in changes:
        move = "done" if changes["status"] else "reopen"
        raise Refusal("edit.status", "a card's status changes by a move, not by an edit", f"team {move} {card.id}")
    record = {"title": card.title, "description": card.description, **card.fields, **changes}
    blocked_by = (record.get("blocked_by") or []) if card.lane != "done" else []
    blockers.refuse_cycle(tx, card.id, changes.get("blocked_by") or [])
    detail = ", ".join(changes).replace("_", "-")
    cards.write(tx, card, "edited", detail, **card_fields.columns(record), **blockers.waiting(tx, blocked_by))
    _warn_of_unknown_blockers(tx, card)
    return {"card": views.card(tx, card)}


class NoteParams(TypedDict):
    card: str | int
    text: str
    key: NotRequired[str]


def note(tx: Tx, params: NoteParams) -> "results.CardResult":
    card = moves.require(tx, "note", params["card"])
    cards.write(tx, card, "noted", note=limits.filled("text", params["text"]))
    return {"card": views.card(tx, card)}


class MoveParams(TypedDict):
    card: str | int
    note: NotRequired[str]


def drop(tx: Tx, params: MoveParams) -> "results.CardResult":
    card = moves.require(tx, "drop", params["card"])
    if not card.missing:
        _refuse_if_sourced(tx, card, "delete")
    mail.tell(tx, card.holder, card, f"{tx.me.name} has dropped #{card.id}. Stop working on it.")
    cards.write(tx, card, "dropped", note=params.get("note"), lane="dropped", holder=None, block=None)
    if card.landed_at is None and (waiting := tx.store.values("blockers.dependent_ids", blocker=card.id, limit=9)):
        tx.warn(f"{card_list(waiting)} still name #{card.id} in blocked-by, and wait until that is changed")
    return {"card": views.card(tx, card)}


def reopen(tx: Tx, params: MoveParams) -> "results.CardResult":
    card = moves.require(tx, "reopen", params["card"])
    if card.fields.get("status"):
        _refuse_if_sourced(tx, card, "reopen")
    cleared: dict[str, Any] = dict.fromkeys(("landed_at", "done_by", "approval", "review", "work"))
    waiting = blockers.waiting(tx, card.fields.get("blocked_by", []))
    cards.write(tx, card, "reopened", note=params.get("note"), lane="backlog", lost_leases=0, **cleared, **waiting)
    tx.edges_changed = True
    if card.contract and card.contract.get("plan"):
        from teamrpc.board.work import gates

        gates.watch_plan(tx, card)
    return {"card": views.card(tx, card)}
