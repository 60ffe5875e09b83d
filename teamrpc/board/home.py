"""The home checkout: the one whose team file and task file count."""

import os

from teamrpc.board.turn import Turn
from teamrpc.checkout import Checkout


def folder(turn: Turn) -> str | None:
    """Where it is, or None when this call cannot see it."""
    recorded, checkout = turn.fact("home"), turn.line.own
    # A store inside the repository follows the repository when that is moved or copied.
    if not recorded or (turn.line.store_in_repository and checkout.main and not recorded["chosen"]):
        return checkout.main or checkout.root
    visible = recorded["machine"] == checkout.machine and os.path.exists(f"{recorded['path']}/.git")
    return recorded["path"] if visible else checkout.main if turn.line.store_in_repository else None


def is_home(turn: Turn, checkout: Checkout) -> bool:
    return checkout.machine == turn.line.own.machine and checkout.root == folder(turn)


def in_another_clone(turn: Turn) -> str | None:
    """Its place, when the caller's own clone has no say in the sources."""
    recorded, caller = turn.fact("home"), turn.line.checkout
    if not recorded or not (caller.is_far or turn.line.store_is_shared):
        return None
    is_callers = recorded["machine"] == caller.machine and recorded["path"] in (caller.root, caller.main)
    return None if is_callers else f"{recorded['machine']}:{recorded['path']}"


def record(turn: Turn, path: str, chosen: bool = False) -> None:
    turn.set_fact("home", {"path": path, "machine": turn.line.own.machine, "chosen": chosen})


def checkout(turn: Turn) -> Checkout | None:
    path = folder(turn)
    return turn.line.own if path == turn.line.own.root else Checkout.find(path) if path else None


def base(turn: Turn) -> str:
    """The branch on which finished work lands."""
    home = checkout(turn)
    return turn.settings.base or (home and home.branch()) or "HEAD"


def project(turn: Turn) -> str:
    return turn.settings.project or os.path.basename(turn.line.own.main or turn.line.own.root)
