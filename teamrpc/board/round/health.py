"""The state of the board itself: for `team doctor`, and for an editor that follows it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamrpc.board import home, source_status
from teamrpc.board.sessions import seats
from teamrpc.board.tx import Tx
from teamrpc.protocol.refusal import Refusal
from teamrpc.store.base import Store, StoreFault

if TYPE_CHECKING:
    from teamrpc.protocol import results
    from teamrpc.protocol.params import NoParams

_LONGEST_WRITE = 5.0
"""A writer that keeps the lock for longer is taken to be stopped."""


def health(tx: Tx, params: NoParams) -> results.Health:
    faults: list[results.Fault] = []
    if unwritable := tx.outside("write lock", lambda: _try_the_lock(tx.store)):
        faults.append(_fault(unwritable))
    else:  # Any warning so far is about a changed file that could not be stored.
        faults += [_fault(Refusal("store.stale", warning)) for warning in tx.warnings]
    has_file = bool(tx.facts.team_file)
    try:
        if has_file:
            source_status.require_team_file(tx, "doctor")
        problems = source_status.problems(tx, "doctor")
        faults += [_fault(Refusal("doctor.shape", each, "mend the record at its source")) for each in problems]
    except Refusal as refusal:
        faults.append(_fault(refusal))
    return {
        **seats.seating(tx, list(tx.settings.seats)),
        "team_file": has_file,
        "unseen_home": None if home.folder(tx) else home.in_another_clone(tx),
        "faults": faults,
        "without_effect": tx.settings.without_effect or [],
    }


def _try_the_lock(store: Store) -> StoreFault | None:
    try:
        store.begin(True, _LONGEST_WRITE)
    except StoreFault as fault:
        return fault
    finally:
        store.rollback()
    return None


def _fault(refusal: Refusal) -> results.Fault:
    return {"id": refusal.id, "message": refusal.message, "remedies": refusal.remedies, "repair": refusal.repair}


def overview(tx: Tx, params: NoParams) -> results.Overview:
    return {"rev": tx.count("rev"), "task_file": tx.settings.path if tx.settings.source == "file" else None}
