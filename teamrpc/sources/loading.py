"""Loading what has changed into the board: the team file, the task file, a plan file or the base branch."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from teamrpc.board import worktrees
from teamrpc.board.cards import cards
from teamrpc.board.settings import Settings
from teamrpc.board.transaction import transact
from teamrpc.board.tx import ConnectionState, Tx
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.remedies import Remedy, run, step
from teamrpc.sources.followed_file import Apply, FollowedFile
from teamrpc.workspace import file_stamp
from teamrpc.workspace.checkout import TEAM_FILE, Checkout, inside

if TYPE_CHECKING:
    from teamrpc.board import stored


class FollowedTeamFile(FollowedFile["stored.TeamFileState"]):
    def state(self, tx: Tx) -> stored.TeamFileState | None:
        return tx.facts.team_file

    def save_state(self, tx: Tx, state: stored.TeamFileState) -> None:
        tx.facts.team_file = state

    def parse(self, reading: file_stamp.Reading) -> Apply[stored.TeamFileState]:
        known, base = transact(self.connection, lambda tx: (self.state(tx), tx.settings.base))
        branch, own = Checkout.require(self.folder).branch(), known.get("branch") if known else None
        if own and branch not in (own, base or own):
            from teamrpc.sources.files.circumstances import is_inherited

            if is_inherited(self.folder, TEAM_FILE, branch, own):
                return lambda tx: {"fault": None, "branch": own}
        apply = self._parse(reading)
        return lambda tx: {**apply(tx), "branch": branch or own}

    def _parse(self, reading: file_stamp.Reading) -> Apply[stored.TeamFileState]:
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
        """None makes the file be read anew, though its text is the same."""
        return None if held_back_may_count(tx, self.folder) else tx.facts.source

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
        from teamrpc.sources.files.intake import Intake
        from teamrpc.sources.files.yaml_nodes import NotAList, Problem

        try:
            return Intake(self.connection, self.folder, path, reading.data).apply
        except NotAList as problem:
            return _unreadable("shape", "the task file is not a list", step(problem.located(path)))
        except Problem as problem:
            return _unreadable("shape", f"the task file is not a list: {problem.located(path)}", step(f"mend {path}"))
        except Refusal as refusal:
            if not refusal.id.startswith("git."):
                raise
            # Without git's word on what was edited, nothing in the file counts.
            fault = _unreadable("git", f"the task file cannot be checked: {refusal.message}", *refusal.remedies)
            return lambda tx: {**fault(tx), "held_back": {"notice": "", "stamp": ""}}


def held_back_may_count(tx: Tx, folder: str) -> bool:
    """Whether git or time has moved on since a change in the task file was held back."""
    if not (held := (tx.facts.source or {}).get("held_back")):
        return False
    from teamrpc.sources.files.circumstances import Circumstances

    if not (followed := tx.facts.task_file):
        return True
    return held["stamp"] != Circumstances(folder, tx.settings.path, tx.settings.base, followed).stamp(followed)


def _unreadable(id: str, message: str, *remedies: Remedy) -> Apply[stored.SourceState]:
    return lambda tx: {"fault": {"id": id, "message": message, "remedies": list(remedies)}}


def load_plans(connection: ConnectionState, plans: Mapping[str, tuple[stored.WatchedPlan, str]]) -> None:
    """Check these cards' plan files. Each comes with its worktree's folder."""
    from teamrpc.board.work import plan_files

    readings = {}
    for id, (plan, folder) in plans.items():
        readings[id] = file_stamp.Reading(f"{folder}/{plan['path']}")
        readings[id].data = b""  # Only the digest is needed, and there may be hundreds of files.

    def apply(tx: Tx) -> None:
        checkouts = {root: worktrees.checkout(tx, root) for root in {plan["root"] for plan, _ in plans.values()}}
        found = {}
        for id, reading in readings.items():
            plan, digest = plans[id][0], None if reading.fault else reading.digest
            checkout = checkouts[plan["root"]] if reading.is_current() else None
            found[id] = plan_files.Found({**plan, "stamp": reading.stamp}, digest, checkout)
        plan_files.compare(tx, found)

    transact(connection, apply)


def load_remote_plan(connection: ConnectionState, card_id: str, plan: stored.WatchedPlan) -> None:
    """Check a plan file on the client's machine. The server cannot watch it, so each call from there checks it."""
    from teamrpc.board.work import plan_files

    checkout = connection.checkout
    found = plan_files.Found({**plan, "stamp": None}, checkout.digest(plan["path"]), checkout)
    transact(connection, lambda tx: plan_files.compare(tx, {card_id: found}))


def load_landings(connection: ConnectionState) -> str | None:
    """Take in what has landed. If git cannot answer, nothing is stored, and the result says why."""
    from teamrpc.board.work import base_watch

    def look(tx: Tx) -> list[str]:
        base_watch.look(tx)
        return base_watch.sent_back(tx)

    try:
        connection.sent_back += transact(connection, look)
    except Refusal as refusal:
        if not refusal.id.startswith("git."):
            raise
        return refusal.message
    return None
