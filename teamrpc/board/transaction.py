"""Running work as one transaction, with everything that must follow from it."""

from collections.abc import Callable
from typing import Any, TypeVar

from teamrpc.board.turn import Detour, Line, Turn
from teamrpc.store.base import PATIENCE, NeedsWrite

T = TypeVar("T")


def transact(line: Line, work: Callable[[Turn], T], write: bool = False, patience: float = PATIENCE) -> T:
    """Run `work` until it commits. It starts again if it takes a detour, or writes after starting as a reader."""
    fetched: dict[str, Any] = {}
    store = line.store
    while True:
        detour = None
        try:
            turn = Turn(line, store.begin(write, patience), fetched)
            result = work(turn)
            store.commit(_conclude(turn) if store.writing else ())
        except NeedsWrite:
            write = True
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

        consequences.follow(turn)
    if turn.changed:
        turn.advance("rev")
    turn.set_fact("counters", turn.counters)
    changes = 1 if turn.changed else None
    concerned: list[int | None] = [*turn.concerned] or ([None] if changes else [])
    return {id for member in concerned for id in turn.store.values("links.ringing", member=member, changes=changes)}
