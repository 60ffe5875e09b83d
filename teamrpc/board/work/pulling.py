"""`next`: renew the caller's lease, or lease a card for it, or release the leased one."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from teamrpc.board import home, source_status
from teamrpc.board.cards import cards, moves, preconditions, signatures, views
from teamrpc.board.mail import mail
from teamrpc.board.members import admission, members
from teamrpc.board.model import OWNER_ID, Card, Member
from teamrpc.board.tx import Tx, nobody
from teamrpc.board.work import assignment, takeable
from teamrpc.protocol.params.pulling import NextParams, check_next
from teamrpc.protocol.refusal import Invalid, Refusal
from teamrpc.protocol.remedies import call, run
from teamrpc.protocol.text import card_list, counted

if TYPE_CHECKING:
    from teamrpc.board import stored
    from teamrpc.protocol import results

MOST_LOST_LEASES = 3

_Status = Literal["claimed", "released", "none"]


def next_card(tx: Tx, params: NextParams) -> results.Pulled:
    check_next(params)
    source_status.require_team_file(tx, "next")
    if params.get("wait") and tx.settings.cadence is None:
        raise Invalid("next.invocation", "--wait needs tasks.cadence in the team file", "add `cadence: 10s` to tasks")
    _admit(tx)
    if params.get("release"):
        return _release(tx)
    if tx.attempt:
        return _renew_only(tx, tx.attempt.card)
    return _pull(tx, params) or _nothing(tx, params)


def await_card(tx: Tx, params: NextParams, first: results.Pulled) -> results.Pulled | None:
    if first["status"] != "none" or tx.attempt:
        return first
    source_status.require_team_file(tx, "next")
    return _pull(tx, params)


def _admit(tx: Tx) -> None:
    identity, seats = tx.connection.identity, tx.settings.seats
    if not identity:
        raise nobody("next.caller")
    try:
        if refusal := admission.seat_without_pane(tx, tx.caller_name or identity):
            raise refusal
        admission.admit(tx, even_unjoined=False)
    except Refusal as refusal:
        raise Refusal("next.caller", refusal.message, *refusal.remedies) from None
    if tx.me.id == OWNER_ID or (seats and not (tx.is_seat(tx.me) or tx.attempt)):
        message = f"only a seat of this team pulls a task; this call is {tx.me.name}"
        raise Refusal("next.caller", message, run("team up" if seats else "TEAM_ID=NAME team next"))


def _result(tx: Tx, status: _Status, summary: str, card: Card | None = None, renewed: bool = False) -> results.Pulled:
    return {
        "status": status,
        "action": "claim" if status == "claimed" else "release" if status == "released" else "none",
        "summary": summary,
        "project": tx.settings.project,
        "session": tx.settings.session,
        "card": views.card(tx, card) if card else None,
        "ancestors": views.ancestors(tx, card) if card else [],
        "renewed": renewed,
    }


def _release(tx: Tx) -> results.Pulled:
    card = cards.leased_by(tx, tx.me)
    if not card:
        if held := [each.id for each in cards.held_by(tx, tx.me)]:
            tx.warn(f"you hold {card_list(held)} without a lease; to hand one back", call("reclaim", card=...))
        return _result(tx, "none", "nothing is held")
    assignment.return_to_backlog(tx, card, "release")
    members.change(tx, tx.me, released=card.id)
    return _result(tx, "released", f"released {card.id}", card)


def _renew_only(tx: Tx, id: str) -> results.Pulled:
    """`team run` chooses the cards of its agents, and starts a new agent for each."""
    card = cards.leased_by(tx, tx.me)
    if card and card.id == id:
        return _result(tx, "claimed", f"claimed {card.id}", card, renewed=True)
    return _result(tx, "none", "nothing more is for you; end your turn")


def _pull(tx: Tx, params: NextParams) -> results.Pulled | None:
    problems = source_status.problems(tx, "next")
    tx.store.prefetch("cards.first_workable", holder=tx.me.id, after="")
    takeable.prefetch_best(tx, skipped=1)
    card = cards.leased_by(tx, tx.me)
    renewed = card is not None
    if card and tx.connection.checkout.is_a_seats:
        assignment.resume(tx, card)
    card = card or _lease_held(tx) or _take(tx, params.get("mine", False))
    if not card:
        if problems:
            raise Refusal("next.shape", "\n".join(problems), f"mend {tx.settings.path or 'the record'}")
        return None
    for problem in problems:
        tx.warn(problem)
    if card.missing or card.closed_in_source:
        tx.warn(f"#{card.id} is {'no longer in' if card.missing else 'marked done in'} its source")
    if card.lane == "plan":
        tx.warn(f"#{card.id} is gated", signatures.next_step(card, tx.settings) or call("wait"))
    mail.set_idle(tx, tx.me, None)
    members.change(tx, tx.me, called_at=tx.now)
    return _result(tx, "claimed", f"claimed {card.id}", card, renewed)


def _lease_held(tx: Tx) -> Card | None:
    """Lease the first card that the caller holds already and can work on."""
    after = ""
    while held := cards.select(tx, "cards.first_workable", holder=tx.me.id, after=after):
        for card in held:
            if signatures.awaits_approval(card):
                continue
            assignment.resume(tx, card)
            moves.move(tx, card, "resume", leased=1)
            return card
        after = held[-1].sort_key
    return None


def _take(tx: Tx, mine: bool) -> Card | None:
    """Take the best card from backlog or from a stopped holder. One that the caller released comes last."""
    me, passed = tx.me, [tx.me.released]
    while card := takeable.best(tx, me, mine, passed) or (me.released and takeable.best(tx, me, mine, passed[1:])):
        lane, former = moves.lane_when_pulled(tx, card), cards.holder_of(tx, card)
        if former and card.lost_leases + 1 >= MOST_LOST_LEASES:
            _block_for_lead(tx, card, former)
        elif card.lane != lane and (full := preconditions.full_lane(tx, lane)):
            tx.warn(full.message)
            if len(passed) > 20:
                return None
            passed.append(card.id)
        else:
            if former:
                assignment.retake(tx, card, former)
            else:
                assignment.take(tx, card, "pull", leased=1)
            members.change(tx, me, released=None)
            return card
    return None


def _block_for_lead(tx: Tx, card: Card, former: Member) -> None:
    note = f"its lease was lost {MOST_LOST_LEASES} times, last by {former.name}"
    block: stored.Block = {"kind": "decision", "note": note, "by": None, "lane": "backlog"}
    moves.move(tx, card, "give up", note, holder=None, block=block, lost_leases=0)
    mail.tell(tx, former.id, card, f"Your lease on #{card.id} ran out, and the card is now blocked for the lead.")
    mail.tell_lead_of_block(tx, card, note)


def _nothing(tx: Tx, params: NextParams) -> results.Pulled:
    mine = params.get("mine", False)
    # A caller that waits takes the card itself, and needs no wake.
    mail.set_idle(tx, tx.me, None if params.get("wait") else "mine" if mine else "any")
    tx.warn(_why_nothing(tx))
    if tx.settings.source == "file" and (address := home.in_another_clone(tx)):
        tx.warn(f"the task file that counts is the one in {address}, not this clone's")
    return _result(tx, "none", "nothing is assigned to you" if mine else "nothing is takeable")


def _why_nothing(tx: Tx) -> str:
    reasons = []
    if waiting := tx.tally("waiting"):
        first = cards.select(tx, "cards.in_stage", stage="waiting", after="", limit=20)
        among = {card.id for card in first}
        ids = list(dict.fromkeys(id for card in first for id in card.waits_on or ()))
        roots = [id for id in ids if id not in among] or ids
        reasons.append(
            f"{waiting:,} {'waits' if waiting == 1 else 'wait'} on {card_list(roots) if roots else 'children'}"
        )
    if ready := tx.tally("ready"):
        reasons.append(f"{counted(ready, 'card')} in backlog cannot go to you (assignee, needs, repos or a full lane)")
    if held := tx.tally("plan", "execute", "blocked", "review"):
        reasons.append(f"{held:,} in progress or blocked")
    if reasons:
        return "; ".join(reasons)
    done = tx.tally("done", "unlanded")
    return f"all done ({counted(done, 'card')})" if done else f"{home.project(tx)} has no tasks yet"
