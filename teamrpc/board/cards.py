"""Loading and changing cards. Every change passes through `change`, which keeps a card's columns consistent."""

from typing import Any

from teamrpc.board import places, records, signatures
from teamrpc.board.rows import Card, Member
from teamrpc.board.turn import Turn
from teamrpc.refusal import Refusal
from teamrpc.text import gist, quoted

# A stage is a lane, told apart where pulling needs it. The board counts its cards by stage.
STAGES = {
    "backlog": ("ready", "waiting"),
    "plan": ("plan",),
    "execute": ("execute",),
    "blocked": ("blocked",),
    "review": ("review",),
    "done": ("unlanded", "done"),
}
OWN_POSITIONS = 2**50
"""The board's own cards stand from here on, after every source's."""

_BLANK = {
    **dict.fromkeys(("holder", "offered_at", "landed_at", "done_by", *Card.json_columns, "pool")),
    **dict.fromkeys(("missing", "leased", "note_count", "lost_leases", "contract_rev"), 0),
    "lane": "backlog",
    "rev": 1,
}


def _load(turn: Turn, row: dict[str, Any]) -> Card:
    return turn.cards.get(row["id"]) or turn.cards.setdefault(row["id"], Card(row))


def select(turn: Turn, query: str, **arguments: Any) -> list[Card]:
    return [_load(turn, row) for row in turn.store.rows(query, **arguments)]


def find(turn: Turn, id: str) -> Card | None:
    return turn.cards.get(id) or next(iter(select(turn, "cards.by_id", id=id)), None)


def require(turn: Turn, id: object, even_hidden: bool = False) -> Card:
    card = find(turn, records.card_id(id))
    if not card:
        raise Refusal("card.unknown", f"there is no card {quoted(records.card_id(id))}", "team list")
    if card.stage == "hidden" and not even_hidden:
        if card.lane == "dropped":
            raise Refusal("card.dropped", f"#{card.id} was dropped", f"team reopen {card.id}")
        raise Refusal("card.missing", f"#{card.id} is no longer in its source", "put its record back")
    return card


def held_by(turn: Turn, member: Member) -> list[Card]:
    return select(turn, "cards.held_by", holder=member.id)


def leased_by(turn: Turn, member: Member) -> Card | None:
    return next(iter(select(turn, "cards.leased_by", holder=member.id)), None)


def tally(turn: Turn, *stages: str) -> int:
    return sum(turn.count(f"in {stage}") for stage in stages)


def draft(turn: Turn, id: str, **columns: Any) -> Card:
    """A new card, known to this turn and not yet stored."""
    moments = dict.fromkeys(("created_at", "moved_at", "written_at"), turn.now)
    card = turn.cards[id] = Card({"id": id, **_BLANK, **moments, **columns})
    _settle(turn, card)
    turn.before[id] = None
    return card


def store(turn: Turn, drafts: list[Card]) -> None:
    for card in drafts:
        if card.waits_on:
            _settle(turn, card)
        turn.advance(f"in {card.stage}")
    turn.store.insert("cards", *map(vars, drafts))
    turn.changed |= bool(drafts)


def change(turn: Turn, card: Card, **columns: Any) -> None:
    stored = dict(vars(card))
    vars(card).update(columns)
    _settle(turn, card)
    if vars(card) == stored:
        return
    if card.id not in turn.before:
        turn.before[card.id] = Card(stored)
        card.rev += 1
    if (card.lane, card.holder) != (stored["lane"], stored["holder"]):
        card.moved_at = turn.now
    turn.advance(f"in {stored['stage']}", -1)
    turn.advance(f"in {card.stage}")
    turn.store.update("cards", card.id, {name: value for name, value in vars(card).items() if value != stored[name]})
    turn.changed = True


def write(turn: Turn, card: Card, event: str, detail: str = "", note: str | None = None, **columns: Any) -> None:
    """A change that the caller makes: it is logged, may carry a note, and shows that the card is being worked on."""
    if note and note.strip():
        row = {"card": card.id, "author": turn.caller_name, "at": turn.now, "text": note}
        turn.store.insert("notes", {"id": turn.advance("note"), **row})
        columns["note_count"] = card.note_count + 1
        detail = f"{detail}: {gist(note)}" if detail else gist(note)
    checkout = turn.line.checkout
    if turn.is_caller(columns.get("holder", card.holder)) and "work" not in columns:
        work = card.work or {}
        # The holder's worktree is where the work is, even if it stops by the main one to say something.
        if not work or (not work.get("commit") and checkout.root != checkout.main):
            columns["work"] = places.work_in(turn, checkout)
    change(turn, card, written_at=turn.now, **columns)
    turn.written.add(card.id)
    turn.log(event, card.id, detail)


def _settle(turn: Turn, card: Card) -> None:
    """Apply the rules that hold whatever was changed, then derive the columns that indexes answer from."""
    closed_by_source = card.fields.get("status") == "done"
    if closed_by_source and card.holder is None and card.lane not in ("done", "dropped"):
        card.lane, card.landed_at, card.block = "done", turn.now, None
    elif card.lane == "done" and card.done_by is None and not closed_by_source:
        card.lane, card.landed_at = "backlog", None
    gated = signatures.is_gated(card, turn.settings)
    if gated and not signatures.is_approved(card):
        if card.lane in ("execute", "review"):
            card.lane = "plan"
        elif card.block and card.block["lane"] in ("execute", "review"):
            card.block = {**card.block, "lane": "plan"}
    if card.work and len(card.work) > 2 and card.lane in ("backlog", "plan", "execute"):
        card.work = {"worktree": card.work["worktree"], "branch": card.work["branch"]}  # no longer a submission
    awaits_approval = gated and signatures.awaits_approval(card)
    if card.holder is None or card.lane not in ("plan", "execute") or awaits_approval:
        card.leased = 0
    if card.holder is None:
        card.ousted = None
    if card.lane != "backlog":
        card.offered_at = None

    if card.lane == "dropped" or (card.missing and card.holder is None):
        card.stage = "hidden"
    elif card.lane == "backlog":
        card.stage = "waiting" if card.waits_on else "ready"
    else:
        card.stage = "unlanded" if card.lane == "done" and card.landed_at is None else card.lane
    card.pool = records.pool(card.fields) if card.stage == "ready" else None
    card.place = f"{int(card.lane == 'done')}{_rank(turn, card)} {card.position:013x}"
    card.search = f"{card.id} {card.title}".casefold()
    troubled = awaits_approval or card.offered_at or card.unknown_blockers or card.cycle
    card.watched = int(card.stage not in ("hidden", "unlanded", "done") and (card.lane != "backlog" or bool(troubled)))


def _rank(turn: Turn, card: Card) -> str:
    if priority := card.fields.get("priority"):
        return records.priority_rank(priority)
    return "5" if card.source == "board" else f"4{card.id}" if turn.settings.fallback == "id" else "4"
