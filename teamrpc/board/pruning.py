"""Deleting what has expired, a little at a time, so that no action pays much."""

from teamrpc.board.members import admission, members
from teamrpc.board.tx import Tx
from teamrpc.protocol.times import DAY

_AT_ONCE = 500


def prune(tx: Tx) -> None:
    expired = tx.store.rows("mail.expired", now=tx.now, limit=_AT_ONCE)
    for row in expired:
        tx.store.delete("mail", row["id"])
        if row["read_at"] is None:
            recipient = members.get(tx, row["recipient"])
            members.change(tx, recipient, unread=recipient.unread - 1)
    tx.store.run("replies.prune", before=tx.now - DAY)
    tx.store.run("pauses.prune", before=tx.now - 30 * DAY)
    if len(expired) < _AT_ONCE:
        _forget_sessions(tx)
        tx.set_count("pruned at", int(tx.now))


def _forget_sessions(tx: Tx) -> None:
    """Delete the sessions that never took a name, ended a month ago and have left nothing behind."""
    rows = tx.store.rows(
        "members.forgettable", spare=f"{admission.SPARE_PREFIX}%", before=tx.now - 30 * DAY, limit=_AT_ONCE
    )
    for member in [members.load(tx, row) for row in rows]:
        if not tx.is_caller(member.id):
            members.delete(tx, member)
