"""The home checkout: the one whose team file and task file count."""

import os

from teamrpc.board.turn import Turn
from teamrpc.checkout import Checkout


def folder(turn: Turn) -> str | None:
    """Where it is, or None when this call cannot see it."""
    recorded, checkout = turn.fact("home"), turn.line.checkout
    # A store inside the repository follows the repository when that is moved or copied.
    if not recorded or (turn.line.store_in_repository and checkout.main and not recorded["chosen"]):
        return checkout.main or checkout.root
    visible = recorded["machine"] == os.uname().nodename and os.path.exists(f"{recorded['path']}/.git")
    return recorded["path"] if visible else checkout.main if turn.line.store_in_repository else None


def record(turn: Turn, path: str, chosen: bool = False) -> None:
    turn.set_fact("home", {"path": path, "machine": os.uname().nodename, "chosen": chosen})


def checkout(turn: Turn) -> Checkout | None:
    path = folder(turn)
    return turn.line.checkout if path == turn.line.checkout.root else Checkout.find(path) if path else None


def base(turn: Turn) -> str:
    """The branch on which finished work lands."""
    home = checkout(turn)
    return turn.settings.base or (home and home.branch()) or "HEAD"


def project(turn: Turn) -> str:
    return turn.settings.project or os.path.basename(turn.line.checkout.main or turn.line.checkout.root)
