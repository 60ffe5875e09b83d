"""Where a worktree is. Once a board spans machines, a path alone does not say, so a place is `machine:/path`."""

import os

from teamrpc.board.tx import Tx
from teamrpc.workspace.checkout import Checkout


def of(tx: Tx, checkout: Checkout) -> str:
    return (
        f"{checkout.machine}:{checkout.root}" if checkout.is_remote or tx.connection.store_is_shared else checkout.root
    )


def work_in(tx: Tx, checkout: Checkout) -> dict[str, str | None]:
    return {"worktree": of(tx, checkout), "branch": checkout.branch()}


def _parts(tx: Tx, place: str) -> tuple[str, str]:
    if place.startswith("/"):
        # On a shared store, it was imported with the board from the clone that is now the home.
        home = tx.fact("home") if tx.connection.store_is_shared else None
        return home["machine"] if home else tx.connection.own.machine, place
    machine, _, path = place.partition(":/")
    return machine, f"/{path}"


def path(tx: Tx, place: str) -> str | None:
    """None unless it is on this process's machine."""
    machine, folder = _parts(tx, place)
    return folder if machine == tx.connection.own.machine else None


def checkout(tx: Tx, place: str) -> Checkout | None:
    """The worktree, if this process can see it. A repository that was copied does not own the original's."""
    folder = path(tx, place)
    found = Checkout.find(folder) if folder and os.path.exists(f"{folder}/.git") else None
    copied = (
        found
        and tx.connection.store_in_repository
        and place == folder
        and found.common_dir != tx.connection.own.common_dir
    )
    return None if copied else found


def for_caller(tx: Tx, place: str) -> str:
    """A bare path if it is on the caller's machine."""
    machine, folder = _parts(tx, place)
    return folder if machine == tx.connection.checkout.machine else f"{machine}:{folder}"


def is_callers(tx: Tx, place: str) -> bool:
    return for_caller(tx, place) == tx.connection.checkout.root
