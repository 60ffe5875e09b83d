"""Running work as one transaction, with everything that must follow from it."""

from collections.abc import Callable
from typing import TypeVar

from teamrpc.board.tx import ConnectionState, RunOutsideLock, Tx
from teamrpc.store.base import LOCK_TIMEOUT, Interrupted, NeedsWrite

T = TypeVar("T")
_MOST_INTERRUPTIONS = 2


def transact(
    connection: ConnectionState, work: Callable[[Tx], T], write: bool = False, timeout: float = LOCK_TIMEOUT
) -> T:
    """Run `work` until it commits. It starts again after `tx.outside`, a reader's first write, or a lost connection."""
    fetched: dict[str, object] = {}
    store, interruptions = connection.store, 0
    subscription = connection.listening, connection.wants_changes, connection.wake_rank
    while True:
        slow = None
        try:
            tx = Tx(connection, store.begin(write, timeout), fetched)
            result = work(tx)
            store.commit(_conclude(tx) if store.writing else ())
        except NeedsWrite:
            write = True
        except Interrupted:
            connection.listening, connection.wants_changes, connection.wake_rank = subscription
            if (interruptions := interruptions + 1) > _MOST_INTERRUPTIONS:
                raise
        except RunOutsideLock as asked:
            slow = asked
        else:
            for warning in filter(None, (check() for check in tx.afterwards)):
                tx.warn(warning)
            return result
        finally:
            store.rollback()
        if slow:
            fetched[slow.key] = slow.work()


def _conclude(tx: Tx) -> set[str]:
    """Write what follows from the transaction's changes, and name the bells to ring."""
    if tx.before:
        from teamrpc.board import consequences

        _prefetch_bells(tx)
        consequences.follow(tx)
    if tx.changed:
        tx.advance("rev")
    tx.facts.counters = tx.counters
    return {id for arguments in _prefetch_bells(tx) for id in tx.store.values("links.ringing", **arguments)}


def _prefetch_bells(tx: Tx) -> list[dict[str, int | None]]:
    changes = 1 if tx.changed else None
    to_ring: list[int | None] = [*tx.to_ring] or ([None] if changes else [])
    queries = [{"member": member, "changes": changes} for member in to_ring]
    for arguments in queries:
        tx.store.prefetch("links.ringing", **arguments)
    return queries
