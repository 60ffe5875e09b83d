"""The ready cards that must be begun early, or the run would end with one seat on a long chain and the others idle."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence

from teamrpc.board.tx import Tx

_MOST_CARDS = 2000
"""With more than this still to begin, the end is far off, and the plan is not read."""
_MARGIN = 2
"""A chain goes slower than its count of cards suggests, since each must land before the next begins."""


def pressing(tx: Tx, seats: int) -> list[str]:
    """Those whose chain could outlast all else that is left for the other seats, the longest first."""
    left = tx.tally("ready", "waiting")
    if seats < 2 or left > _MOST_CARDS or tx.tally("ready") < 2 or not tx.tally("waiting"):
        return []
    rows = tx.store.rows("attempts.not_begun")
    waits: dict[str, list[str]] = {row["id"]: json.loads(row["waits_on"] or "[]") for row in rows}
    for row in rows:
        if row["parent"] in waits:
            waits[row["parent"]].append(row["id"])
    length = lengths(waits, parents={row["parent"] for row in rows})
    ready = [row["id"] for row in rows if row["stage"] == "ready" and length[row["id"]] > 1]
    return sorted((id for id in ready if _MARGIN * (seats - 1) * length[id] >= left), key=lambda id: -length[id])


def lengths(waits: Mapping[str, Sequence[str]], parents: set[str]) -> Counter[str]:
    """For each card, how many are in the longest chain that starts with it. A parent takes no turn of its own."""
    length = Counter[str]()
    followers = Counter(other for others in waits.values() for other in others)
    measured = [id for id in waits if not followers[id]]
    for id in measured:
        length[id] += id not in parents
        for other in waits.get(id, ()):
            length[other] = max(length[other], length[id])
            followers[other] -= 1
            measured += [] if followers[other] else [other]
    return length
