"""What every call checks first: whether a file or branch that the board follows has changed.

The check is a `stat` of each. Reading and parsing happen outside the lock, in `loading`, which is imported only then.
"""

import os
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from teamrpc.board import home, worktrees
from teamrpc.board.tx import Tx
from teamrpc.protocol.refusal import Refusal
from teamrpc.store.base import LOCK_TIMEOUT, Store, StoreFault
from teamrpc.workspace import file_stamp
from teamrpc.workspace.checkout import CONNECTED, TEAM_FILE

if TYPE_CHECKING:
    from teamrpc.board import stored

T = TypeVar("T")
_READERS_PATIENCE = 2.0
"""How long a read waits for the write lock, to take a change in. A hook has ten seconds in all."""


def refresh(tx: Tx) -> None:
    if tx.connection.store_is_shared:
        from teamrpc.sources import ownership

        ownership.check(tx)
    elif tx.connection.store_in_repository and os.access(f"{tx.connection.own.common_dir}/{CONNECTED}", os.F_OK):
        message = "`team connect` has named this clone's board since this process opened the one inside it"
        raise StoreFault("store.disconnected", message, "restart this editor, agent host or server")
    folder = home.folder(tx)
    if not folder:
        home.require_known(tx)
    elif tx.store.writing and tx.facts.home:
        home.keep(tx, folder)
        home.base(tx)  # which records the home checkout's branch, for when it has left it
    if plans := tx.facts.plans:
        every = tx.connection.checkout.is_remote  # Only this caller's calls can check its files.
        _refresh_plans(tx, "plan files", {id: plan for id, plan in plans.items() if every or not plan.get("idle")})
    if folder:
        _refresh_team_file(tx, folder)
        _refresh_task_file(tx, folder)
        _refresh_landings(tx)


def _take_in(tx: Tx, what: str, load: Callable[[], T]) -> T | None:
    """Run `load` outside the lock. If the store takes no writes, a read goes on with the board as it was."""
    if tx.is_stale:
        return None  # Each further try could wait as long again.
    if tx.store.writing:
        return tx.outside(what, load)
    loaded = tx.outside(f"{what}, for a read", partial(_try_to_load, tx.store, load))
    if isinstance(loaded, StoreFault):
        tx.is_stale = True
        tx.warn(f"this is the board from before the last change to the {what}: {loaded.message}; {loaded.repair}")
        return None
    return loaded


def _try_to_load(store: Store, load: Callable[[], T]) -> T | StoreFault:
    store.patience = _READERS_PATIENCE
    try:
        return load()
    except StoreFault as fault:
        if fault.id not in ("store.busy", "store.full", "store.unwritable"):
            raise
        return fault
    finally:
        store.patience = LOCK_TIMEOUT


def checking_idle_plans(tx: Tx, work: Callable[[Tx], T], every: bool) -> T:
    """Do the work, then check the plan files of the unstarted cards that it has read; with `every`, of them all.

    If one has changed, the work's result or refusal is dropped, and it runs again. To check them all beforehand would
    make every call on a board with hundreds of plans take twice as long. `refresh` has done so for a remote caller.
    """
    if tx.connection.checkout.is_remote or not (plans := tx.facts.plans):
        return work(tx)

    def check() -> None:
        ids = plans if every else plans.keys() & tx.cards.keys()
        _refresh_plans(tx, "plans of unstarted cards", {id: plans[id] for id in ids if plans[id].get("idle")})

    try:
        result = work(tx)
    except Refusal as refusal:
        if not isinstance(refusal, StoreFault):
            check()
        raise
    check()
    return result


def _refresh_plans(tx: Tx, what: str, plans: "Mapping[str, stored.WatchedPlan]") -> None:
    folders = {root: worktrees.local_path(tx, root) for root in {plan["root"] for plan in plans.values()}}
    changed = {}
    for card, plan in plans.items():
        if folder := folders[plan["root"]]:
            if plan["stamp"] != file_stamp.stamp(f"{folder}/{plan['path']}"):
                changed[card] = plan, folder
        elif tx.connection.checkout.answers is not None and worktrees.is_callers(tx, plan["root"]):
            from teamrpc.sources import loading

            _take_in(tx, f"plan of {card}", partial(loading.load_remote_plan, tx.connection, card, plan))
    if changed:
        from teamrpc.sources import loading

        _take_in(tx, what, partial(loading.load_plans, tx.connection, changed))


def _refresh_team_file(tx: Tx, folder: str) -> None:
    known = tx.facts.team_file
    if (known.get("stamp") if known else file_stamp.ABSENT) != file_stamp.stamp(f"{folder}/{TEAM_FILE}"):
        from teamrpc.sources import loading

        _take_in(tx, "team file", loading.FollowedTeamFile(tx.connection, folder, TEAM_FILE).load)


def _refresh_task_file(tx: Tx, folder: str) -> None:
    known, path = tx.facts.source or {}, tx.settings.path
    if tx.settings.source != "file":
        return
    saved = known.get("stamp") != file_stamp.stamp(f"{folder}/{path}")
    if saved or "held_back" in known:
        from teamrpc.sources import loading

        if not saved and not loading.held_back_may_count(tx, folder):
            return
        _take_in(tx, "task file", loading.FollowedTaskFile(tx.connection, folder, path).load)


def _refresh_landings(tx: Tx) -> None:
    known = tx.facts.landing
    if not (known or tx.tally("unlanded")) or not (checkout := home.checkout(tx)):
        return
    stamps = {**known["branches"], **{name: base["stamp"] for name, base in known["bases"].items()}} if known else {}
    is_watched = known and (not tx.tally("unlanded") or known["setting"] == tx.settings.base)
    if not is_watched or any(checkout.ref_stamp(name) != stamp for name, stamp in stamps.items()):
        from teamrpc.sources import loading

        if fault := _take_in(tx, "base branch", partial(loading.load_landings, tx.connection)):
            tx.warn(f"what has landed may be out of date: {fault}")
