"""Loading and changing cards. Every change passes through `change`, which keeps a card's columns consistent."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Unpack, cast

from teamrpc.board import worktrees
from teamrpc.board.cards import ordering, signatures
from teamrpc.board.members import members
from teamrpc.board.model import BY_CHILDREN, Card, Member
from teamrpc.board.tx import Tx
from teamrpc.protocol.card_fields import card_id
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.remedies import call
from teamrpc.protocol.text import card_list, gist, quoted
from teamrpc.store.base import Argument, Row

if TYPE_CHECKING:
    from teamrpc.board import stored
    from teamrpc.protocol.vocabulary import Lane

STAGES: dict[Lane, tuple[stored.Stage, ...]] = {
    "backlog": ("ready", "waiting"),
    "plan": ("plan",),
    "execute": ("execute",),
    "blocked": ("blocked",),
    "review": ("review",),
    "done": ("unlanded", "done"),
}
"""The stages of each lane that the board shows."""
OWN_POSITIONS = 2**50
"""Cards from `add` have positions from here on, after every source's."""

_OF_A_SUBMISSION = ("commit", "at", "empty", "stacked_on", "carries", "waiting", "red_on", "landed", "lost")
_BOOKKEEPING = frozenset(("rev", "inherited", "waits_on", "stage", "pool", "hurried", "sort_key"))
"""All that changes in a card when its blockers do. None of these is among its `_parts`."""
_BLANK = {
    **dict.fromkeys(
        ("holder", "offered_at", "landed_at", "done_by", "came_back", "found_in", "hurried", *Card.json_columns)
    ),
    **dict.fromkeys(("open_children", "landed_children", "orphan"), 0),
    **dict.fromkeys(("missing", "leased", "note_count", "lost_leases", "contract_rev"), 0),
    "lane": "backlog",
    "rev": 1,
}


def _load(tx: Tx, row: Row) -> Card:
    return tx.cards.get(row["id"]) or tx.cards.setdefault(row["id"], Card(row))


def select(tx: Tx, query: str, **arguments: Argument) -> list[Card]:
    return [_load(tx, row) for row in tx.store.rows(query, **arguments)]


def find(tx: Tx, id: str) -> Card | None:
    return tx.cards.get(id) or next(iter(select(tx, "cards.by_id", id=id)), None)


def prefetch(tx: Tx, ids: Iterable[str]) -> None:
    """Read these cards in one round trip, for the calls of `find` or `require` that follow."""
    for id in ids:
        if id not in tx.cards:
            tx.store.prefetch("cards.by_id", id=id)


def require(tx: Tx, id: object, even_hidden: bool = False) -> Card:
    card = find(tx, card_id(id))
    if not card:
        raise Refusal("card.unknown", f"there is no card {quoted(card_id(id))}", call("list"))
    if not even_hidden and (refusal := hidden(card)):
        raise refusal
    return card


def hidden(card: Card) -> Refusal | None:
    if card.stage != "hidden":
        return None
    if card.lane == "dropped":
        return Refusal("card.dropped", f"#{card.id} was dropped", call("reopen", card=card.id))
    return Refusal("card.missing", f"#{card.id} is no longer in its source", "put its record back")


def standing(card: Card | None) -> stored.Standing:
    if card and card.landed_at is not None:
        return "landed"
    return "unknown" if not card or card.stage == "hidden" else "open"


def awaited(card: Card) -> str:
    """What the card waits for, in words."""
    others = [card_list(card.waits_on)] if card.waits_on else []
    return " and ".join([*others, "its children"] if card.open_children else others)


def holder_of(tx: Tx, card: Card) -> Member | None:
    return None if card.holder is None else members.get(tx, card.holder)


def held_by(tx: Tx, member: Member) -> list[Card]:
    return select(tx, "cards.held_by", holder=member.id)


def leased_by(tx: Tx, member: Member) -> Card | None:
    return next(iter(select(tx, "cards.leased_by", holder=member.id)), None)


def approved_by(tx: Tx, member: Member) -> list[Card]:
    """The unfinished cards whose contracts the member has signed."""
    return [card for card in select(tx, "cards.signed") if card.approval and card.approval["member"] == member.id]


