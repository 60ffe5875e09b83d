"""What each member has just said and done, and for a seat of `team run`, its attempts and what they used."""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamrpc.board.cards import usage
from teamrpc.board.members import members, presence
from teamrpc.board.model import Attempt, Member, RunSeat
from teamrpc.board.round import timeline
from teamrpc.board.run import records
from teamrpc.board.tx import Tx
from teamrpc.protocol import limits
from teamrpc.protocol.text import gist
from teamrpc.protocol.times import rfc3339

if TYPE_CHECKING:
    from teamrpc.protocol import results
    from teamrpc.protocol.params.views import SinceParams

_LINES = 8
_BOARD_LINES = 4
_ATTEMPTS = 4
_EVENTS_SEARCHED, _MAIL_SEARCHED = 1000, 300
_MOST_PAUSES = 500


def roster(tx: Tx, params: SinceParams) -> results.Roster:
    since = limits.since(params["since"], tx.now)
    team = presence.survey(tx)
    seats = {member.id: seat for member, seat in records.seats(tx)}
    pauses = {
        row["member"]: row["reason"] for row in tx.store.rows("timeline.pauses", since=tx.now, limit=_MOST_PAUSES)[::-1]
    }
    attempts: dict[str, list[Attempt]] = {}
    for attempt in timeline.attempts_since(tx, since):
        attempts.setdefault(attempt.seat, []).append(attempt)
    lines = _on_the_board(tx)

    def view(member: Member, seat: RunSeat | None) -> results.Doing:
        made = attempts.get(member.name, [])
        told: list[results.Activity] = [
            {**each, "at": rfc3339(each["at"])} for each in (seat.activity[-_LINES:] if seat else ())
        ]
        return {
            "agent": seat.agent if seat else None,
            "running": presence.of(tx, member).connected,
            "stopped": seat.stopped["reason"] if seat and seat.stopped else None,
            "pause": pauses.get(member.name) if presence.is_paused(tx, member) else None,
            "activity": told or lines.get(member.name, [])[-_BOARD_LINES:],
            "attempts": [usage.view(each) for each in made[-_ATTEMPTS:]],
            "usage": usage.total(made) if made else None,
        }

    return {"members": {member.name: view(member, seats.get(member.id)) for member in team}}


def _on_the_board(tx: Tx) -> dict[str | None, list[results.Activity]]:
    """The actions and messages of each member, among the board's latest."""
    lines = []
    for row in tx.store.rows("roster.events", after=tx.count("event") - _EVENTS_SEARCHED, each=_BOARD_LINES):
        text = f"#{row['card']} {row['detail']}" if row["card"] else row["detail"]
        lines.append((row["at"], row["actor"], row["kind"], text))
    for row in tx.store.rows("roster.mail", after=tx.count("mail") - _MAIL_SEARCHED, each=_BOARD_LINES):
        text = f"to {members.name_of(tx, row['recipient'])}: {row['text']}"
        lines.append((row["at"], members.name_of(tx, row["sender"]), "said", text))
    found: dict[str | None, list[results.Activity]] = {}
    for at, name, kind, text in sorted(lines, key=lambda line: line[0]):
        found.setdefault(name, []).append({"at": rfc3339(at), "kind": kind, "text": gist(text, 300)})
    return found
