"""The notifications of a listening connection: new mail, wakes and changes."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from teamrpc.board.mail import mail, wakes
from teamrpc.board.members import members, presence
from teamrpc.board.sessions import listening
from teamrpc.board.transaction import transact
from teamrpc.board.tx import ConnectionState, Tx
from teamrpc.engine import dispatch
from teamrpc.protocol.refusal import Refusal
from teamrpc.sources.refresh import checking_idle_plans

if TYPE_CHECKING:
    from teamrpc.protocol import results

Notice = tuple[str, object]

_BURST = 0.35
"""After a wake, further mail waits this long for the host to say that it is busy."""
_MAIL_AT_ONCE = 16
_MOST_CHANGED = 200


class Listener:
    def __init__(self, connection: ConnectionState, notify: Callable[[str, object], None]) -> None:
        self._connection = connection
        self._notify = notify
        self._last_mail = 0
        self._seen: tuple[int, int] | None = None
        self._presences: object = None
        self._woken_at = -_BURST
        self._woken_for: list[int] = []
        self._unmarked: tuple[results.Wake, int] | None = None
        self.again_in: float | None = None
        """Seconds until there is more to send, whether or not the bell rings."""

    def look(self, recheck: bool) -> None:
        """Send what is owed. A wake is marked only after it has gone out, so a crash repeats it and never loses it."""
        self.again_in = None
        self._mark_woken()
        told = self._last_mail, self._seen, self._presences

        def gather(tx: Tx) -> "tuple[list[Notice], results.Wake | None, int]":
            self._last_mail, self._seen, self._presences = told  # an attempt that was cut short has told nothing
            dispatch.enter(tx)
            return checking_idle_plans(tx, lambda tx: self._gather(tx, recheck), every=recheck)

        dispatch.prefetch_caller(self._connection)
        try:
            notices, wake, last_mail = transact(self._connection, gather)
        except Refusal:
            self._last_mail, self._seen, self._presences = told
            raise
        for method, params in notices:
            self._notify(method, params)
        if wake:
            self._notify("team/wake", wake)
            self._woken_at, self._woken_for = time.monotonic(), [each["id"] for each in wake["mail"]]
            self._unmarked = wake, last_mail
            time.sleep(0.0005)  # Let the client run first: Linux wakes it on this core, behind our commit.
            self._mark_woken()

    def _mark_woken(self) -> None:
        """While the store refuses the mark, nothing more is sent: each repeat of the wake would spend a turn."""

        def mark(tx: Tx) -> None:
            if self._unmarked and (member := members.identified(tx, self._connection.identity)):
                wakes.mark_woken(tx, member, *self._unmarked)

        if self._unmarked:
            transact(self._connection, mark, write=True)
            self._unmarked = None

    def _gather(self, tx: Tx, recheck: bool) -> "tuple[list[Notice], results.Wake | None, int]":
        member, connection = tx.caller, self._connection
        if not member:
            return [], None, 0
        notices: list[Notice] = []
        wake = None
        if connection.listening != "off":
            listening.post_timed_notices(tx, member)
            if connection.listening == "wake":
                wakes.prefetch_owed(tx, member)
            new = mail.select(tx, "mail.unread", member=member.id, after=self._last_mail, limit=_MAIL_AT_ONCE)
            notices += [("team/mail", {"mail": mail.view(tx, each)}) for each in new]
            if connection.listening == "wake" and wakes.is_the_one_to_wake(tx, member):
                wake = wakes.owed(tx, member)
            if wake and (rest := self._rest_of_burst(tx)):
                wake, self.again_in = None, rest
            if len(new) == _MAIL_AT_ONCE:
                self.again_in = 0
            self._last_mail = new[-1].id if new else self._last_mail
        if not connection.wants_changes:
            self._seen = None
        elif changed := self._changes(tx, recheck):
            notices.append(("team/changed", changed))
        return notices, wake, tx.count("mail")

    def _rest_of_burst(self, tx: Tx) -> float:
        """The wait is over early if the host has read the mail of its last wake."""
        rest = self._woken_at + _BURST - time.monotonic()
        last = mail.select(tx, "mail.by_id", id=self._woken_for[-1]) if rest > 0 else []
        return rest if any(each.withdrawn or not each.read_at for each in last) else 0

    def start_counting_changes(self) -> None:
        if self._connection.wants_changes and not self._seen:
            transact(self._connection, lambda tx: self._changes(tx, recheck=True))

    def turn_ended(self) -> None:
        self._woken_at = -_BURST

    def _changes(self, tx: Tx, recheck: bool) -> "results.Changed | None":
        seen, self._seen = self._seen, (tx.count("rev"), tx.count("event"))
        moved = False
        if recheck or not seen:
            # A crash, or a member falling quiet, changes the round with no write.
            found = [(each.id, presence.of(tx, each)) for each in presence.survey(tx)]
            presences = [(id, each.state, each.listening) for id, each in found]
            moved, self._presences = presences != self._presences, presences
        if not seen or (seen == self._seen and not moved):
            return None
        events = tx.store.rows("events.latest", first=seen[1] + 1, before=self._seen[1] + 1, limit=_MOST_CHANGED + 1)
        return {
            "rev": self._seen[0],
            "cards": list(dict.fromkeys(event["card"] for event in reversed(events) if event["card"])),
            "more": len(events) > _MOST_CHANGED or any(event["kind"] in ("synced", "imported") for event in events),
        }
