"""What the seats of a run are doing: for the runner, for `team peek`, and for any other view."""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamrpc.board.cards import cards, usage
from teamrpc.board.members import members, presence
from teamrpc.board.model import Attempt, Card, Member, RunSeat
from teamrpc.board.run import enlisting, records
from teamrpc.board.run.offers import Offers
from teamrpc.board.tx import Tx
from teamrpc.board.work import merge_queue
from teamrpc.protocol import limits
from teamrpc.protocol.text import gist
from teamrpc.protocol.times import rfc3339

if TYPE_CHECKING:
    from teamrpc.board import stored
    from teamrpc.protocol import results
    from teamrpc.protocol.params.unattended import ActivityParams, CrewParams

_KEPT_LINES = 60


def crew(tx: Tx, params: CrewParams) -> results.Crew:
    presence.survey(tx)
    listed, offers = records.seats(tx), Offers(tx)
    if "seat" in params:
        wanted = members.require(tx, params["seat"])
        listed = [each for each in listed if each[0] is wanted]
    free = [member for member, seat in listed if member.name in params.get("free", ()) and not seat.stopped]
    free.sort(key=lambda member: (presence.is_paused(tx, member), params["free"].index(member.name)))
    offered = offers.share_out(free)
    under_way = {each.seat: each for each in records.open_attempts(tx)}
    result: results.Crew = {
        "now": rfc3339(tx.now),
        "settings": records.settings(tx),
        "seats": [
            _view(tx, member, seat, under_way.get(member.name), offered.get(member.id), "seat" in params)
            for member, seat in listed
        ],
        "retry_at": rfc3339(next((each.retry_at for each in offers.retried if (each.retry_at or 0) > tx.now), None)),
        "unlanded": {card.id: card.rev for card in cards.select(tx, "cards.unlanded")},
        "expected": {card.id: commit for card, commit in merge_queue.expected(tx)},
        "counts": {
            "to_do": tx.tally("ready", "waiting", "plan", "execute"),
            **{stage: tx.tally(stage) for stage in ("blocked", "review", "unlanded", "done")},
        },
    }
    if "since" in params:
        result["usage"] = usage.since(tx, limits.since(params["since"], tx.now))
    return result


def _view(
    tx: Tx, member: Member, seat: RunSeat, attempt: Attempt | None, offer: Card | None, in_full: bool
) -> results.RunSeat:
    lines = seat.activity if in_full else seat.activity[-1:]
    return {
        "name": member.name,
        "agent": seat.agent,
        "running": presence.of(tx, member).connected,
        "card": attempt.card if attempt else None,
        "title": cards.require(tx, attempt.card, even_hidden=True).title if attempt else None,
        "began_at": rfc3339(attempt.began_at) if attempt else None,
        "standing": records.standing(tx, member, attempt) if attempt else None,
        "offer": offer.id if offer else None,
        "paused_until": rfc3339(member.paused_until) if presence.is_paused(tx, member) else None,
        "stopped": seat.stopped["reason"] if seat.stopped else None,
        "activity": [{**each, "at": rfc3339(each["at"])} for each in lines],
    }


def activity(tx: Tx, params: ActivityParams) -> results.Result:
    """One write for all seats. It rings no bell, since the round looks the same."""
    enlisting.require_owner(tx)
    new: dict[str, list[stored.Activity]] = {}
    for line in params["lines"]:
        name, kind, text, *_ = [*line.split(" ", 2), "", ""]
        new.setdefault(name, []).append({"at": tx.now, "kind": gist(kind, 20), "text": gist(text, 300)})
    for member, seat in records.seats(tx):
        if lines := new.get(member.name):
            tx.store.update("run_seats", seat.id, {"activity": [*seat.activity, *lines][-_KEPT_LINES:]})
    return {}
