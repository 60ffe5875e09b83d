"""Write-back. The board's log is the outbox: an action commits with its entry, and a cursor shows how far posting got.

Each comment bears a mark made from its entry, and the tracker is asked for that mark before anything is sent. So a
crash between posting and moving the cursor posts nothing twice.
"""

import hashlib
import os
import re
import uuid
from collections.abc import Mapping
from typing import TYPE_CHECKING, TypedDict, cast

from teamrpc.board.transaction import transact
from teamrpc.board.tx import ConnectionState, Tx
from teamrpc.protocol.text import clip, lines
from teamrpc.protocol.times import DAY
from teamrpc.protocol.vocabulary import Lane
from teamrpc.sources.trackers.api import PermanentFault
from teamrpc.sources.trackers.tracker import Issue, Step, Tracker

if TYPE_CHECKING:
    from teamrpc.board import stored

_LONGEST_NOTE = 4000
_STEPS: dict[str, tuple[Step, str]] = {
    "pulled": ("claim", "Claimed"),
    "claimed": ("claim", "Claimed"),
    "retaken": ("claim", "Taken over"),
    "assigned": ("claim", "Assigned"),
    "blocked": ("block", "Blocked"),
    "done": ("done", "Done"),
}


class Event(TypedDict):
    """An entry of the log that is to be posted, with its card's present lane and the note written with it."""

    id: int
    at: float
    kind: str
    card: str
    actor: str | None
    detail: str
    lane: Lane
    note: str | None


def switch(tx: Tx, source: str, on: bool) -> None:
    """Turn write-back on or off. Events from while it is off are never posted; earlier unposted ones still are."""
    state, now = tx.facts.outbox, tx.count("event")
    if not state or state["source"] != source:
        state = (
            {"source": source, "secret": os.urandom(16).hex(), "after": now, "gaps": [], "off": None} if on else None
        )
    elif on and state["off"] is not None:
        state = {**state, "gaps": [*state["gaps"], [state["off"], now]], "off": None}
    elif not on and state["off"] is None:
        state = {**state, "off": now}
    tx.facts.outbox = state


def markdown(event: Event) -> str:
    """The comment for an event.

    An agent's text goes in a code block that it cannot close. Bots read those too, so @names and /commands are defused.
    """
    detail = event["detail"]
    if event["note"]:
        detail = detail.partition(": ")[0] if detail.startswith(("to ", "for ")) or event["kind"] == "blocked" else ""
    heading = _STEPS[event["kind"]][1] + (f" by `{event['actor']}`" if event["actor"] else "")
    body = "\n".join(filter(None, (detail, clip(event["note"] or "", _LONGEST_NOTE))))
    if not body:
        return f"{heading}."
    quote = "\n".join(f"> {line}" for line in lines(body)).replace("@", "@\u2060")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", quote))])
    return f"{heading}:\n\n{fence}text\n{quote}\n{fence}"


class Outbox:
    def __init__(self, connection: ConnectionState, tracker: Tracker) -> None:
        self._connection, self._tracker = connection, tracker
        self._looked_at = 0

    def post_one(self, issues: Mapping[str, Issue]) -> str | None:
        """Post the oldest unposted event, and say what became of it; None if there is none."""
        state, event = transact(self._connection, self._oldest)
        if not event:
            return None
        try:
            if event["card"] not in issues:
                raise PermanentFault("the issue is no longer among the team's")
            self._post(issues[event["card"]], event, state["secret"])
            failure = None
        except PermanentFault as fault:
            failure = fault.message

        def advance(tx: Tx) -> None:
            current = tx.facts.outbox
            assert current
            after = max(current["after"], event["id"])
            gaps = [gap for gap in current["gaps"] if gap[1] > after]
            tx.facts.outbox = {**current, "after": after, "gaps": gaps}
            if failure:
                tx.log("unposted", event["card"], failure)

        transact(self._connection, advance, write=True)
        what = f"the {_STEPS[event['kind']][0]} of #{event['card']}"
        return f"gave up posting {what}: {failure}" if failure else f"posted {what}"

    def _oldest(self, tx: Tx) -> tuple["stored.Outbox", Event | None]:
        state = tx.facts.outbox
        assert state
        after = max(state["after"], self._looked_at)
        while event := cast(Event | None, tx.store.row("broker.owed", after=after, source=state["source"])):
            after = next((end for start, end in state["gaps"] if start < event["id"] <= end), 0)
            if not after:
                return state, event
        self._looked_at = tx.count("event")
        return state, None

    def _post(self, issue: Issue, event: Event, secret: str) -> None:
        digest = hashlib.sha256(f"{secret} {event['id']} {event['at']}".encode()).digest()
        mark, step = str(uuid.UUID(bytes=digest[:16], version=4)), _STEPS[event["kind"]][0]
        if self._tracker.has_comment(issue, mark, event["at"] - DAY):
            return
        # The comment goes last, so finding it proves that the state was set too. A reopened card closes nothing.
        if step != "done" or event["lane"] == "done":
            self._tracker.move(issue, step)
        self._tracker.comment(issue, mark, markdown(event))
