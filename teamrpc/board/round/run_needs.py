"""The rows of NEEDS YOU about `team run`."""

from collections.abc import Iterator

from teamrpc.board.members import members, presence
from teamrpc.board.model import OWNER_ID, Card, Member, RunSeat
from teamrpc.board.round.finding import Finding
from teamrpc.board.run import records
from teamrpc.board.tx import Tx
from teamrpc.board.work import leftovers
from teamrpc.protocol.remedies import Remedy, call, run, step
from teamrpc.protocol.text import gist, quoted
from teamrpc.protocol.times import WEEK

_MOST_LISTED = 8
_OUTAGES_FOR_A_ROW = 3


def of_card(tx: Tx, card: Card, holder: Member) -> Finding | None:
    """The row for a card that a run's seat holds: the run is over, or the card awaits a peer's answer."""
    reclaim, found = call("reclaim", card=card.id), presence.of(tx, holder)
    if question := leftovers.unanswered(tx).get(card.id):
        asked = members.get(tx, question.recipient)
        if asked.id == OWNER_ID or asked.name_key == tx.settings.lead.lower():
            return None
        reason = f"{holder.name} awaits an answer from {asked.name}: {quoted(gist(question.text, 300), 300)}"
        return Finding("silent", reason, question.at, [reclaim])
    if found.connected:
        return None
    reason = f"{holder.name} holds it, and its run is over"
    return Finding("holder-away", reason, found.gone_at or found.seen_at, [_run_again(tx, holder), reclaim])


def _run_again(tx: Tx, seat: Member) -> Remedy:
    """The command that starts the seat again. A seat that a run made is named after its agent, or else `seat-N`."""
    agent = seat.name.rpartition("-")[0]
    return run("team run" if tx.is_seat(seat) else f"team run --agent {'COMMAND' if agent == 'seat' else agent}")


def of_seats(tx: Tx) -> list[Finding]:
    """The rows for the last run's stopped seats, outages and refusals. They last until the next run, or a week."""
    seats = records.seats(tx)
    findings = [*_stops(tx, seats), *_outages(tx, seats), *_refusals(tx, [seat for _, seat in seats])]
    return [each for each in findings if tx.now - each.since < WEEK]


def _stops(tx: Tx, seats: list[tuple[Member, RunSeat]]) -> Iterator[Finding]:
    stops = [(member, seat.stopped) for member, seat in seats if seat.stopped]
    for why, at in {stop["reason"]: stop["at"] for _, stop in stops}.items():
        stopped = [member for member, stop in stops if stop["reason"] == why]
        names = [member.name for member in stopped]
        again: Remedy = {**_run_again(tx, stopped[0]), "text": "once that is mended"}
        found = Finding("seat-stopped", f"{gist(', '.join(names))} stopped: {why}", at, [again])
        found.member = names[0]
        yield found


def _outages(tx: Tx, seats: list[tuple[Member, RunSeat]]) -> Iterator[Finding]:
    """One row for each agent that keeps failing, while its seats still try."""
    trying = {seat.agent: (member, seat) for member, seat in reversed(seats) if not seat.stopped}
    for member, seat in trying.values():
        if seat.outage and seat.outages >= _OUTAGES_FOR_A_ROW and presence.of(tx, member).connected:
            reason = (
                f"{seat.agent} has had {seat.outages} outages in a row, and is tried again: {seat.outage['reason']}"
            )
            found = Finding("outage", reason, seat.outage["at"], [run(f"team peek {member.name}")])
            found.member = member.name
            yield found


def _refusals(tx: Tx, seats: list[RunSeat]) -> Iterator[Finding]:
    """One row for all of them, until `run.allow` changes."""
    if refused := [each for seat in seats for each in seat.refused if each["allow"] == (tx.settings.allow or [])]:
        whats = [*dict.fromkeys(quoted(each["what"], 100) for each in refused)]
        repairs = [*dict.fromkeys(each["repair"] for each in refused)]
        more = f", and {len(whats) - _MOST_LISTED} more" if len(whats) > _MOST_LISTED else ""
        reason = f"team run refused its agents {', '.join(whats[:_MOST_LISTED])}{more}"
        yield Finding("refused", reason, max(each["at"] for each in refused), [step("; ".join(repairs[:_MOST_LISTED]))])
