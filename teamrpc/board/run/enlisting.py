"""The start and the end of a run: its seats, their identities, and what a run that was killed has left."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from teamrpc.board import source_status
from teamrpc.board.cards import cards, signatures
from teamrpc.board.members import members, presence
from teamrpc.board.model import OWNER_ID, Attempt, Member
from teamrpc.board.run import attempts, records
from teamrpc.board.sessions import seats, troubles
from teamrpc.board.tx import Tx
from teamrpc.board.work import leftovers
from teamrpc.protocol.identity import NAME_RULE, RUN_PREFIX, is_name
from teamrpc.protocol.refusal import Invalid, Refusal
from teamrpc.protocol.text import gist, quoted
from teamrpc.protocol.times import rfc3339

if TYPE_CHECKING:
    from teamrpc.protocol import results
    from teamrpc.protocol.params.unattended import RunnerParams

_MOST_GATED = 200


def require_owner(tx: Tx) -> None:
    if not tx.is_caller(OWNER_ID):
        who = tx.caller_name or tx.connection.identity or "nobody (no terminal, and no TEAM_ID)"
        raise Refusal("run.caller", f"only the owner runs seats; this call is {who}", "run it at a terminal")


def runner(tx: Tx, params: RunnerParams) -> results.Runner:
    require_owner(tx)
    names, step, settings = params.get("seats", []), params.get("step", "look"), tx.settings
    if step == "end":
        _end(tx, [member for member, _ in records.seats(tx) if member.name in names])
    elif settings.project or source_status.has_team_file(tx):  # A team that never had a team file needs none.
        source_status.require_team_file(tx, "run")
        for problem in source_status.problems(tx, "run"):
            tx.warn(problem)
    workers = {key: seat for key, seat in settings.seats.items() if key != settings.lead.lower()}
    running = [seat["name"] for seat in seats.seating(tx, list(workers))["seats"] if seat["running"]]
    free = [each for each in presence.survey(tx) if each.is_run_seat and not presence.of(tx, each).connected]
    others = [each.name_key for each in members.everyone(tx) if each not in free]
    result: results.Runner = {
        "now": rfc3339(tx.now),
        # It is rounded to the millisecond, and must not be later than an attempt.
        "began_at": rfc3339(_began_at(tx) - 0.001),
        "was_killed": _was_killed(tx),
        "settings": records.settings(tx),
        "trust": settings.trust,
        "workers": [
            {"name": seat["name"], "agent": seat.get("agent"), "launch": seat.get("launch"), "cli": seat.get("cli")}
            for seat in workers.values()
            if not seat.get("stopped")
        ],
        "in_use": sorted({*others, *settings.seats, settings.lead.lower()}),
        "running": [name for name in running if members.named(tx, name) not in free],
        "gated": _gated(tx) if step == "look" else [],
        "identities": {},
    }
    if step == "start":
        if len(agents := params.get("agents", [])) != len(names):
            raise Invalid("runner.invocation", "each seat needs its agent")
        for name in names:
            if not is_name(name):
                raise Invalid("name.invalid", f"{quoted(name)} is not a name: {NAME_RULE}")
            if name in result["running"] or (name.lower() in result["in_use"] and name.lower() not in workers):
                raise Refusal("run.seat", f"the name {name} is in use", "run it again")
        result["identities"] = _start(tx, dict(zip(names, agents, strict=True)), free)
    return result


def _was_killed(tx: Tx) -> bool:
    """Whether the last run was. One that has seats connected is still running, in another clone."""
    if not tx.facts.run or tx.facts.run["ended"]:
        return False
    return not any(presence.of(tx, member).connected for member, _ in records.seats(tx))


def _began_at(tx: Tx) -> float:
    return tx.facts.run["began_at"] if tx.facts.run and _was_killed(tx) else tx.now


def _gated(tx: Tx) -> list[str]:
    unfinished = [card for card in cards.select(tx, "attempts.left") if card.lane != "done"]
    return [card.id for card in unfinished if signatures.is_gated(card, tx.settings)][:_MOST_GATED]


def _start(tx: Tx, agents: dict[str, str], free: list[Member]) -> dict[str, str]:
    """A killed run's start, pauses and counts carry on. Stops do not, since the owner has tried again."""
    was_killed, began_at = _was_killed(tx), _began_at(tx)
    in_hand = {member.name for member, _ in records.seats(tx) if member not in free}
    for attempt in records.open_attempts(tx):
        if attempt.seat not in in_hand:
            _cut_short(tx, attempt, "its run was killed")
    earlier = {member.id: seat for member, seat in records.seats(tx)}
    for member in free:
        tx.store.delete("run_seats", member.id)
        members.change(tx, member, busy=0)
    identities = {}
    for name, agent in agents.items():
        member = members.named(tx, name) or members.create(tx, name, joined=True)
        identities[name] = pane = f"{RUN_PREFIX}{name}:{os.urandom(8).hex()}"
        old = earlier.get(member.id)
        old = old if old and old.agent == gist(agent, 200) and not old.stopped else None
        members.cut_off(tx, member)
        members.add_identity(tx, member, pane)
        members.change(tx, member, pane=pane, joined=1, called_at=tx.now, gone_at=None, busy=0, planning_until=None)
        members.change(tx, member, name=name, idle=None, nudged=None, paused_until=member.paused_until if old else None)
        troubles.clear(tx, member)
        for card in cards.select(tx, "cards.unrecorded"):
            attempts.record_commits(tx, member, card)
        carried = old if was_killed else None
        tx.store.delete("run_seats", member.id)
        row = {"id": member.id, "agent": gist(agent, 200), "outages": carried.outages if carried else 0}
        tx.store.insert("run_seats", {**row, "refused": carried.refused if carried else [], "activity": []})
    tx.facts.run = {"began_at": began_at, "ended": False}
    tx.log("began a run", detail=gist(", ".join(agents), 300))
    return identities


def _cut_short(tx: Tx, attempt: Attempt, why: str) -> None:
    seat = members.named(tx, attempt.seat)
    standing = records.standing(tx, seat, attempt) if seat else "open"
    if standing in ("open", "taken"):
        attempts.conclude(tx, attempt, "interrupted", why)
    else:
        attempts.conclude(tx, attempt, standing, "")


def _end(tx: Tx, crew: list[Member]) -> None:
    for member in crew:
        if row := next((each for each in records.open_attempts(tx) if each.seat == member.name), None):
            _cut_short(tx, row, "its run ended")
        for card in cards.held_by(tx, member):
            leftovers.hand_back(tx, card, member)
        members.mark_gone(tx, member)
    tx.facts.run = {"began_at": tx.facts.run["began_at"] if tx.facts.run else tx.now, "ended": True}
    tx.log("ended a run")
