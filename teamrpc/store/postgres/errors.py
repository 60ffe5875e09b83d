"""PostgreSQL's error codes, as refusals that say what to do."""

from teamrpc.protocol.remedies import run
from teamrpc.store.base import Busy, StoreFault
from teamrpc.store.postgres.pipeline import StatementFailed

NO_SUCH_TABLE = "42P01"


def pooled(url: str) -> StoreFault:
    message = f"{url} is a pooler in transaction mode, which would mix up teams and their members; nothing was changed"
    return StoreFault("store.pooler", message, "connect to the database's own port, or to a pool in session mode")


def explain(fault: StatementFailed, url: str, schema: str) -> StoreFault:
    """`url` is shown, so it must have no password."""
    where = f"the store at {url}"
    if fault.state in ("55P03", "40P01"):
        return Busy()
    if fault.state == "URL":
        return StoreFault("store.address", f"the store's URL is not valid: {fault}", "postgresql://USER@HOST/DATABASE")
    if fault.state == "ENCODING":
        return StoreFault(
            "store.encoding", f"{where} cannot hold all text: {fault}", run("createdb -E UTF8 -T template0")
        )
    if fault.state == "26000":  # A statement that this connection prepared is not in its session.
        return pooled(url)
    if fault.state == "53100":
        return StoreFault("store.full", f"the disk of {where} is full, so nothing was changed", "free some space")
    if fault.state == NO_SUCH_TABLE:
        repair = f"restore the schema {schema}; a running server must then be started again"
        return StoreFault("store.gone", f"the board in {where} is not there any more", repair)
    if fault.state in ("42501", "25006"):
        repair = "connect to the primary, as a role that owns the team's schema or may create one"
        return StoreFault("store.unwritable", f"{where} cannot be written: {fault}", repair)
    if fault.state in ("54000", "22021"):
        return StoreFault("store.value", f"{where} cannot hold a value: {fault}", "use a shorter, plain text")
    return StoreFault("store.failed", f"{where} failed, so nothing was changed: {fault}", "see the database's log")
