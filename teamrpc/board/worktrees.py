"""A worktree's address. On one machine that is its path; once a board spans machines, it is `machine:/path`."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from teamrpc.board import home
from teamrpc.board.model import Card
from teamrpc.board.tx import Tx
from teamrpc.workspace.checkout import Checkout

if TYPE_CHECKING:
    from teamrpc.board import stored


def address(tx: Tx, checkout: Checkout) -> str:
    spans_machines = checkout.is_remote or tx.connection.store_is_shared
    return f"{checkout.machine}:{checkout.root}" if spans_machines else checkout.root


def work_in(tx: Tx, checkout: Checkout, card: Card) -> stored.Work:
    """The card's work, once the caller goes on with it in this checkout."""
    here, branch, base = address(tx, checkout), checkout.branch(), home.base_of(tx, card)
    old: stored.Work = card.work or {"worktree": "", "branch": None}
    work: stored.Work = {**old, "worktree": here, "branch": branch, "base": base, "by": tx.me.id, "left": False}
    work["home"] = home.is_on_base(tx, checkout, base)
    if not work["home"] and (old["worktree"] != here or (old.get("left") and not old.get("tip"))):
        work["start"] = checkout.head()
    return work


def _machine_and_path(tx: Tx, address: str) -> tuple[str, str]:
    if address.startswith("/"):
        # On a shared store, a bare path was imported with the board, from the clone that is now the home.
        home = tx.facts.home if tx.connection.store_is_shared else None
        return home["machine"] if home else tx.connection.own.machine, address
    machine, _, path = address.partition(":/")
    return machine, f"/{path}"


def local_path(tx: Tx, address: str) -> str | None:
    """None unless it is on this process's machine."""
    machine, path = _machine_and_path(tx, address)
    return path if machine == tx.connection.own.machine else None


def checkout(tx: Tx, address: str) -> Checkout | None:
    """The worktree, if this process can see it. A repository that was copied does not own the original's."""
    path, connection = local_path(tx, address), tx.connection
    found = Checkout.find(path) if path and os.path.exists(f"{path}/.git") else None
    copied = (
        found and connection.store_in_repository and address == path and found.common_dir != connection.own.common_dir
    )
    return None if copied else found


def for_caller(tx: Tx, address: str) -> str:
    """A bare path if it is on the caller's machine."""
    machine, path = _machine_and_path(tx, address)
    return path if machine == tx.connection.checkout.machine else f"{machine}:{path}"


def is_callers(tx: Tx, address: str) -> bool:
    return for_caller(tx, address) == tx.connection.checkout.root
