"""An attempt: its start, each of its agent's turns, and its end. The runner calls these as the seat."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from teamrpc.board.cards import cards, moves, signatures, usage, views
from teamrpc.board.mail import mail, prompt, wakes
from teamrpc.board.members import members, pauses, presence
from teamrpc.board.model import Attempt, Card, Member, RunSeat
from teamrpc.board.run import records, verifying
from teamrpc.board.run.offers import Offers
from teamrpc.board.tx import Tx
from teamrpc.board.work import assignment, trail
from teamrpc.protocol.identity import ATTEMPT_PREFIX, OWNER
from teamrpc.protocol.refusal import Invalid, Refusal
from teamrpc.protocol.remedies import call, mention, run
from teamrpc.protocol.text import gist
from teamrpc.protocol.times import WEEK

if TYPE_CHECKING:
    from teamrpc.board import stored
    from teamrpc.protocol import results
    from teamrpc.protocol.params.unattended import AttemptParams, OutcomeParams, StandingParams
    from teamrpc.protocol.vocabulary import AttemptOutcome

_MOST_REFUSED = 10
_MOST_MAIL = 200
_LARGEST_USE = 1e15


def _seat(tx: Tx) -> RunSeat:
    found = next((seat for member, seat in records.seats(tx) if member is tx.me), None)
    if not found or tx.me.pane != tx.connection.identity:
        raise Refusal("run.caller", "only `team run` makes this call, for a seat that it has started", run("team run"))
    return found


def _open(tx: Tx) -> Attempt | None:
    row = tx.store.row("attempts.open_of_seat", seat=tx.me.name)
    return Attempt(row) if row else None


def begin(tx: Tx, params: AttemptParams) -> results.Begun:
    seat, me, card = _seat(tx), tx.me, cards.require(tx, params["card"], even_hidden=True)
    if _open(tx) or seat.stopped or presence.is_paused(tx, me) or not Offers(tx).may_take(me, card):
        raise Refusal("attempt.untakeable", f"{me.name} cannot take #{card.id} now", call("crew", free=[me.name]))
    _lease(tx, card)
    earlier = usage.attempts_of(tx, card.id)
    counted = max((index for index, each in enumerate(earlier, 1) if each.gave_up), default=0)
    id = tx.advance("attempt")
    tx.store.run("attempts.end_back_off", card=card.id)
    row = {"id": id, "card": card.id, "seat": me.name, "agent": seat.agent, "began_at": tx.now}
    tx.store.insert("attempts", {**row, "reason": "", "gave_up": 0})
    members.add_identity(tx, me, identity := f"{ATTEMPT_PREFIX}{me.name}:{os.urandom(8).hex()}")
    members.change(tx, me, released=None)
    tx.store.run("mail.unshow", member=me.id)
    lead, declared = members.named(tx, tx.settings.lead), tx.settings.seats.get(me.name_key)
    return {
        "card": views.card(tx, card),
        "identity": identity,
        "ancestors": views.ancestors(tx, card),
        "earlier": [usage.view(each) for each in earlier[counted:]],
        "outages": seat.outages,
        "rules": tx.settings.rules or [],
        "role": _role(declared.get("role"), declared.get("cwd")) if declared else None,
        "ask": lead.name if lead and presence.of(tx, lead).state in ("live", "quiet") else OWNER,
        "mail": _mail(tx, about=None),
    }


def _role(role: str | None, cwd: str | None) -> str | None:
    """An agent starts at the worktree's root, since its sandbox ends at its folder and a merge can touch any file."""
    place = f"You work mainly in the folder {cwd}." if cwd and os.path.normpath(cwd) != "." else None
    return " ".join(filter(None, (place, role))) or None


def _lease(tx: Tx, card: Card) -> None:
    former = cards.holder_of(tx, card)
    if (other := cards.leased_by(tx, tx.me)) and other is not card:
        cards.change(tx, other, leased=0)
    if former is tx.me:
        assignment.resume(tx, card)
        moves.move(tx, card, "resume", leased=1)
    elif former and former.is_run_seat:
        assignment.take(tx, card, "take over", leased=1)
        tx.store.run("holds.end_with_card", card=card.id)
    elif former:
        assignment.retake(tx, card, former)
    else:
        assignment.take(tx, card, "pull", leased=1)
    if card.lane == "plan" and signatures.is_approved(card):
        moves.move(tx, card, "start")


def _mail(tx: Tx, about: str | None) -> str:
    """What members have written to the seat, and the board's news of the card `about`.

    Other notices and answers are of no use to this agent. Each is on its card, and so in the prompt for that card.
    """
    due = []
    for each in mail.select(tx, "mail.to_show", member=tx.me.id, now=0, limit=_MOST_MAIL) if tx.me.unread else ():
        is_from_a_member = each.kind in ("message", "ask") or (each.kind == "answer" and not each.card)
        if is_from_a_member or (about and each.card == about):
            due += [] if each.in_context else [each]
        else:
            mail.mark_read(tx, each)
    return wakes.show_in_turn(tx, due) if due else ""