def draft(tx: Tx, id: str, columns: Mapping[str, object]) -> Card:
    """A new card, which this transaction can find, and which `insert` is yet to store."""
    moments = dict.fromkeys(("created_at", "moved_at", "written_at"), tx.now)
    card = tx.cards[id] = Card({"id": id, **_BLANK, **moments, **columns})
    _settle(tx, card)
    tx.before[id] = tx.unfollowed[id] = None
    return card


def insert(tx: Tx, drafts: list[Card]) -> None:
    for card in drafts:
        if card.waits_on or card.open_children or card.orphan or card.cycle:
            _settle(tx, card)
        tx.add_to_tally(card.stage, 1)
    tx.store.insert("cards", *map(vars, drafts))
    tx.changed |= bool(drafts)


def change(tx: Tx, card: Card, lane: Lane | None = None, /, **columns: Unpack[stored.CardChanges]) -> None:
    old = dict(vars(card))
    vars(card).update(columns, lane=lane or card.lane)
    asked = card.lane
    _apply_standing_rules(tx, card)
    _park(tx, card)
    _derive_columns(tx, card)
    if vars(card) == old:
        return
    if (asked == "done") != (card.lane == "done"):
        tx.log("closed" if card.lane == "done" else "reopened", card.id, "in the source")
    if card.source == "file" and card.lane != old["lane"] and "in_doubt" in (tx.facts.source or ()):
        tx.facts.source = None
    as_it_was = Card(old)
    tx.unfollowed.setdefault(card.id, as_it_was)
    if card.id not in tx.before:
        tx.before[card.id] = as_it_was
        card.rev += 1
    if (card.lane, card.holder) != (old["lane"], old["holder"]):
        card.moved_at = tx.now
    written = {name: value for name, value in vars(card).items() if value != old[name]}
    if not _BOOKKEEPING.issuperset(written):
        was, now = _parts(as_it_was), _parts(card)
        if changed := [part for part in {*was, *now} if was.get(part) != now.get(part)]:
            card.part_revs = written["part_revs"] = {
                **(card.part_revs or {}),
                **dict.fromkeys(sorted(changed), card.rev),
            }
    tx.add_to_tally(old["stage"], -1)
    tx.add_to_tally(card.stage, 1)
    tx.store.update("cards", card.id, written)
    tx.changed = True


def _parts(card: Card) -> dict[str, object]:
    """What of a card can matter to an action, as opposed to the board's own bookkeeping. revs.py has the rest."""
    contract = card.contract or {}
    return {
        **{name: vars(card)[name] for name in ("title", "description", "lane", "holder", "approval", "review")},
        **card.fields,
        **{term: contract.get(term) for term in signatures.TERMS},
        "plan": (card.plan_file, contract.get("plan_digest")),
        "block": card.block and (card.block["kind"], card.block["note"]),
        "work": (card.lane in ("review", "done"), card.commit),
        "landed": card.landed_at is not None,
    }


def write(
    tx: Tx,
    card: Card,
    event: str,
    detail: str,
    note: str | None,
    lane: Lane | None,
    /,
    **columns: Unpack[stored.CardChanges],
) -> None:
    """A change that the caller makes: it is logged, may carry a note, and shows that the card is being worked on."""
    if note and note.strip():
        row = {"card": card.id, "author": tx.caller_name, "at": tx.now, "text": note}
        tx.store.insert("notes", {"id": tx.advance("note"), **row})
        columns["note_count"] = card.note_count + 1
        detail = f"{detail}: {gist(note)}" if detail else gist(note)
    if tx.is_caller(columns.get("holder", card.holder)) and "work" not in columns and _works_here(tx, card):
        columns["work"] = worktrees.work_in(tx, tx.connection.checkout, card)
    columns["written_at"] = tx.now
    change(tx, card, lane, **columns)
    tx.written.add(card.id)
    tx.log(event, card.id, detail)
    if card.note_count:  # The result shows the notes, and what `consequences` reads can share their round trip.
        members.prefetch_idle(tx)
        tx.store.prefetch("mail.passing", card=card.id)
        if card.landed_at is not None:
            tx.store.prefetch("blockers.dependents", blocker=card.id)


