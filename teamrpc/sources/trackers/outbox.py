"""Write-back. The board's log is the outbox: an action commits with its entry, and a cursor shows how far posting got.

Each comment bears a mark made from its entry, and the tracker is asked for that mark before anything is sent. So a
crash between posting and moving the cursor posts nothing twice.
"""

import hashlib
import json
import os
import re
import time
import uuid
from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, Literal, TypedDict, cast

from teamrpc.board.transaction import transact
from teamrpc.board.tx import ConnectionState, Tx
from teamrpc.protocol.text import clip, lines
from teamrpc.protocol.times import DAY
from teamrpc.sources.trackers.api import Fault, PermanentFault, RateLimited, TransientFault, Unauthorized
from teamrpc.sources.trackers.schedule import Schedule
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
    "landed": ("landing", "Landed"),
    "lost": ("loss", "No longer landed"),
}


class Event(TypedDict):
    """An entry of the log that is to be posted, with its card's present work and the note written with it."""

    id: int
    at: float
    kind: str
    card: str
    actor: str | None
    detail: str
    work: str | None
    """As JSON."""
    lands: int
    """1 if the card is landed now, and this entry landed it: its last `landed`, or a `done` that landed at once."""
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
    heading = _heading(event)
    body = "\n".join(filter(None, (detail, clip(event["note"] or "", _LONGEST_NOTE))))
    if not body:
        return f"{heading}."
    quote = "\n".join(f"> {line}" for line in lines(body)).replace("@", "@\u2060")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", quote))])
    return f"{heading}:\n\n{fence}text\n{quote}\n{fence}"


def _heading(event: Event) -> str:
    heading = _STEPS[event["kind"]][1]
    # A landing or a loss is logged by whoever happens to look next.
    if event["actor"] and event["kind"] not in ("landed", "lost"):
        heading += f" by `{event['actor']}`"
    if event["lands"]:
        heading += ", and landed" if event["kind"] == "done" else ""
        commit = json.loads(event["work"] or "{}").get("landed") or ""
        heading += f" in {commit}" if re.fullmatch("[0-9a-f]+", commit) else ""
    return heading


class Outbox:
    """Each card's events are posted in order. A card whose post is refused falls behind, and holds up no other."""

    def __init__(
        self, connection: ConnectionState, tracker: Tracker, report: Callable[[Literal["posted", "failed"], str], None]
    ) -> None:
        self._connection, self._tracker, self._report = connection, tracker, report
        self._looked_at = 0
        self._retries: dict[str, Schedule] = {}

    @property
    def refusal(self) -> Fault | None:
        """Why a card is still behind, if one is."""
        return next((each.fault for each in self._retries.values()), None)

    def post_one(self, issues: Mapping[str, Issue], cadence: float, retry: bool) -> bool:
        """Deal with one event, if any is due. A fault that would meet every card alike is raised."""
        now = time.monotonic()
        resting = {card for card, each in self._retries.items() if not retry or now < each.due}
        state, event = transact(self._connection, lambda tx: self._next(tx, resting))
        if not event:
            return False
        card = event["card"]
        if card in state.get("late", {}) and event["id"] > state["after"]:
            transact(self._connection, lambda tx: _advance(tx, event, owed=True), write=True)
            return True
        what, failure = f"the {_STEPS[event['kind']][0]} of #{card}", None
        try:
            if card not in issues:
                raise PermanentFault("the issue is no longer among the team's")
            self._post(issues[card], event, state["secret"])
        except PermanentFault as fault:
            failure = fault.message
        except (RateLimited, TransientFault, Unauthorized):
            raise
        except Fault as fault:
            transact(self._connection, lambda tx: _advance(tx, event, owed=True), write=True)
            if self._retries.setdefault(card, Schedule()).failed(fault, cadence):
                self._report("failed", f"write-back waits with {what}: {fault.message}; {fault.repair}")
            return True
        self._retries.pop(card, None)
        transact(self._connection, lambda tx: _advance(tx, event, owed=False, failure=failure), write=True)
        self._report("posted", f"gave up posting {what}: {failure}" if failure else f"posted {what}")
        return True

    def _next(self, tx: Tx, resting: Collection[str]) -> tuple["stored.Outbox", Event | None]:
        """The oldest event that has not been looked at; else one of a card that is behind."""
        state = tx.facts.outbox
        assert state
        if event := _owed(tx, state, max(state["after"], self._looked_at)):
            return state, event
        self._looked_at = tx.count("event")
        late = (_owed(tx, state, after, card) for card, after in state.get("late", {}).items() if card not in resting)
        return state, next(filter(None, late), None)

    def _post(self, issue: Issue, event: Event, secret: str) -> None:
        digest = hashlib.sha256(f"{secret} {event['id']} {event['at']}".encode()).digest()
        mark, step = str(uuid.UUID(bytes=digest[:16], version=4)), _STEPS[event["kind"]][0]
        if self._tracker.has_comment(issue, mark, event["at"] - DAY):
            return
        # The comment goes last, so finding it proves that the state was set too.
        if event["lands"]:
            self._tracker.move(issue, "landing")
        elif step != "landing":  # A landing that has since been lost or reopened closes nothing.
            self._tracker.move(issue, step)
        self._tracker.comment(issue, mark, markdown(event))


def _owed(tx: Tx, state: "stored.Outbox", after: int, card: str | None = None) -> Event | None:
    """The first event to post that comes after this one, for any card or for one."""
    while event := cast(
        Event | None, tx.store.row("broker.owed", after=after, source=state["source"], card=card or "")
    ):
        after = next((end for start, end in state["gaps"] if start < event["id"] <= end), 0)
        if not after:
            return event
    return None


def _advance(tx: Tx, event: Event, owed: bool, failure: str | None = None) -> None:
    """Move the cursor past an event. One that is still owed is remembered under its card."""
    state, card = tx.facts.outbox, event["card"]
    assert state
    late = dict(state.get("late", {}))
    if owed:
        late.setdefault(card, event["id"] - 1)
    elif late.pop(card, None) is not None and _owed(tx, state, event["id"], card):
        late[card] = event["id"]
    after = max(state["after"], event["id"])
    gaps = [gap for gap in state["gaps"] if gap[1] > min([after, *late.values()])]
    tx.facts.outbox = {**state, "after": after, "gaps": gaps, "late": late}
    if failure:
        tx.log("unposted", card, failure)
