"""Whose board it is. A database finds a board by the team's name, and unrelated repositories can have the same one."""

from teamrpc.board import home
from teamrpc.board.tx import Tx
from teamrpc.protocol.remedies import run
from teamrpc.store.base import StoreFault
from teamrpc.workspace import file_stamp, lineage
from teamrpc.workspace.checkout import TEAM_FILE, Checkout


def _marks(tx: Tx, checkout: Checkout, afresh: bool = False) -> set[str]:
    saved = None if afresh else lineage.saved(checkout)
    return saved or tx.outside(f"lineage of {checkout.common_dir}", lambda: lineage.find(checkout))


def check(tx: Tx) -> None:
    """Refuse a clone that has nothing in common with the home checkout's repository."""
    remotes = file_stamp.stamp(f"{tx.connection.own.common_dir}/config")
    now = home.circumstances(tx), tx.facts.repository, remotes
    if tx.connection.ownership_seen in ((now, True), (now, tx.store.writing)):  # Only a write records a new remote.
        return
    own, known = tx.connection.own, set(tx.facts.repository or ())
    is_settled, at_home = lineage.has_commit(known), home.checkout(tx)
    if at_home and (not is_settled or (tx.store.writing and at_home.common_dir == own.common_dir)):
        marks = _marks(tx, at_home)
        if not known or known & marks:
            # Another clone's remote may be the home checkout itself.
            known |= {*marks, lineage.address(at_home, at_home.root)}
            tx.facts.repository = sorted(known)
            home.keep(tx, at_home.root)
    # With nothing known, the board is an earlier release's, and its home checkout has not called since.
    if known and not (known & _marks(tx, own) or known & _marks(tx, own, afresh=True)):
        raise _another_repositorys(tx, known)
    if is_settled:
        tx.connection.ownership_seen = now, tx.store.writing


def _another_repositorys(tx: Tx, known: set[str]) -> StoreFault:
    where = "{machine}:{path}".format_map(tx.facts.home) if tx.facts.home else "another clone"
    message = (
        f"the team {home.project(tx)} in this database belongs to the repository at {where},"
        " and this clone has neither a first commit nor a remote in common with it"
    )
    rename = f"for a board of its own, give this repository another `project` or `session` in {TEAM_FILE}"
    if not lineage.has_commit(known):
        return StoreFault("store.foreign", message, rename, f"if it is the same one, run `team doctor` in {where}")
    return StoreFault("store.foreign", message, rename, run("git fetch --unshallow"))