def _works_here(tx: Tx, card: Card) -> bool:
    """Whether a write by the holder shows that the card's work is in the caller's checkout."""
    checkout = tx.connection.checkout
    if card.commit or checkout.is_a_seats:  # A seat's worktree is put on a card only when that is taken or resumed.
        return False
    if not card.work or card.work.get("by", card.holder) != tx.me.id:
        return True
    # The holder may write from the main worktree in passing, or about a card that its worktree has left.
    has_left = card.work.get("left") and worktrees.is_callers(tx, card.work["worktree"])
    return checkout.root != checkout.main and not has_left


def _settle(tx: Tx, card: Card) -> None:
    _apply_standing_rules(tx, card)
    _derive_columns(tx, card)


def _apply_standing_rules(tx: Tx, card: Card) -> None:
    """The rules that hold after any change, whoever made it."""
    follows_source = card.holder is None and card.done_by != BY_CHILDREN
    if card.closed_in_source and follows_source and card.lane not in ("done", "dropped"):
        came_back = card.work and card.work.get("returned")  # Git has shown that its work is not in the base.
        card.lane, card.landed_at, card.block = "done", None if came_back else tx.now, None
    elif card.lane == "done" and card.done_by is None and not card.closed_in_source:
        card.lane, card.landed_at = "backlog", None
    if signatures.is_gated(card, tx.settings) and not signatures.is_approved(card):
        if card.lane in ("execute", "review"):
            card.lane = "plan"
        elif card.block and card.block["lane"] in ("execute", "review"):
            card.block = {**card.block, "lane": "plan"}
    if card.work and card.lane in ("backlog", "plan", "execute"):
        card.work = trail(card.work)
    if card.holder is None or card.lane not in ("plan", "execute") or signatures.awaits_approval(card):
        card.leased = 0
    if card.holder is None:
        card.ousted = None
    if card.lane != "backlog":
        card.offered_at = None


def _park(tx: Tx, card: Card) -> None:
    """A card that is blocked on another, or held and split, stays in blocked. There it takes up no seat and no lane."""
    must_wait = card.blocked_on or (card.open_children and card.holder is not None)
    if must_wait and card.lane not in ("blocked", "done", "dropped"):
        card.block = {"kind": "dependency", "note": "", "by": None, "lane": card.lane, "parked": True}
        card.lane, card.leased, card.offered_at = "blocked", 0, None
    elif card.block and card.is_parked and not (must_wait or card.waits_on):
        card.lane, card.block, card.came_back, card.written_at = card.block["lane"], None, 1, tx.now
    if card.leased or card.lane not in ("plan", "execute"):
        card.came_back = None


def trail(work: stored.Work) -> stored.Work:
    """What is left of the work when it is no longer submitted."""
    return cast("stored.Work", {key: value for key, value in work.items() if key not in _OF_A_SUBMISSION})


def _derive_columns(tx: Tx, card: Card) -> None:
    """The columns that only exist so that an index can answer a query."""
    if card.lane == "dropped" or (card.missing and card.holder is None):
        card.stage = "hidden"
    elif card.lane == "backlog":
        card.stage = "waiting" if card.waits_on or card.open_children else "ready"
    else:
        card.stage = "unlanded" if card.lane == "done" and card.landed_at is None else card.lane
    card.pool = ordering.pool(card.fields) if card.stage == "ready" else None
    if card.is_finished:
        card.hurried = None
    card.sort_key = ordering.sort_key(card, tx.settings)
    if parent := card.fields.get("parent"):
        tx.set_count("has parents", 1)
    card.parent = parent
    troubled = card.offered_at or card.unknown_blockers or card.orphan or card.cycle or signatures.awaits_approval(card)
    card.watched = int(card.stage not in ("hidden", "unlanded", "done") and (card.lane != "backlog" or bool(troubled)))
    card.unrecorded, card.returned = None, card.came_back
    if (work := card.work) and card.landed_at is None:
        card.unrecorded = None if work.get("left") or work.get("home") else 1
        card.returned = 1 if work.get("returned") and card.lane == "execute" and not card.leased else card.came_back
        if card.lane == "backlog" and card.stage != "hidden" and not work.get("home"):
            card.watched = 1  # so that its work can be found
        elif card.stage == "unlanded":
            card.watched = int(not card.commit or any(map(work.get, ("waiting", "lost", "stacked_on"))))
