"""Coping with time that jumps: a clock that is set back, and a machine or database that was not running."""

import time

from teamrpc.board.tx import Tx

_SLACK = 60
_SHORTEST_STOP = 5
_MOST_MACHINES = 32


def keep_up(tx: Tx) -> None:
    """Record roughly what time it is. After a jump, shift leases, pauses and wakes so that the jump does not count."""
    behind = tx.count("clock") - tx.now
    if behind > _SLACK:
        for query in ("clock.rewind_members", "clock.rewind_links", "clock.rewind_wakes"):
            tx.store.run(query, now=tx.now, behind=behind)
    # If anybody has written since, then others could call in the meantime, and that time counts.
    if (stopped := min(_time_stopped(tx), -behind)) > _SHORTEST_STOP:
        running_since = tx.count("clock") - max(tx.settings.lease, tx.settings.quiet)
        for query in ("clock.skip_members", "clock.skip_links"):
            tx.store.run(query, now=tx.now, stopped=stopped, since=running_since)
    if tx.store.writing and (abs(behind) > _SLACK or stopped > _SHORTEST_STOP):
        tx.set_count("clock", int(tx.now))


def _time_stopped(tx: Tx) -> float:
    """How long this machine or the database may have been asleep or down, since the board last looked.

    The monotonic clock stands still in sleep. So the wall clock less the monotonic one grows by the time slept.
    """
    machine = tx.connection.own.machine if tx.connection.store_is_shared else "here"
    found = {f"machine {machine}": int(time.time() - time.monotonic()), "store": int(tx.store.up_since)}
    known = tx.facts.started or {}
    moves = [found[name] - known[name] for name in found if name in known]
    if any(abs(move) > _SHORTEST_STOP for move in moves) or (tx.store.writing and len(moves) < len(found)):
        others = [each for each in known.items() if each[0] not in found]
        tx.facts.started = dict(others[-_MOST_MACHINES:]) | found
    return max(moves, default=0)
