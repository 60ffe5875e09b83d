"""Running work as one transaction, with everything that must follow from it."""

from collections.abc import Callable
from typing import Any, TypeVar

from teamrpc.board.turn import Detour, Line, Turn
from teamrpc.store.base import PATIENCE, Interrupted, NeedsWrite

T = TypeVar("T")
_MOST_INTERRUPTIONS = 2


def transact(line: Line, work: Callable[[Turn], T], write: bool = False, patience: float = PATIENCE) -> T:
    """Run `work` until it commits. It starts again after a detour, a write as a reader, or a lost connection."""
    fetched: dict[str, Any] = {}
    store, interruptions = line.store, 0
    attention = line.mode, line.changes, line.wake_rank
    while True:
        detour = None
        try:
            turn = Turn(line, store.begin(write, patience), fetched)
            result = work(turn)
            store.commit(_conclude(turn) if store.writing else ())
        except NeedsWrite:
            write = True
        except Interrupted:
            line.mode, line.changes, line.wake_rank = attention
            if (interruptions := interruptions + 1) > _MOST_INTERRUPTIONS:
                raise
        except Detour as asked:
            detour = asked
        else:
            turn.warnings += filter(None, (check() for check in turn.afterwards))
            return result
        finally:
            store.rollback()
        if detour:
            fetched[detour.key] = detour.work()


def _conclude(turn: Turn) -> set[str]:
    """Write what follows from the turn's changes, and name the bells to ring."""
    if turn.before:
        from teamrpc.board import consequences

        _expect_bells(turn)
        consequences.follow(turn)
    if turn.changed:
        turn.advance("rev")
    turn.set_fact("counters", turn.counters)
    return {id for arguments in _expect_bells(turn) for id in turn.store.values("links.ringing", **arguments)}


def _expect_bells(turn: Turn) -> list[dict[str, int | None]]:
    changes = 1 if turn.changed else None
    concerned: list[int | None] = [*turn.concerned] or ([None] if changes else [])
    queries = [{"member": member, "changes": changes} for member in concerned]
    for arguments in queries:
        turn.store.expect("links.ringing", **arguments)
    return queries
