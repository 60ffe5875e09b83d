"""The home checkout: the one whose team file and task file count."""

import os

from teamrpc.board.tx import Tx
from teamrpc.workspace.checkout import Checkout


def folder(tx: Tx) -> str | None:
    """Where it is, or None when this call cannot see it."""
    recorded, checkout = tx.facts.home, tx.connection.own
    # A store inside the repository follows the repository when that is moved or copied.
    if not recorded or (tx.connection.store_in_repository and checkout.main and not recorded["chosen"]):
        return checkout.main or checkout.root
    visible = recorded["machine"] == checkout.machine and os.path.exists(f"{recorded['path']}/.git")
    return recorded["path"] if visible else checkout.main if tx.connection.store_in_repository else None


def is_home(tx: Tx, checkout: Checkout) -> bool:
    return checkout.machine == tx.connection.own.machine and checkout.root == folder(tx)


def in_another_clone(tx: Tx) -> str | None:
    """The home checkout's address, if it is in another clone than the caller's."""
    recorded, caller = tx.facts.home, tx.connection.checkout
    if not recorded or not (caller.is_remote or tx.connection.store_is_shared):
        return None
    is_callers = recorded["machine"] == caller.machine and recorded["path"] in (caller.root, caller.main)
    return None if is_callers else f"{recorded['machine']}:{recorded['path']}"


def record(tx: Tx, path: str, chosen: bool = False) -> None:
    tx.facts.home = {"path": path, "machine": tx.connection.own.machine, "chosen": chosen}


def checkout(tx: Tx) -> Checkout | None:
    path = folder(tx)
    return tx.connection.own if path == tx.connection.own.root else Checkout.find(path) if path else None


def base(tx: Tx) -> str:
    """The branch on which finished work lands."""
    home = checkout(tx)
    return tx.settings.base or (home and home.branch()) or "HEAD"


def project(tx: Tx) -> str:
    return tx.settings.project or os.path.basename(tx.connection.own.main or tx.connection.own.root)
