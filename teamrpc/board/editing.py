"""Adding, editing, annotating, dropping and reopening cards."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, NotRequired, Required, TypedDict

from teamrpc.board import blockers, cards, limits, mail, moves, records, views
from teamrpc.board.rows import Card
from teamrpc.board.turn import Turn
from teamrpc.refusal import Invalid, Refusal
from teamrpc.text import card_list

if TYPE_CHECKING:
    from teamrpc import shapes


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
        return {name: records.clean(name, value) for name, value in params.items() if name in records.FIELDS}
    except records.BadField as error:
        if "the limit is" in str(error):
            raise Refusal(f"record.{error.field}", str(error), "put the detail in description") from None
        raise Invalid(f"record.{error.field}", str(error), f"mend {error.field.replace('_', '-')}") from None


def _warn_of_unknown_blockers(turn: Turn, card: Card) -> None:
    if card.unknown_blockers:
        turn.warn(f"there is no card {card_list(card.unknown_blockers)}, so #{card.id} waits until there is")


def add(turn: Turn, params: AddParams) -> "shapes.CardResult":
    record = _clean(params)
    if "id" in record and cards.find(turn, record["id"]):
        raise Refusal("add.id", f"the id {record['id']} has been used", "leave id out, and the board picks one")
    id = record.get("id")
    while not id or cards.find(turn, id):
        id = str(turn.advance("card"))
    done = record.pop("status", None)
    if done and turn.settings.gates == "always":
        raise Refusal(
            "card.gate", "under board.gates: always, a card is done only through its gate", "leave status out"
        )
    blocked_by = record.get("blocked_by") or []
    blockers.refuse_cycle(turn, id, blocked_by)
    columns = {**records.columns(record), **blockers.waiting(turn, [] if done else blocked_by)}
    if done:
        columns |= {"lane": "done", "landed_at": turn.now, "done_by": turn.caller_name or ""}
    card = cards.draft(turn, id, source="board", position=cards.OWN_POSITIONS + turn.advance("position"), **columns)
    cards.store(turn, [card])
    turn.written.add(id)
    turn.log("added", id, card.title)
    _warn_of_unknown_blockers(turn, card)
    return {"card": views.card(turn, card)}


class _Target(TypedDict, total=False):
    card: Required[str | int]
    title: str


class EditParams(_Target, _Details):
    pass


def _refuse_if_sourced(turn: Turn, card: Card, action: str) -> None:
    if card.source != "board":
        where = turn.settings.path if card.source == "file" else card.fields.get("url", "the tracker")
        raise Refusal("card.sourced", f"#{card.id} comes from {where}, and is changed there", f"{action} it in {where}")


def edit(turn: Turn, params: EditParams) -> "shapes.CardResult":
    card = moves.require(turn, "edit", params["card"])
    changes = _clean(params)
    if not changes:
        raise Invalid("edit.invocation", "nothing to change", f"team edit {card.id} title …")
    _refuse_if_sourced(turn, card, "edit")
    if "status" in changes:
        move = "done" if changes["status"] else "reopen"
        raise Refusal("edit.status", "a card's status changes by a move, not by an edit", f"team {move} {card.id}")
    record = {"title": card.title, "description": card.description, **card.fields, **changes}
    blocked_by = (record.get("blocked_by") or []) if card.lane != "done" else []
    blockers.refuse_cycle(turn, card.id, changes.get("blocked_by") or [])
    detail = ", ".join(changes).replace("_", "-")
    cards.write(turn, card, "edited", detail, **records.columns(record), **blockers.waiting(turn, blocked_by))
    _warn_of_unknown_blockers(turn, card)
    return {"card": views.card(turn, card)}


class NoteParams(TypedDict):
    card: str | int
    text: str
    key: NotRequired[str]


def note(turn: Turn, params: NoteParams) -> "shapes.CardResult":
    card = moves.require(turn, "note", params["card"])
    cards.write(turn, card, "noted", note=limits.filled("text", params["text"]))
    return {"card": views.card(turn, card)}


class MoveParams(TypedDict):
    card: str | int
    note: NotRequired[str]


def drop(turn: Turn, params: MoveParams) -> "shapes.CardResult":
    card = moves.require(turn, "drop", params["card"])
    if not card.missing:
        _refuse_if_sourced(turn, card, "delete")
    mail.tell(turn, card.holder, card, f"{turn.me.name} has dropped #{card.id}. Stop working on it.")
    cards.write(turn, card, "dropped", note=params.get("note"), lane="dropped", holder=None, block=None)
    if card.landed_at is None and (waiting := turn.store.values("blockers.dependent_ids", blocker=card.id, limit=9)):
        turn.warn(f"{card_list(waiting)} still name #{card.id} in blocked-by, and wait until that is changed")
    return {"card": views.card(turn, card)}


def reopen(turn: Turn, params: MoveParams) -> "shapes.CardResult":
    card = moves.require(turn, "reopen", params["card"])
    if card.fields.get("status"):
        _refuse_if_sourced(turn, card, "reopen")
    cleared: dict[str, Any] = dict.fromkeys(("landed_at", "done_by", "approval", "review", "work"))
    waiting = blockers.waiting(turn, card.fields.get("blocked_by", []))
    cards.write(turn, card, "reopened", note=params.get("note"), lane="backlog", lost_leases=0, **cleared, **waiting)
    turn.edges_changed = True
    if card.contract and card.contract.get("plan"):
        from teamrpc.board import gates

        gates.watch_plan(turn, card)
    return {"card": views.card(turn, card)}
