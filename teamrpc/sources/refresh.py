"""What every call checks first: whether a file or branch that the board follows has changed.

The check is a `stat` for each. Reading and parsing is a detour, made with no lock held.
"""

from collections.abc import Callable
from importlib import import_module

from teamrpc import watch
from teamrpc.board import cards, home, places
from teamrpc.board.turn import Turn
from teamrpc.checkout import TEAM_FILE


def _detour(turn: Turn, name: str, *arguments: str) -> Callable[[], None]:
    return lambda: getattr(import_module("teamrpc.sources.loading"), name)(turn.line, *arguments)


def _is_stale(turn: Turn, fact: str, path: str) -> bool:
    known = turn.fact(fact) or {}
    return bool(known.get("stamp", watch.ABSENT if fact == "team file" else None) != watch.stamp(path))


def refresh(turn: Turn) -> None:
    for card, plan in (turn.fact("plans") or {}).items():
        place, path, caller = plan["root"], plan["path"], turn.line.checkout
        if root := places.path(turn, place):
            if plan["stamp"] != watch.stamp(f"{root}/{path}"):
                turn.outside(f"plan of {card}", _detour(turn, "load_plan", card, place, root, path))
        elif caller.answers is not None and places.is_callers(turn, place):
            turn.outside(f"plan of {card}", _detour(turn, "load_far_plan", card, place, path))
    folder = home.folder(turn)
    if not folder:
        return
    if _is_stale(turn, "team file", f"{folder}/{TEAM_FILE}"):
        turn.outside("team file", _detour(turn, "load_team_file", folder))
    settings = turn.settings
    if settings.source == "file" and _is_stale(turn, "source", f"{folder}/{settings.path}"):
        turn.outside("task file", _detour(turn, "load_task_file", folder, settings.path))
    if (unlanded := cards.tally(turn, "unlanded")) and (checkout := home.checkout(turn)):
        base = settings.base or checkout.branch()
        stamp = checkout.ref_stamp(base)
        if turn.fact("landing") != {"stamp": stamp, "unlanded": unlanded}:
            turn.outside("landing", _detour(turn, "load_landings", folder, base or "HEAD", stamp))
