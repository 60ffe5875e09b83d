"""Taking a changed file or branch into the board."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, TypeVar

from teamrpc.board import home, worktrees
from teamrpc.board.cards import cards
from teamrpc.board.settings import Settings
from teamrpc.board.transaction import transact
from teamrpc.board.tx import ConnectionState, Tx
from teamrpc.protocol.refusal import Refusal
from teamrpc.store.base import LOCK_TIMEOUT, Busy
from teamrpc.workspace import file_stamp
from teamrpc.workspace.checkout import TEAM_FILE, inside

if TYPE_CHECKING:
    from teamrpc.board import stored

_ATTEMPTS = 5
_MOST_PROBLEMS = 20

State = TypeVar("State", bound="stored.FileVersion")
Apply = Callable[[Tx], State]
"""Writes what a file holds to the board, and returns the state to record for that file."""


def _follow(
    connection: ConnectionState,
    fact: Literal["team_file", "source"],
    folder: str,
    path: str,
    parse: Callable[[file_stamp.Reading], Apply[State]],
) -> None:
    """Parse outside the lock, then apply under it, unless the file or the board has moved on in between."""
    for _ in range(_ATTEMPTS):
        known = transact(connection, lambda tx: getattr(tx.facts, fact))
        if _attempt(connection, fact, known, folder, file_stamp.Reading(f"{folder}/{path}"), parse):
            return


def _attempt(
    connection: ConnectionState,
    fact: Literal["team_file", "source"],
    known: State | None,
    folder: str,
    reading: file_stamp.Reading,
    parse: Callable[[file_stamp.Reading], Apply[State]],
) -> bool:
    known_digest = known.get("digest") if known else None
    unchanged = known_digest == reading.digest
    if unchanged and not reading.stamp:
        return True
    apply: Apply[State] = (lambda tx: known.copy()) if known and unchanged else parse(reading)

    def commit(tx: Tx) -> bool:
        if home.folder(tx) != folder:
            return True  # Another clone has become the home meanwhile.
        current = getattr(tx.facts, fact)
        if (current.get("digest") if current else None) != known_digest or not reading.is_current():
            return False
        if not tx.facts.home:
            home.record(tx, folder)
        state = apply(tx)
        state["stamp"], state["digest"] = reading.stamp, reading.digest
        setattr(tx.facts, fact, state)
        return True

    if not unchanged:
        return transact(connection, commit, write=True)
    try:
        return transact(connection, commit, write=True, timeout=0)
    except Refusal:
        return True  # Only the stamp was to be saved, and a later call can do that.


def load_team_file(connection: ConnectionState, folder: str) -> None:
    def parse(reading: file_stamp.Reading) -> Apply[stored.TeamFileState]:
        if reading.fault:
            why = "is not there" if reading.fault == file_stamp.ABSENT else f"cannot be read: {reading.fault}"
            return lambda tx: {"fault": f"the team file {why} ({TEAM_FILE})"}
        from teamrpc.sources.files.team_file import TeamFile

        parsed = TeamFile(reading.data)
        if parsed.problems:
            return lambda tx: {"fault": parsed.problems[0].located(TEAM_FILE)}
        return lambda tx: _adopt(tx, parsed.settings)

    _follow(connection, "team_file", folder, TEAM_FILE, parse)


def _adopt(tx: Tx, settings: dict[str, object]) -> stored.TeamFileState:
    from teamrpc.board.sessions import seats
    from teamrpc.sources import mirror

    old = tx.settings
    tx.changed |= settings != tx.facts.settings
    tx.facts.settings = settings
    new = tx.settings = Settings(settings)
    seats.declare(tx)
    if (old.source, old.path, old.tracker, old.policy) != (new.source, new.path, new.tracker, new.policy):
        tx.facts.source = None
        if old.source and old.source != new.source:
            mirror.apply(tx, mirror.difference(tx, old.source, {}))
    if (old.fallback, old.gates) != (new.fallback, new.gates):
        for card in cards.select(tx, "cards.all"):
            cards.change(tx, card)
    return {"fault": None}


def load_task_file(connection: ConnectionState, folder: str, path: str) -> None:
    def refused(id: str, message: str, repair: str) -> Apply[stored.SourceState]:
        return lambda tx: {"fault": {"id": id, "message": message, "repair": repair}}

    def parse(reading: file_stamp.Reading) -> Apply[stored.SourceState]:
        if inside(folder, os.path.realpath(reading.path)) is None:
            return refused("file", "tasks.path must stay inside the checkout", f"make {path} a file, not a link")
        if reading.fault == file_stamp.ABSENT:
            return refused("missing", "the task file is not there", f"create {path}, or team init")
        if reading.fault:
            return refused("shape", f"the task file cannot be read: {reading.fault} ({path})", f"mend {path}")
        from teamrpc.sources import mirror
        from teamrpc.sources.files.rereading import reread
        from teamrpc.sources.files.yaml_nodes import NotAList, Problem

        outline = transact(connection, mirror.outline)
        try:
            parsed = reread(reading.data, {row["digest"]: id for id, row in outline.items()})
        except NotAList as problem:
            return refused("shape", "the task file is not a list", problem.located(path))
        except Problem as problem:
            return refused("shape", f"the task file is not a list: {problem.located(path)}", f"mend {path}")
        changes = transact(connection, lambda tx: mirror.difference(tx, "file", parsed.records, outline))

        def apply(tx: Tx) -> stored.SourceState:
            used = mirror.apply(tx, changes)
            problems = [problem.located(path) for problem in parsed.problems] + [
                f"{id} is not a task: `team add` has used that id ({path}, line {parsed.lines[id] + 1})" for id in used
            ]
            if (more := parsed.count - len(parsed.records) + len(used) - _MOST_PROBLEMS) > 0:
                problems[_MOST_PROBLEMS:] = [f"{more:,} more records are not tasks"]
            return {"problems": problems}

        return apply

    _follow(connection, "source", folder, path, parse)


def load_plan(connection: ConnectionState, card_id: str, plan: stored.WatchedPlan, folder: str) -> None:
    from teamrpc.board.work import plan_files

    reading = file_stamp.Reading(f"{folder}/{plan['path']}")

    def apply(tx: Tx) -> None:
        checkout = worktrees.checkout(tx, plan["root"]) if reading.is_current() else None
        digest = None if reading.fault else reading.digest
        plan_files.compare(tx, card_id, {**plan, "stamp": reading.stamp}, digest, checkout)

    transact(connection, apply)


def load_remote_plan(connection: ConnectionState, card_id: str, plan: stored.WatchedPlan) -> None:
    """A plan on the client's machine is looked at whenever that worktree calls."""
    from teamrpc.board.work import plan_files

    checkout = connection.checkout
    digest = checkout.digest(plan["path"])
    transact(connection, lambda tx: plan_files.compare(tx, card_id, {**plan, "stamp": None}, digest, checkout))


def load_landings(connection: ConnectionState, folder: str, base: str, stamp: str) -> None:
    """Mark as landed the finished cards whose commits the base now contains."""
    from teamrpc.board.work import landing
    from teamrpc.workspace import git

    commits = transact(connection, landing.unlanded_commits)
    contained = git.contained(folder, base, list(commits.values()))
    try:
        timeout = LOCK_TIMEOUT if contained else 0
        transact(connection, lambda tx: landing.record_check(tx, commits, contained, base, stamp), timeout=timeout)
    except Busy:
        if contained:
            raise
