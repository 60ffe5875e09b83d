"""A clock that is set back would leave every lease and reminder standing in the future."""

from teamrpc.board.turn import Turn

_SLACK = 60


def keep_up(turn: Turn) -> None:
    """Remember roughly what time it is, and if that has gone backwards, start everything that was running from now."""
    behind = turn.count("clock") - turn.now
    if behind > _SLACK:
        for query in ("clock.rewind_members", "clock.rewind_links", "clock.rewind_wakes"):
            turn.store.run(query, now=turn.now, behind=behind)
    if turn.store.writing and abs(behind) > _SLACK:
        turn.counters["clock"] = int(turn.now)
