"""What a move needs besides the right lane and caller. Each function gives the refusal, or None if all is well."""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamrpc.board.cards import cards, signatures
from teamrpc.board.members import presence
from teamrpc.board.model import BY_CHILDREN, Card
from teamrpc.board.tx import Tx
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.remedies import call, step
from teamrpc.protocol.text import card_list
from teamrpc.protocol.times import span

if TYPE_CHECKING:
    from teamrpc.protocol.vocabulary import Lane


def unblocked(tx: Tx, card: Card) -> Refusal | None:
    return waits(card) if card.waits_on or card.open_children else None


def waits(card: Card) -> Refusal:
    message = f"#{card.id} waits on {cards.awaited(card)}, not landed yet"
    if card.inherited and (above := card.inherited["blocked"]):
        message = f"#{card.id} is a part of {card_list(above)}, which is blocked"
        return Refusal("card.waits", message, call("show", card=above[0]))
    return Refusal("card.waits", message, call("show", card=card.waits_on[0] if card.waits_on else card.id))


def parked(tx: Tx, card: Card) -> Refusal | None:
    if card.is_parked:
        return None
    return Refusal("card.move", f"#{card.id} is blocked already", call("unblock", card=card.id))


def not_only_split(tx: Tx, card: Card) -> Refusal | None:
    """`unblock` cannot free a card that waits only for its own children."""
    return waits(card) if card.is_parked and card.open_children and not card.blocked_on else None


def done_by_a_member(tx: Tx, card: Card) -> Refusal | None:
    if card.lane != "done" or card.done_by != BY_CHILDREN:
        return None
    message = f"#{card.id} landed with its children, and opens again when one of them does"
    return Refusal("card.move", message, call("add", title=..., parent=card.id), call("show", card=card.id))


def may_finish(tx: Tx, card: Card) -> Refusal | None:
    """Refuse a card that has gained a blocker since it was taken."""
    if not card.waits_on:
        return None
    if card.waits_on[0] not in card.own_blockers:
        return waits(card)
    message = f"#{card.id} has come to wait on {card_list(card.waits_on)}, which must land before it is finished"
    unlink = call("edit", card=card.id, blocked_by=...)
    if card.source != "board":
        unlink = step(f"change its blocked-by in {_source_of(tx, card)}")
    return Refusal("card.waits", message, call("block", card=card.id, on=card.waits_on[0]), unlink)


def full_lane(tx: Tx, lane: Lane) -> Refusal | None:
    limit = {"plan": tx.settings.wip_plan, "execute": tx.settings.wip_execute}.get(lane)
    if limit is None or tx.tally(*cards.STAGES[lane]) < limit:
        return None
    return Refusal("lane.full", f"{lane} is at its limit of {limit} (board.wip.{lane})", call("list", lane=lane))


def room_in_plan(tx: Tx, card: Card) -> Refusal | None:
    return full_lane(tx, "plan")


def room_in_execute(tx: Tx, card: Card) -> Refusal | None:
    return full_lane(tx, "execute")


def has_contract(tx: Tx, card: Card) -> Refusal | None:
    if card.contract:
        return None
    return Refusal("contract.incomplete", f"#{card.id} has no contract to reject", call("show", card=card.id))


def complete_contract(tx: Tx, card: Card) -> Refusal | None:
    if not (lacking := signatures.lacks(card)):
        return None
    message = f"the contract of #{card.id} lacks {', '.join(lacking)}"
    return Refusal("contract.incomplete", message, signatures.completion(card))


def approved(tx: Tx, card: Card) -> Refusal | None:
    if not signatures.is_gated(card, tx.settings):
        return None
    if (incomplete := complete_contract(tx, card)) or signatures.is_approved(card):
        return incomplete
    why = "its holder's own approval does not count" if card.approval else "its contract is not approved"
    approve = call("approve", card=card.id)
    return Refusal("card.unapproved", f"#{card.id} cannot start: {why}", {**approve, "by": "lead"})


def holder_has_stopped(tx: Tx, card: Card) -> Refusal | None:
    """The lead, the owner and the holder itself may take a card back at any time; a peer must wait for this."""
    holder = cards.holder_of(tx, card)
    if not holder or tx.is_caller(holder.id) or tx.leads:
        return None
    found, ask_lead = presence.of(tx, holder), call("ask", to=tx.settings.lead)
    if found.state == "absent":
        message = f"#{card.id} is held by {holder.name}, who is not on the bus, so only the lead can take it back"
        return Refusal("reclaim.holder-absent", message, ask_lead)
    if presence.has_stopped(tx, holder):
        return None
    if presence.is_paused(tx, holder):
        state = "paused"
    elif found.gone_at is not None:
        state = f"gone, but has {span(tx.settings.grace)} to come back"
    else:
        state = "live" if found.state == "live" else "quiet, with a lease that still runs"
    return Refusal("reclaim.holder-live", f"#{card.id} is held by {holder.name}, who is {state}", ask_lead)


def unlanded(tx: Tx, card: Card) -> Refusal | None:
    if card.landed_at is None:
        return None
    return Refusal("card.move", f"#{card.id} has landed already", call("show", card=card.id))


def editable(tx: Tx, card: Card) -> Refusal | None:
    return _sourced(tx, card, "edit")


def not_in_source(tx: Tx, card: Card) -> Refusal | None:
    return None if card.missing else _sourced(tx, card, "delete")


def open_in_source(tx: Tx, card: Card) -> Refusal | None:
    return _sourced(tx, card, "reopen") if card.closed_in_source else None


def _sourced(tx: Tx, card: Card, verb: str) -> Refusal | None:
    if card.source == "board":
        return None
    where = _source_of(tx, card)
    return Refusal("card.sourced", f"#{card.id} comes from {where}, and is changed there", f"{verb} it in {where}")


def _source_of(tx: Tx, card: Card) -> str:
    if card.source != "file":
        return card.fields.get("url", "the tracker")
    from teamrpc.board import source_status

    return source_status.task_file(tx)
