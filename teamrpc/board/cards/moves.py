"""Lane moves and who may make them: one table."""

from teamrpc.board.cards import cards, signatures
from teamrpc.board.members import members
from teamrpc.board.model import Card
from teamrpc.board.tx import Tx
from teamrpc.protocol.refusal import Refusal

ANYONE = "anyone"
KEEPER = "keeper"  # the holder, the lead or the owner; anyone, while nobody holds the card
LEAD = "lead"  # the lead or the owner
SIGNER = "signer"  # the lead or the owner, and never a lead that holds the card

_HELD = ("plan", "execute", "blocked", "review")
_OPEN = ("backlog", *_HELD)

# fmt: off
MOVES: dict[str, tuple[str, tuple[str, ...], tuple[str, ...]]] = {
    # action      who     from, ungated          from, gated                       to
    "claim":    (ANYONE, ("backlog",),          ("backlog",)),                    # plan
    "assign":   (ANYONE, ("backlog",),          ("backlog",)),                    # plan
    "offer":    (ANYONE, ("backlog",),          ("backlog",)),
    "contract": (KEEPER, _OPEN,                 _OPEN),                           # back to plan, from execute or review
    "approve":  (SIGNER, (),                    ("backlog", "plan", "blocked")),
    "start":    (KEEPER, ("plan",),             ("plan",)),                       # execute
    "done":     (KEEPER, ("plan", "execute"),   ("execute",)),                    # done; gated, review
    "review":   (SIGNER, (),                    ("execute", "review")),           # a pass in review: done
    "reject":   (SIGNER, (),                    ("backlog", "plan", "execute", "review")),  # one step back
    "block":    (KEEPER, ("backlog", "plan", "execute"), ("backlog", "plan", "execute", "review")),  # blocked
    "unblock":  (KEEPER, ("blocked",),          ("blocked",)),                    # the lane that it came from
    "reclaim":  (ANYONE, _HELD,                 _HELD),                           # backlog; by a peer, once it stops
    "landed":   (KEEPER, ("done",),             ("done",)),
    "reopen":   (LEAD,   ("done", "dropped"),   ("done", "dropped")),             # backlog
    "drop":     (LEAD,   (*_OPEN, "done"),      (*_OPEN, "done")),                # dropped
    "edit":     (KEEPER, (*_OPEN, "done"),      (*_OPEN, "done")),
    "note":     (ANYONE, (*_OPEN, "done"),      (*_OPEN, "done")),
}
# fmt: on


def legal(tx: Tx, card: Card) -> list[str]:
    """The actions that the card's lane allows, to someone."""
    column = 2 if signatures.is_gated(card, tx.settings) else 1
    return [action for action, move in MOVES.items() if card.lane in move[column]]


def require(tx: Tx, action: str, id: object) -> Card:
    """The card, once it is certain that the caller may make this move with it."""
    card = cards.require(tx, id, even_hidden=action in ("reopen", "drop"))
    who = MOVES[action][0]
    holder = members.name_of(tx, card.holder)
    if who in (LEAD, SIGNER) and not tx.leads:
        message = f"only the lead ({tx.settings.lead}) or the owner may {action} a card"
        raise Refusal("card.lead-only", message, f"team ask to {tx.settings.lead}")
    if who == SIGNER and card.holder and tx.is_caller(card.holder):
        message = f"you hold #{card.id}, so your signature would not count"
        raise Refusal("card.own-signature", message, f"the owner runs `team {action} {card.id}`")
    if holder and "backlog" in MOVES[action][1] and who == ANYONE and action != "note":
        raise Refusal("card.held", f"#{card.id} is held by {holder}", f"team reclaim {card.id}")
    if card.ousted and tx.me.id in card.ousted and who in (ANYONE, KEEPER) and action != "reclaim":
        message = f"your lease on #{card.id} ran out, and {holder} holds it now"
        raise Refusal("card.retaken", message, f"team send to {holder} text …; then team next")
    if who == KEEPER and holder and not (tx.is_caller(card.holder) or tx.leads):
        raise Refusal("card.held", f"#{card.id} is held by {holder}", f"team ask to {holder}")
    allowed = legal(tx, card)
    if action not in allowed:
        gated = "gated" if signatures.is_gated(card, tx.settings) else "ungated"
        message = (
            f"#{card.id} is in {card.lane} and {gated}, where {action} is not a move; these are: {', '.join(allowed)}"
        )
        raise Refusal("card.move", message, f"team show {card.id}")
    return card


def lane_when_pulled(tx: Tx, card: Card) -> str:
    return "plan" if signatures.is_gated(card, tx.settings) else "execute"


def full_lane(tx: Tx, lane: str) -> Refusal | None:
    limit = tx.settings.wip_plan if lane == "plan" else tx.settings.wip_execute
    if limit is None or cards.tally(tx, lane) < limit:
        return None
    return Refusal("lane.full", f"{lane} is at its limit of {limit} (board.wip.{lane})", f"team list lane {lane}")


def refuse_full_lane(tx: Tx, lane: str) -> None:
    if refusal := full_lane(tx, lane):
        raise refusal
