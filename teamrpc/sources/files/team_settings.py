"""From a team file whose values are each valid to `Settings`, with the checks that involve more than one key.

The first check that fails raises a `Problem`.
"""

from __future__ import annotations

import re
from dataclasses import fields
from typing import TYPE_CHECKING, cast

from teamrpc.board.settings import Settings
from teamrpc.protocol.identity import is_name
from teamrpc.protocol.vocabulary import Source
from teamrpc.sources.files.team_schema import Board, Run, Seat, Section, Tasks, Team
from teamrpc.sources.files.yaml_nodes import Node, Problem, line_node

if TYPE_CHECKING:
    from teamrpc.board import stored

MOST_SEATS = 1000


def settings_of(team: Team, without_effect: list[str]) -> Settings:
    """Only what the file gives is set, so that the other settings follow the defaults of whichever release runs."""
    if team.format is None:
        raise _problem("format is required", team.key_node("format"))
    if team.project is None:
        raise _problem("project is required", team.key_node("project"))
    if team.format != 1:
        raise _problem("format must be 1; a later one needs a newer teamrpc", team.key_node("format"))
    settings = Settings({})
    settings.project = team.project
    settings.session = team.session or team.project
    settings.trust = team.trust
    settings.rules = team.rules
    settings.base = team.workspace.base
    settings.setup = team.workspace.setup
    settings.without_effect = without_effect
    settings.seats = _seats(team.seats)
    coordinator = _coordinator(team, settings.seats)
    if lead := team.board.lead or coordinator:
        settings.lead = lead
    if team.store:
        settings.store = team.store
    if team.workspace.branch:
        settings.branch = team.workspace.branch
    if team.workspace.mode:
        settings.workspace_mode = team.workspace.mode
    _set_board(settings, team.board)
    _set_run(settings, team.run)
    _set_tasks(settings, team.tasks, team.key_node("tasks"))
    return settings


def _set_board(settings: Settings, board: Board) -> None:
    settings.wip_plan = board.wip.plan or None
    settings.wip_execute = board.wip.execute or None
    if board.quiet:
        settings.quiet = board.quiet
    if board.grace is not None:
        settings.grace = board.grace
    if board.stall:
        settings.stall = board.stall
    if board.verify_limit:
        settings.verify_limit = board.verify_limit
    if board.gates:
        settings.gates = board.gates
    if board.wake_limit is not None:
        settings.wake_limit = board.wake_limit


def _set_run(settings: Settings, run: Run) -> None:
    settings.allow = run.allow
    if run.attempts == 0:
        raise _problem("run.attempts must be 1 or more", run.key_node("attempts"))
    if run.attempts:
        settings.attempts = run.attempts
    if run.back_off:
        settings.back_off = run.back_off
    if run.card_limit:
        settings.card_limit = run.card_limit


def _set_tasks(settings: Settings, tasks: Tasks, key: Node | None) -> None:
    settings.source = _source(tasks, key)
    settings.cadence = tasks.cadence
    settings.verify = tasks.verify
    if tracker := tasks.github or tasks.linear:
        settings.tracker = cast("stored.Tracker", _given(tracker))
    if tasks.policy:
        settings.policy = cast("stored.Policy", _given(tasks.policy))
        if settings.policy and not tracker:
            raise _problem("tasks.policy is only for a tracker", tasks.key_node("policy"))
        if tasks.policy.allow is not None and tasks.policy.omit is not None:
            raise _problem("tasks.policy takes allow or omit, not both", tasks.key_node("policy"))
    if tasks.path:
        settings.path = tasks.path
    if tasks.pull:
        settings.pull = tasks.pull
    if tasks.fallback:
        settings.fallback = tasks.fallback
    if tasks.lease:
        settings.lease = tasks.lease


def _source(tasks: Tasks, key: Node | None) -> Source | None:
    """The one source that `tasks` names, or implies by having its section."""
    sections: dict[Source, object] = {"file": tasks.path, "github": tasks.github, "linear": tasks.linear}
    named = [source for source, section in sections.items() if section or source == tasks.source]
    if len(named) > 1:
        raise _problem(f"tasks names more than one source: {' and '.join(sorted(named))}", key)
    source = named[0] if named else None
    if source == "file" and not tasks.path:
        raise _problem("tasks.path is required", key)
    if source == "linear" and not (tasks.linear and tasks.linear.project):
        raise _problem("tasks.linear.project is required", key)
    repo, repo_key = (tasks.github.repo, tasks.github.key_node("repo")) if tasks.github else (None, None)
    if source == "github" and not re.fullmatch(r"[\w-]+/(?!\.+$)[\w.-]+", repo or "", re.ASCII):
        raise _problem("tasks.github.repo must be OWNER/NAME", repo_key or key)
    return source


def _seats(declared: list[Seat]) -> dict[str, stored.Seat]:
    """Each seat by its name in lower case. `count: 2` makes two seats, `api` and `api-2`."""
    seats: dict[str, stored.Seat] = {}
    for seat in declared:
        if seat.name is None:
            raise _problem("a seat needs a name", seat.node)
        count = 1 if seat.count is None else seat.count
        if not 0 < count <= MOST_SEATS - len(seats):
            raise _problem(f"a team has from 1 to {MOST_SEATS:,} seats", seat.key_node("count") or seat.node)
        for number in range(1, count + 1):
            name = seat.name if number == 1 else f"{seat.name}-{number}"
            if not is_name(name):
                raise _problem(f"the seat name {name} is longer than 40 characters", seat.key_node("name"))
            if name.lower() in seats:
                raise _problem(f"there are two seats named {name}", seat.key_node("name"))
            seats[name.lower()] = {
                **cast("stored.Seat", _given(seat)),
                "name": name,
                "has": _casefolded(seat.has),
                "accounts": _casefolded(seat.accounts),
                "leads": number == 1 and bool(seat.leads),
            }
    return seats


def _casefolded(words: list[str] | None) -> list[str]:
    return [word.casefold().removeprefix("@") for word in words or ()]


def _coordinator(team: Team, seats: dict[str, stored.Seat]) -> str | None:
    """The name of the seat that leads, by `coordinator` or by its own `leads`."""
    for key, name in (("coordinator", team.coordinator), ("operator", team.operator)):
        if name and seats and name.lower() not in seats:
            raise _problem(f"{key} must be a declared seat: {', '.join(list(seats)[:12])}", team.key_node(key))
    if not seats:
        return team.coordinator
    leaders = sorted(key for key, seat in seats.items() if seat["leads"] or key == (team.coordinator or "").lower())
    if len(leaders) > 1:
        message = f"only one seat leads, not {' and '.join(leaders)}"
        raise _problem(message, team.key_node("coordinator") or team.key_node("seats"))
    return seats[leaders[0]]["name"] if leaders else None


def _given(section: Section) -> dict[str, object]:
    """The keys that a section has in the file, as JSON. The matching type in `stored` has the same keys."""
    values = {field.name: getattr(section, field.name) for field in fields(section)}
    return {
        name: _given(value) if isinstance(value, Section) else value
        for name, value in values.items()
        if value is not None
    }


def _problem(message: str, node: Node | None) -> Problem:
    """With no node to point at, it points at the first line."""
    return Problem(message, node or line_node())
