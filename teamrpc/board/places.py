"""Where a worktree is. Once a board spans machines, a path alone does not say, so a place is `machine:/path`."""

import os

from teamrpc.board.turn import Turn
from teamrpc.checkout import Checkout


def of(turn: Turn, checkout: Checkout) -> str:
    return f"{checkout.machine}:{checkout.root}" if checkout.is_far or turn.line.store_is_shared else checkout.root


def work_in(turn: Turn, checkout: Checkout) -> dict[str, str | None]:
    return {"worktree": of(turn, checkout), "branch": checkout.branch()}


def _parts(turn: Turn, place: str) -> tuple[str, str]:
    if place.startswith("/"):
        # On a shared store, it was imported with the board from the clone that is now the home.
        home = turn.fact("home") if turn.line.store_is_shared else None
        return home["machine"] if home else turn.line.own.machine, place
    machine, _, path = place.partition(":/")
    return machine, f"/{path}"


def path(turn: Turn, place: str) -> str | None:
    """None unless it is on this process's machine."""
    machine, folder = _parts(turn, place)
    return folder if machine == turn.line.own.machine else None


def checkout(turn: Turn, place: str) -> Checkout | None:
    """The worktree, if this process can see it. A repository that was copied does not own the original's."""
    folder = path(turn, place)
    found = Checkout.find(folder) if folder and os.path.exists(f"{folder}/.git") else None
    copied = (
        found and turn.line.store_in_repository and place == folder and found.common_dir != turn.line.own.common_dir
    )
    return None if copied else found


def for_caller(turn: Turn, place: str) -> str:
    """A bare path if it is on the caller's machine."""
    machine, folder = _parts(turn, place)
    return folder if machine == turn.line.checkout.machine else f"{machine}:{folder}"


def is_callers(turn: Turn, place: str) -> bool:
    return for_caller(turn, place) == turn.line.checkout.root
