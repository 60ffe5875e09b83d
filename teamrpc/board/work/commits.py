"""Which card each commit belongs to. A commit belongs to the first card that is found with it.

That tells a card's own work from what it carries for another card, on which it is then *stacked*.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from teamrpc.board.model import Card
from teamrpc.board.tx import Tx
from teamrpc.store.base import Row

if TYPE_CHECKING:
    from teamrpc.board import stored
    from teamrpc.workspace.commits.history import Commit


def owners(tx: Tx, history: list[Commit]) -> dict[str, Row]:
    """The row of each commit that belongs to a card. A rebased copy belongs where its original does."""
    ids = {commit["id"] for commit in history}
    found = tx.store.rows_of_each("commits.by_id", [{"id": commit["id"]} for commit in history])
    rows = {row["id"]: row for each in found for row in each}
    new = [commit for commit in history if commit["id"] not in rows]
    alike = tx.store.rows_of_each("commits.by_mark", [{"mark": commit["mark"]} for commit in new])
    for commit, candidates in zip(new, alike, strict=True):
        if original := next((row for row in candidates if row["id"] not in ids), None):
            rows[commit["id"]] = {**original, "id": commit["id"]}
            tx.store.insert("commits", rows[commit["id"]])
    return rows


def record(tx: Tx, card: Card, history: list[Commit]) -> dict[str, Row]:
    """Give the card those of the commits that belong to none yet, and return the rows of all."""
    rows = owners(tx, history)
    new = [{"id": each["id"], "card": card.id, "mark": each["mark"], "state": "open"} for each in history]
    new = [row for row in new if row["id"] not in rows]
    tx.store.insert("commits", *new)
    return rows | {row["id"]: row for row in new}


def submit(tx: Tx, card: Card, work: stored.Work, history: list[Commit]) -> stored.Work | None:
    """The work, with where its own commits start and what it is stacked on. None if it has no commit of its own."""
    rows = record(tx, card, history)
    unlanded = [commit for commit in history if rows[commit["id"]]["state"] != "landed"]
    own = [commit for commit in unlanded if rows[commit["id"]]["card"] == card.id]
    for row in tx.store.rows("commits.of_card", card=card.id):
        state = "open" if row["id"] in rows else "abandoned"
        if row["state"] not in (state, "landed"):
            tx.store.update("commits", row["id"], {"state": state})
    if all(len(commit["parents"]) > 1 for commit in own):
        return None
    carried = {rows[commit["id"]]["card"]: commit["id"] for commit in reversed(unlanded) if commit not in own}
    start = next(iter(own[-1]["parents"]), None)
    return {**work, "start": start, "stacked_on": list(carried), "carries": list(carried.values())}


def change_state(tx: Tx, card: Card, old: stored.CommitState, new: stored.CommitState) -> None:
    tx.store.run("commits.change_state", card=card.id, old=old, new=new)
