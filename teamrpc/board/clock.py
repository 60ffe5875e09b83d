"""Coping with a clock that is set back, which would leave every lease and reminder in the future."""

from teamrpc.board.tx import Tx

_SLACK = 60


def keep_up(tx: Tx) -> None:
    """Remember roughly what time it is, and if that has gone backwards, start everything that was running from now."""
    behind = tx.count("clock") - tx.now
    if behind > _SLACK:
        for query in ("clock.rewind_members", "clock.rewind_links", "clock.rewind_wakes"):
            tx.store.run(query, now=tx.now, behind=behind)
    if tx.store.writing and abs(behind) > _SLACK:
        tx.set_count("clock", int(tx.now))