def after_turn(tx: Tx, params: StandingParams) -> results.AfterTurn:
    """Each turn's use is added as it ends, so a run that is killed loses only the count of the turn under way."""
    seat, attempt = _seat(tx), _open(tx)
    if not attempt:
        raise Refusal("attempt.over", f"{tx.me.name} has no attempt under way", call("crew"))
    if not all(0 <= amount < _LARGEST_USE for amount in (params.get("tokens", 0), params.get("cost", 0))):
        raise Invalid("params.range", "tokens or cost is out of range", "pass a smaller number")
    if "tokens" in params:
        tx.store.update("attempts", attempt.id, {"tokens": (attempt.tokens or 0) + int(params["tokens"])})
    if "cost" in params:
        currency = gist(params.get("currency", ""), 10) or None
        tx.store.update("attempts", attempt.id, {"cost": (attempt.cost or 0) + params["cost"], "currency": currency})
    allow = tx.settings.allow or []
    refused = {each["what"]: each for each in seat.refused if each["allow"] == allow}
    for what, repair in zip(params.get("refused", ()), params.get("repairs", ()), strict=False):
        refused.setdefault(what, {"what": gist(what, 200), "repair": gist(repair, 200), "at": tx.now, "allow": allow})
    if (kept := [*refused.values()][:_MOST_REFUSED]) != seat.refused:
        tx.store.update("run_seats", seat.id, {"refused": kept})
        tx.changed = True
    for each in mail.select(tx, "mail.shown_unread", member=seat.id) if params.get("read") else ():
        if prompt.is_quoted_whole(each.text):
            mail.mark_read(tx, each)
    standing = records.standing(tx, tx.me, attempt)
    return {"standing": standing, "mail": _mail(tx, about=attempt.card) if standing == "open" else ""}


def end(tx: Tx, params: OutcomeParams) -> results.Result:
    """With no attempt under way, only what it says of the seats counts."""
    seat, attempt = _seat(tx), _open(tx)
    if not all(0 <= length <= WEEK for length in (params.get("retry_in", 0), params.get("pause", 0))):
        raise Invalid("params.range", "retry_in or pause is out of range", "pass a week at most")
    if attempt:
        card = conclude(tx, attempt, params["outcome"], gist(params.get("reason", ""), 500))
        if "retry_in" in params:
            tx.store.update("attempts", attempt.id, {"retry_at": tx.now + params["retry_in"]})
        if "give_up" in params and card.holder in (None, seat.id) and card.lane in ("backlog", "plan", "execute"):
            tx.store.update("attempts", attempt.id, {"gave_up": 1})
            _give_up(tx, card, gist(params["give_up"], 500))
    stop: stored.Setback = {"reason": gist(params.get("why", ""), 700), "at": tx.now}
    outage = {"reason": gist(params.get("reason", ""), 500), "at": tx.now} if params.get("outages") else None
    for member, other in records.seats(tx):
        if other.agent != seat.agent or not (member is tx.me or presence.of(tx, member).connected):
            continue
        if "outages" in params and params["outages"] != other.outages:
            tx.store.update("run_seats", other.id, {"outages": params["outages"], "outage": outage})
        if "pause" in params:
            until = max(member.paused_until or 0, tx.now + params["pause"])
            pauses.pause(tx, member, until, gist(f"{params['outcome']}: {params.get('reason', '')}", 500))
        if not other.stopped and (params.get("stop") == "agent" or ("stop" in params and member is tx.me)):
            tx.store.update("run_seats", other.id, {"stopped": stop})
            tx.log("stopped", detail=f"{member.name}: {stop['reason']}")
    tx.changed = True
    return {}


def conclude(tx: Tx, attempt: Attempt, outcome: AttemptOutcome, reason: str) -> Card:
    """End the attempt, and cut its agent off."""
    card, seat = cards.require(tx, attempt.card, even_hidden=True), members.named(tx, attempt.seat)
    tx.store.update("attempts", attempt.id, {"ended_at": tx.now, "outcome": outcome, "reason": reason})
    verifying.forget(tx, card.id)
    if seat and seat.is_run_seat:
        tx.store.run("attempts.forget_identities", member=seat.id, pane=seat.pane)
        if card.holder == seat.id:
            cards.change(tx, card, leased=0)
        record_commits(tx, seat, card)
    if reason:  # Any other ending is an action of the agent's, which the log has already.
        tx.log("attempted", card.id, f"{outcome}: {reason}")
    return card


def record_commits(tx: Tx, seat: Member, card: Card) -> None:
    """While the seat's worktree is still on the card's branch, which the runner is about to take it off."""
    if card.unrecorded and card.work and card.work.get("by") == seat.id and not card.commit:
        cards.change(tx, card, work={**trail.record(tx, card, card.work), "left": True})


def _give_up(tx: Tx, card: Card, note: str) -> None:
    block: stored.Block = {"kind": "decision", "note": note, "by": None, "lane": "backlog"}
    moves.move(tx, card, "give up", note, holder=None, block=block)
    tx.store.run("holds.end_with_card", card=card.id)
    unblock = mention(call("unblock", card=card.id))
    mail.tell_lead(tx, card, f"#{card.id} ({gist(card.title)}) is blocked: {note}. {unblock} frees it.")
