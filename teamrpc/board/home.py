"""The home checkout: the one whose team file and task file count."""

import os
from typing import TYPE_CHECKING

from teamrpc.board.model import Card
from teamrpc.board.tx import Tx
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.remedies import Remedy, run
from teamrpc.store.base import storable
from teamrpc.workspace.checkout import Checkout, given_machine

if TYPE_CHECKING:
    from teamrpc.board import stored


def folder(tx: Tx) -> str | None:
    """The home checkout's path, or None when this call cannot see it."""
    recorded, own = tx.facts.home, tx.connection.own
    if not recorded:
        return own.main or (None if own.has_team_file() else own.root)
    if tx.connection.store_in_repository:
        # A store inside the repository follows the repository when that is moved or copied.
        if main := None if recorded["chosen"] else own.main:
            return main
        found = _at(recorded["path"])
        return recorded["path"] if found and found.common_dir == own.common_dir else own.main
    now = circumstances(tx)
    if not tx.connection.home_seen or tx.connection.home_seen[0] != now:
        tx.connection.home_seen = now, _look_for(recorded, own)
    return tx.connection.home_seen[1]


def circumstances(tx: Tx) -> object:
    """A value that changes when the home is changed, moved or replaced. While it does not, `folder` need not look."""
    recorded = tx.facts.home
    try:
        return recorded, recorded and os.stat(f"{recorded['path']}/.git").st_ino
    except OSError:
        return recorded, None


def _look_for(recorded: "stored.Home", own: Checkout) -> str | None:
    if recorded["machine"] != own.machine:
        return None
    clone, found = recorded.get("clone"), _at(recorded["path"])
    # Two machines can have the same host name, and the same path too.
    if found and (not clone or given_machine() or found.clone_id() == clone):
        return recorded["path"]
    return own.main if clone and clone == own.clone_id() else None


def _at(path: str) -> Checkout | None:
    return Checkout.innermost(path) if os.path.exists(f"{path}/.git") else None


def require_known(tx: Tx) -> None:
    """Refuse while the board has never had a home, and no worktree is plainly the main one."""
    own = tx.connection.own
    if not tx.facts.home and not folder(tx):
        message = "it is not known which worktree's team file and task file count"
        if not own.is_bare:
            raise Refusal("home.unknown", message, "run `team doctor` once in the main worktree")
        raise Refusal(
            "home.unknown",
            f"{message}: none has this bare repository's default branch",
            f"check it out: git worktree add FOLDER {own.default_branch() or 'BRANCH'}",
            f"name another: git --git-dir {own.common_dir} symbolic-ref HEAD refs/heads/BRANCH",
        )


def require_not_lost(tx: Tx, command: str) -> None:
    """Refuse if the home checkout should be on this machine and is not, since nobody then reads its files."""
    recorded, own = tx.facts.home, tx.connection.own
    if not recorded or folder(tx) or not (tx.connection.store_in_repository or recorded["machine"] == own.machine):
        return
    try:
        os.stat(f"{recorded['path']}/.git")
    except OSError as error:
        if isinstance(error, PermissionError):
            return  # It is another user's, whose calls read it.
    message = f"the home checkout {recorded['path']} is gone or replaced, so the team's files are not being read"
    remedies: list[Remedy | str] = [{**run("team up --home --no-launch"), "by": "owner"}]
    if not tx.connection.store_in_repository:
        remedies.append(f"if it is on another machine called {own.machine}, set TEAM_MACHINE on this one")
    raise Refusal(f"{command}.home", message, *remedies)


def is_home(tx: Tx, checkout: Checkout) -> bool:
    return checkout.machine == tx.connection.own.machine and checkout.root == folder(tx)


def in_another_clone(tx: Tx) -> str | None:
    """The home checkout's address, if it is in another clone than the caller's."""
    recorded, caller = tx.facts.home, tx.connection.checkout
    if not recorded or not (caller.is_remote or tx.connection.store_is_shared):
        return None
    path = folder(tx)
    machine = tx.connection.own.machine if path else recorded["machine"]
    is_callers = machine == caller.machine and path is not None and path in (caller.root, caller.main)
    return None if is_callers else f"{machine}:{path or recorded['path']}"


def record(tx: Tx, path: str, chosen: bool = False) -> None:
    found = None if tx.connection.store_in_repository else _at(path)
    clone = found.clone_id() if found else None
    tx.facts.home = {"path": path, "machine": tx.connection.own.machine, "chosen": chosen, "clone": clone}


def keep(tx: Tx, path: str) -> None:
    """Record where this call has found the home checkout, if none is recorded yet or it has moved."""
    recorded = tx.facts.home
    lacks_clone = not tx.connection.store_in_repository and not (recorded and recorded.get("clone"))
    if not recorded or recorded["path"] != path or lacks_clone:
        record(tx, path, bool(recorded and recorded["chosen"] and recorded["path"] == path))


def checkout(tx: Tx) -> Checkout | None:
    path, connection = folder(tx), tx.connection
    if not path or path == connection.own.root:
        return connection.own if path else None
    if not connection.home_checkout or connection.home_checkout.root != path:
        connection.home_checkout = Checkout.find(path)
    return connection.home_checkout


def base(tx: Tx) -> str | None:
    """The branch on which a card that is taken now is to land. None if the home checkout has never been on one."""
    if tx.settings.base:
        return tx.settings.base
    home = checkout(tx)
    branch = home and home.branch()
    if not branch or (branch != tx.facts.base and _is_a_cards(tx, branch)):
        return tx.facts.base
    if tx.store.writing:
        tx.facts.base = branch
    return branch


def base_of(tx: Tx, card: Card) -> str | None:
    return tx.settings.base or (card.work and card.work.get("base")) or base(tx)


def is_on_base(tx: Tx, checkout: Checkout, base: str | None) -> bool:
    """Whether work done in this checkout goes straight onto the base, and so has nothing to land."""
    return is_home(tx, checkout) and base in (checkout.branch(), None)


def _is_a_cards(tx: Tx, branch: str) -> bool:
    """Whether the branch is a card's, and so must not become the base when the home checkout visits it."""
    from teamrpc.workspace import branches

    if tx.store.row("cards.by_id", id=storable(branches.card_of(tx.settings.branch, branch))):
        return True
    works = (Card(row).work for query in ("cards.watched", "cards.unlanded") for row in tx.store.rows(query))
    return any(work["branch"] == branch and work.get("base") not in (None, branch) for work in works if work)


def project(tx: Tx) -> str:
    return tx.settings.project or os.path.basename(tx.connection.own.main or tx.connection.own.root)
