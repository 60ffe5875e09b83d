"""What every call checks first: whether a file or branch that the board follows has changed.

The check is a `stat` for each. Reading and parsing is a detour, made with no lock held.
"""

from collections.abc import Callable
from importlib import import_module

from teamrpc.board import home, worktrees
from teamrpc.board.cards import cards
from teamrpc.board.tx import Tx
from teamrpc.workspace import file_stamp
from teamrpc.workspace.checkout import TEAM_FILE


def _detour(tx: Tx, name: str, *arguments: str) -> Callable[[], None]:
    return lambda: getattr(import_module("teamrpc.sources.loading"), name)(tx.connection, *arguments)


def _is_stale(tx: Tx, fact: str, path: str) -> bool:
    known = tx.fact(fact) or {}
    return bool(known.get("stamp", file_stamp.ABSENT if fact == "team file" else None) != file_stamp.stamp(path))


def refresh(tx: Tx) -> None:
    for card, plan in (tx.fact("plans") or {}).items():
        place, path, caller = plan["root"], plan["path"], tx.connection.checkout
        if root := worktrees.path(tx, place):
            if plan["stamp"] != file_stamp.stamp(f"{root}/{path}"):
                tx.outside(f"plan of {card}", _detour(tx, "load_plan", card, place, root, path))
        elif caller.answers is not None and worktrees.is_callers(tx, place):
            tx.outside(f"plan of {card}", _detour(tx, "load_remote_plan", card, place, path))
    folder = home.folder(tx)
    if not folder:
        return
    if _is_stale(tx, "team file", f"{folder}/{TEAM_FILE}"):
        tx.outside("team file", _detour(tx, "load_team_file", folder))
    settings = tx.settings
    if settings.source == "file" and _is_stale(tx, "source", f"{folder}/{settings.path}"):
        tx.outside("task file", _detour(tx, "load_task_file", folder, settings.path))
    if (unlanded := cards.tally(tx, "unlanded")) and (checkout := home.checkout(tx)):
        base = settings.base or checkout.branch()
        stamp = checkout.ref_stamp(base)
        if tx.fact("landing") != {"stamp": stamp, "unlanded": unlanded}:
            tx.outside("landing", _detour(tx, "load_landings", folder, base or "HEAD", stamp))
