"""Loading what has changed into the board: the team file, the task file, a plan file or the base branch."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from teamrpc.board import worktrees
from teamrpc.board.cards import cards
from teamrpc.board.settings import Settings
from teamrpc.board.transaction import transact
from teamrpc.board.tx import ConnectionState, Tx
from teamrpc.protocol.remedies import Remedy, run, spell, step
from teamrpc.sources.followed_file import Apply, FollowedFile
from teamrpc.store.base import LOCK_TIMEOUT, Busy
from teamrpc.workspace import file_stamp
from teamrpc.workspace.checkout import TEAM_FILE, inside

if TYPE_CHECKING:
    from teamrpc.board import stored

_MOST_PROBLEMS = 20


class FollowedTeamFile(FollowedFile["stored.TeamFileState"]):
    def state(self, tx: Tx) -> stored.TeamFileState | None:
        return tx.facts.team_file

    def save_state(self, tx: Tx, state: stored.TeamFileState) -> None:
        tx.facts.team_file = state

    def parse(self, reading: file_stamp.Reading) -> Apply[stored.TeamFileState]:
        if reading.fault:
            why = "is not there" if reading.fault == file_stamp.ABSENT else f"cannot be read: {reading.fault}"
            return lambda tx: {"fault": f"the team file {why} ({TEAM_FILE})"}
        from teamrpc.sources.files.team_file import TeamFile

        parsed = TeamFile(reading.data)
        if parsed.problems:
            return lambda tx: {"fault": parsed.problems[0].located(TEAM_FILE)}
        return lambda tx: _apply_settings(tx, parsed.settings)


def _apply_settings(tx: Tx, settings: dict[str, object]) -> stored.TeamFileState:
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


class FollowedTaskFile(FollowedFile["stored.SourceState"]):
    def state(self, tx: Tx) -> stored.SourceState | None:
        return tx.facts.source

    def save_state(self, tx: Tx, state: stored.SourceState) -> None:
        tx.facts.source = state

    def parse(self, reading: file_stamp.Reading) -> Apply[stored.SourceState]:
        path = self.path
        if inside(self.folder, os.path.realpath(reading.path)) is None:
            return _unreadable(
                "file", "tasks.path must stay inside the checkout", step(f"make {path} a file, not a link")
            )
        if reading.fault == file_stamp.ABSENT:
            return _unreadable("missing", "the task file is not there", step(f"create {path}"), run("team init"))
        if reading.fault:
            return _unreadable("shape", f"the task file cannot be read: {reading.fault} ({path})", step(f"mend {path}"))
        from teamrpc.sources import mirror
        from teamrpc.sources.files.rereading import reread
        from teamrpc.sources.files.yaml_nodes import NotAList, Problem

        outline = transact(self.connection, mirror.outline)
        try:
            parsed = reread(reading.data, {row["digest"]: id for id, row in outline.items() if row["digest"]})
        except NotAList as problem:
            return _unreadable("shape", "the task file is not a list", step(problem.located(path)))
        except Problem as problem:
            return _unreadable("shape", f"the task file is not a list: {problem.located(path)}", step(f"mend {path}"))
        changes = transact(self.connection, lambda tx: mirror.difference(tx, "file", parsed.records, outline))

        def apply(tx: Tx) -> stored.SourceState:
            used = mirror.apply(tx, changes)
            problems = [problem.located(path) for problem in parsed.problems] + [
                f"{id} is not a task: `team add` has used that id ({path}, line {parsed.lines[id] + 1})" for id in used
            ]
            if (more := parsed.count - len(parsed.records) + len(used) - _MOST_PROBLEMS) > 0:
                problems[_MOST_PROBLEMS:] = [f"{more:,} more records are not tasks"]
            return {"problems": problems}

        return apply


def _unreadable(id: str, message: str, *remedies: Remedy) -> Apply[stored.SourceState]:
    return lambda tx: {"fault": {"id": id, "message": message, "repair": spell(remedies), "remedies": list(remedies)}}


def load_plan(connection: ConnectionState, card_id: str, plan: stored.WatchedPlan, folder: str) -> None:
    from teamrpc.board.work import plan_files

    reading = file_stamp.Reading(f"{folder}/{plan['path']}")

    def apply(tx: Tx) -> None:
        checkout = worktrees.checkout(tx, plan["root"]) if reading.is_current() else None
        digest = None if reading.fault else reading.digest
        plan_files.compare(tx, card_id, {**plan, "stamp": reading.stamp}, digest, checkout)

    transact(connection, apply)


def load_remote_plan(connection: ConnectionState, card_id: str, plan: stored.WatchedPlan) -> None:
    """Check a plan file on the client's machine. The server cannot watch it, so each call from there checks it."""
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
