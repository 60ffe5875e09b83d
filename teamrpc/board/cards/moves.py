"""The table of moves: who may do what to a card in which lane, and which lane that takes it to."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, Unpack

from teamrpc.board.cards import cards, preconditions, signatures
from teamrpc.board.members import members, presence
from teamrpc.board.model import Card, Member
from teamrpc.board.tx import Tx
from teamrpc.protocol.card_fields import card_id
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.remedies import call

if TYPE_CHECKING:
    from teamrpc.board import stored
    from teamrpc.protocol import results
    from teamrpc.protocol.params.cards import MovesParams
    from teamrpc.protocol.vocabulary import Lane

    Who = Literal[
        "anyone",
        "keeper",  # the holder, the lead or the owner; anyone, while nobody holds the card
        "lead",  # the lead or the owner
        "signer",  # the lead or the owner, but never a lead that holds the card
    ]
    Destination = Lane | Callable[[Tx, Card], Lane] | None
    Precondition = Callable[[Tx, Card], Refusal | None]


class Move:
    def __init__(
        self,
        action: str | None,
        who: Who,
        gated: bool | None,
        lanes: tuple[Lane, ...],
        to: Destination,
        event: str,
        *preconditions: Precondition,
    ) -> None:
        self.action = action
        """The method that asks for it; None for one that the board makes in the course of another."""
        self.who = who
        self.gated = gated
        """Whether it is for gated cards or for ungated ones; None for both."""
        self.lanes = lanes
        self.to = to
        """None leaves the card in its lane."""
        self.event = event
        self.preconditions = preconditions

    def fits(self, tx: Tx, card: Card) -> bool:
        return card.lane in self.lanes and self.gated in (None, signatures.is_gated(card, tx.settings))


def lane_when_pulled(tx: Tx, card: Card) -> Lane:
    return "plan" if signatures.is_gated(card, tx.settings) else "execute"


def _lane_when_resumed(tx: Tx, card: Card) -> Lane:
    starts = not signatures.is_gated(card, tx.settings) and not preconditions.full_lane(tx, "execute")
    return "execute" if starts else card.lane


def author(tx: Tx, card: Card) -> Member | None:
    """Who a done card goes back to: the member that did it, unless that one has stopped."""
    member = members.named(tx, card.done_by or "")
    return member if member and member.joined and not presence.has_stopped(tx, member) else None


def _lane_when_returned(tx: Tx, card: Card) -> Lane:
    return "execute" if author(tx, card) else "backlog"


def _lane_before_block(tx: Tx, card: Card) -> Lane:
    assert card.block
    return card.block["lane"]


_UNDER_WAY: tuple[Lane, ...] = ("plan", "execute")
_HELD: tuple[Lane, ...] = (*_UNDER_WAY, "blocked", "review")
_OPEN: tuple[Lane, ...] = ("backlog", *_HELD)
_ANY: tuple[Lane, ...] = (*_OPEN, "done")
_p = preconditions

# A card that loses its approval also goes back to plan, by a rule of `cards.change` that holds after any change.
# fmt: off
MOVES = {
    #                       action      who       gated  from                  to          logged as
    "claim":           Move("claim",    "anyone", None,  ("backlog",),         "plan",     "claimed",
                            _p.unblocked, _p.room_in_plan),
    "assign":          Move("assign",   "anyone", None,  ("backlog",),         "plan",     "assigned",
                            _p.unblocked, _p.room_in_plan),
    "offer":           Move("offer",    "anyone", None,  ("backlog",),         None,       "offered", _p.unblocked),
    "contract":        Move("contract", "keeper", None,  _OPEN,                None,       "contracted"),
    "approve":         Move("approve",  "signer", True,  ("backlog", "plan", "blocked"), None, "approved",
                            _p.complete_contract),
    "start":           Move("start",    "keeper", None,  ("plan",),            "execute",  "started",
                            _p.approved, _p.room_in_execute),
    "finish":          Move("done",     "keeper", False, _UNDER_WAY,           "done",     "done", _p.may_finish),
    "submit":          Move("done",     "keeper", True,  ("execute",),         "review",   "submitted",
                            _p.may_finish),
    "pass review":     Move("review",   "signer", True,  ("execute", "review"), None,      "verified",
                            _p.may_finish),
    "reject contract": Move("reject",   "signer", True,  ("backlog", *_UNDER_WAY), None,   "rejected",
                            _p.has_contract),
    "reject work":     Move("reject",   "signer", True,  ("review",),          "execute",  "rejected"),
    "reject done":     Move("reject",   "signer", None,  ("done",),  _lane_when_returned,  "rejected", _p.unlanded),
    "sign":            Move("review",   "signer", None,  ("done",),            None,       "verified", _p.unlanded),
    "block":           Move("block",    "keeper", None,  ("backlog", *_UNDER_WAY, "review"), "blocked", "blocked"),
    "block anew":      Move("block",    "keeper", None,  ("blocked",),         None,       "blocked", _p.parked),
    "unblock":         Move("unblock",  "keeper", None,  ("blocked",), _lane_before_block, "unblocked",
                            _p.not_only_split),
    "reclaim":         Move("reclaim",  "anyone", None,  _HELD,                "backlog",  "reclaimed",
                            _p.holder_has_stopped),
    "land":            Move("landed",   "keeper", None,  ("done",),            None,       "landed", _p.unlanded),
    "reopen":          Move("reopen",   "lead",   None,  ("done", "dropped"),  "backlog",  "reopened",
                            _p.open_in_source, _p.done_by_a_member),
    "drop":            Move("drop",     "lead",   None,  _ANY,                 "dropped",  "dropped",
                            _p.not_in_source),
    "edit":            Move("edit",     "keeper", None,  _ANY,                 None,       "edited", _p.editable),
    "note":            Move("note",     "anyone", None,  _ANY,                 None,       "noted"),

    "pull":            Move(None,       "anyone", None,  ("backlog",), lane_when_pulled,   "pulled"),
    "retake":          Move(None,       "anyone", None,  _UNDER_WAY,   lane_when_pulled,   "retaken"),
    "take over":       Move(None,       "anyone", None,  _UNDER_WAY,   _lane_when_resumed, "taken over"),
    "resume":          Move(None,       "keeper", None,  _UNDER_WAY,   _lane_when_resumed, "leased"),
    "release":         Move(None,       "keeper", None,  _UNDER_WAY,           "backlog",  "released"),
    "give up":         Move(None,       "anyone", None,  ("backlog", *_UNDER_WAY), "blocked", "blocked"),
    "restore block":   Move(None,       "anyone", None,  ("backlog",),         "blocked",  "blocked again"),
    "fail review":     Move(None,       "signer", True,  ("execute", "review"), "execute", "rejected"),
    "close":           Move(None,       "signer", True,  ("review",),          "done",     "done"),
    "adopt done":      Move(None,       "lead",   False, ("backlog",),         "done",     "closed"),
    "return":          Move(None,       "anyone", None,  ("done",),  _lane_when_returned,  "returned"),
    "return for good": Move(None,       "anyone", None,  ("done",),            "blocked",  "returned"),
    "put back":        Move(None,       "keeper", None,  _UNDER_WAY,           "backlog",  "put back"),
    "land with children": Move(None,    "anyone", False, ("backlog",),         "done",     "landed"),
    "open again":      Move(None,       "anyone", None,  ("done",),            "backlog",  "reopened"),
}
# fmt: on


def move(
    tx: Tx, card: Card, name: str, detail: str = "", note: str | None = None, **columns: Unpack[stored.CardChanges]
) -> None:
    """Make the move, with the other changes that go with it, and log it."""
    row = MOVES[name]
    assert row.fits(tx, card), f"{name} is not a move from {card.lane}"
    lane = row.to(tx, card) if callable(row.to) else row.to
    cards.write(tx, card, row.event, detail, note, lane, **columns)


def require(tx: Tx, action: str, id: object) -> Card:
    """The card, once it is certain that the caller may do this to it."""
    card = cards.require(tx, id, even_hidden=True)
    if refusal := _refusal(tx, card, action):
        raise refusal
    return card


def available(tx: Tx, card: Card) -> list[str]:
    """The actions that `require` would let this caller take now."""
    if tx.in_plan_mode or not tx.connection.identity:
        return []
    return [action for action in _actions_from_lane(tx, card) if not _refusal(tx, card, action)]


def of_cards(tx: Tx, params: MovesParams) -> results.Moves:
    ids = [card_id(id) for id in params["cards"]]
    cards.prefetch(tx, ids)
    return {"moves": {id: available(tx, card) for id in ids if (card := cards.find(tx, id))}}


def _actions_from_lane(tx: Tx, card: Card) -> list[str]:
    return [row.action for row in MOVES.values() if row.action and row.fits(tx, card)]


def _refusal(tx: Tx, card: Card, action: str) -> Refusal | None:
    rows = [row for row in MOVES.values() if row.action == action]
    # Only the lead's own moves, drop and reopen, reach a card that is dropped or has left its source.
    if refusal := (rows[0].who != "lead" and cards.hidden(card)) or _wrong_caller(tx, card, action, rows[0]):
        return refusal
    row = next((row for row in rows if row.fits(tx, card)), None)
    waits = card.is_parked or (card.open_children and card.lane == "backlog")
    if not row and waits and action in ("claim", "assign", "offer", "start", "done", "review"):
        return preconditions.waits(card)
    if not row:
        state = f"in {card.lane} and {'gated' if signatures.is_gated(card, tx.settings) else 'ungated'}"
        message = f"#{card.id} is {state}, where {action} is not a move; these are: "
        return Refusal("card.move", message + ", ".join(_actions_from_lane(tx, card)), call("show", card=card.id))
    return next(filter(None, (check(tx, card) for check in row.preconditions)), None)


def _wrong_caller(tx: Tx, card: Card, action: str, row: Move) -> Refusal | None:
    """The refusal, if the move's `who` does not allow this caller."""
    if row.who in ("lead", "signer") and not tx.leads:
        return members.lead_only(tx, "card.lead-only", f"{action} a card")
    if row.who == "signer" and card.holder and tx.is_caller(card.holder):
        message = f"you hold #{card.id}, so your signature would not count"
        return Refusal("card.own-signature", message, {**call(action, card=card.id), "by": "owner"})
    holder = cards.holder_of(tx, card)
    if not holder or row.who in ("lead", "signer"):
        return None
    held = f"#{card.id} is held by {holder.name}"
    if row.lanes == ("backlog",):
        return Refusal("card.held", held, call("reclaim", card=card.id))
    if row.to != "backlog" and any(map(tx.is_caller, card.ousted or ())):
        message = f"your lease on #{card.id} ran out, and {holder.name} holds it now"
        return Refusal("card.retaken", message, call("send", to=holder.name, text=...), call("next"))
    if row.who == "keeper" and not (tx.is_caller(holder.id) or tx.leads):
        return Refusal("card.held", held, call("ask", to=holder.name))
    return None
