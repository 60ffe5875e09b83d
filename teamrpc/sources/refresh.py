"""What every call checks first: whether a file or branch that the board follows has changed.

The check is a `stat` of each. Reading and parsing happen outside the lock, in `loading`, which is imported only then.
"""

from functools import partial

from teamrpc.board import home, worktrees
from teamrpc.board.tx import Tx
from teamrpc.workspace import file_stamp
from teamrpc.workspace.checkout import TEAM_FILE


def refresh(tx: Tx) -> None:
    _refresh_plans(tx)
    if folder := home.folder(tx):
        _refresh_team_file(tx, folder)
        _refresh_task_file(tx, folder)
        _refresh_landings(tx, folder)


def _refresh_plans(tx: Tx) -> None:
    for card, plan in (tx.facts.plans or {}).items():
        if folder := worktrees.local_path(tx, plan["root"]):
            if plan["stamp"] != file_stamp.stamp(f"{folder}/{plan['path']}"):
                from teamrpc.sources import loading

                tx.outside(f"plan of {card}", partial(loading.load_plan, tx.connection, card, plan, folder))
        elif tx.connection.checkout.answers is not None and worktrees.is_callers(tx, plan["root"]):
            from teamrpc.sources import loading

            tx.outside(f"plan of {card}", partial(loading.load_remote_plan, tx.connection, card, plan))


def _refresh_team_file(tx: Tx, folder: str) -> None:
    known = tx.facts.team_file
    if (known.get("stamp") if known else file_stamp.ABSENT) != file_stamp.stamp(f"{folder}/{TEAM_FILE}"):
        from teamrpc.sources import loading

        tx.outside("team file", loading.FollowedTeamFile(tx.connection, folder, TEAM_FILE).load)


def _refresh_task_file(tx: Tx, folder: str) -> None:
    known, path = tx.facts.source or {}, tx.settings.path
    if tx.settings.source != "file":
        return
    saved = known.get("stamp") != file_stamp.stamp(f"{folder}/{path}")
    if saved or "held_back" in known:
        from teamrpc.sources import loading

        if not saved and not loading.held_back_may_count(tx, folder):
            return
        tx.outside("task file", loading.FollowedTaskFile(tx.connection, folder, path).load)


def _refresh_landings(tx: Tx, folder: str) -> None:
    if (unlanded := tx.tally("unlanded")) and (checkout := home.checkout(tx)):
        base = tx.settings.base or checkout.branch()
        stamp = checkout.ref_stamp(base)
        if tx.facts.landing != {"stamp": stamp, "unlanded": unlanded}:
            from teamrpc.sources import loading

            tx.outside("landing", lambda: loading.load_landings(tx.connection, folder, base or "HEAD", stamp))
