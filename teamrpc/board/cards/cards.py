"""Loading and changing cards. Every change passes through `change`, which keeps a card's columns consistent."""

from typing import Any

from teamrpc.board import worktrees
from teamrpc.board.cards import signatures
from teamrpc.board.model import Card, Member
from teamrpc.board.tx import Tx
from teamrpc.protocol import card_fields
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import gist, quoted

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


def _load(tx: Tx, row: dict[str, Any]) -> Card:
    return tx.cards.get(row["id"]) or tx.cards.setdefault(row["id"], Card(row))


def select(tx: Tx, query: str, **arguments: Any) -> list[Card]:
    return [_load(tx, row) for row in tx.store.rows(query, **arguments)]


def find(tx: Tx, id: str) -> Card | None:
    return tx.cards.get(id) or next(iter(select(tx, "cards.by_id", id=id)), None)


def require(tx: Tx, id: object, even_hidden: bool = False) -> Card:
    card = find(tx, card_fields.card_id(id))
    if not card:
        raise Refusal("card.unknown", f"there is no card {quoted(card_fields.card_id(id))}", "team list")
    if card.stage == "hidden" and not even_hidden:
        if card.lane == "dropped":
            raise Refusal("card.dropped", f"#{card.id} was dropped", f"team reopen {card.id}")
        raise Refusal("card.missing", f"#{card.id} is no longer in its source", "put its record back")
    return card


def held_by(tx: Tx, member: Member) -> list[Card]:
    return select(tx, "cards.held_by", holder=member.id)


def leased_by(tx: Tx, member: Member) -> Card | None:
    return next(iter(select(tx, "cards.leased_by", holder=member.id)), None)


def tally(tx: Tx, *stages: str) -> int:
    return sum(tx.count(f"in {stage}") for stage in stages)


def draft(tx: Tx, id: str, **columns: Any) -> Card:
    """A new card, known to this turn and not yet stored."""
    moments = dict.fromkeys(("created_at", "moved_at", "written_at"), tx.now)
    card = tx.cards[id] = Card({"id": id, **_BLANK, **moments, **columns})
    _settle(tx, card)
    tx.before[id] = None
    return card


def store(tx: Tx, drafts: list[Card]) -> None:
    for card in drafts:
        if card.waits_on:
            _settle(tx, card)
        tx.advance(f"in {card.stage}")
    tx.store.insert("cards", *map(vars, drafts))
    tx.changed |= bool(drafts)


def change(tx: Tx, card: Card, **columns: Any) -> None:
    stored = dict(vars(card))
    vars(card).update(columns)
    _settle(tx, card)
    if vars(card) == stored:
        return
    if card.id not in tx.before:
        tx.before[card.id] = Card(stored)
        card.rev += 1
    if (card.lane, card.holder) != (stored["lane"], stored["holder"]):
        card.moved_at = tx.now
    tx.advance(f"in {stored['stage']}", -1)
    tx.advance(f"in {card.stage}")
    tx.store.update("cards", card.id, {name: value for name, value in vars(card).items() if value != stored[name]})
    tx.changed = True


def write(tx: Tx, card: Card, event: str, detail: str = "", note: str | None = None, **columns: Any) -> None:
    """A change that the caller makes: it is logged, may carry a note, and shows that the card is being worked on."""
    if note and note.strip():
        row = {"card": card.id, "author": tx.caller_name, "at": tx.now, "text": note}
        tx.store.insert("notes", {"id": tx.advance("note"), **row})
        columns["note_count"] = card.note_count + 1
        detail = f"{detail}: {gist(note)}" if detail else gist(note)
    checkout = tx.connection.checkout
    if tx.is_caller(columns.get("holder", card.holder)) and "work" not in columns:
        work = card.work or {}
        # The holder's worktree is where the work is, even if it stops by the main one to say something.
        if not work or (not work.get("commit") and checkout.root != checkout.main):
            columns["work"] = worktrees.work_in(tx, checkout)
    change(tx, card, written_at=tx.now, **columns)
    tx.written.add(card.id)
    tx.log(event, card.id, detail)


def _settle(tx: Tx, card: Card) -> None:
    """Apply the rules that hold whatever was changed, then derive the columns that indexes answer from."""
    closed_by_source = card.fields.get("status") == "done"
    if closed_by_source and card.holder is None and card.lane not in ("done", "dropped"):
        card.lane, card.landed_at, card.block = "done", tx.now, None
    elif card.lane == "done" and card.done_by is None and not closed_by_source:
        card.lane, card.landed_at = "backlog", None
    gated = signatures.is_gated(card, tx.settings)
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
    card.pool = card_fields.pool(card.fields) if card.stage == "ready" else None
    card.place = f"{int(card.lane == 'done')}{_rank(tx, card)} {card.position:013x}"
    card.search = f"{card.id} {card.title}".casefold()
    troubled = awaits_approval or card.offered_at or card.unknown_blockers or card.cycle
    card.watched = int(card.stage not in ("hidden", "unlanded", "done") and (card.lane != "backlog" or bool(troubled)))


def _rank(tx: Tx, card: Card) -> str:
    if priority := card.fields.get("priority"):
        return card_fields.priority_rank(priority)
    return "5" if card.source == "board" else f"4{card.id}" if tx.settings.fallback == "id" else "4"
