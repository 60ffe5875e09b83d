"""One caller's connection to the board: requests in, responses and notifications out.

It does no I/O of its own but the store's. Whoever drives it calls `tend` when `fileno` is readable or `due_in` is up.
"""

import os
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from teamrpc.board.members import admission, links
from teamrpc.board.transaction import transact
from teamrpc.board.tx import ConnectionState, Tx
from teamrpc.engine import dispatch
from teamrpc.engine.dispatch import Params, Result
from teamrpc.engine.location import Location
from teamrpc.protocol import limits
from teamrpc.protocol.methods import METHODS
from teamrpc.protocol.refusal import Cancelled, Refusal
from teamrpc.protocol.remedies import run
from teamrpc.protocol.vocabulary import Mode
from teamrpc.store.base import Unreachable
from teamrpc.workspace.checkout import Checkout

if TYPE_CHECKING:
    from teamrpc.engine.listener import Listener
    from teamrpc.protocol.params.connection import CheckoutParams

RECHECK = 2.0
"""The longest that a listener goes without looking: a writer may die between its commit and the bell."""

RequestId = int | str
Outcome = Result | Refusal


class _Wait:
    def __init__(self, name: str, params: Params, first: Result, deadline: float) -> None:
        self.name, self.params, self.first, self.deadline = name, params, first, deadline
        self.method = METHODS[name]
        assert self.method.wait
        self.awaited = self.method.wait.awaited


class Connection:
    def __init__(
        self,
        root: str,
        identity: str | None,
        respond: Callable[[RequestId, Outcome], None],
        notify: Callable[[str, object], None],
        transient: bool = False,
        mode: Mode = "act",
        environ: Mapping[str, str] = os.environ,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.mode = mode
        self.identity = identity
        self.remote_checkout: CheckoutParams | None = None
        """The client's own checkout, if it is on another machine and has described it."""
        self._root, self._transient, self._environ, self._clock = root, transient, environ, clock
        self._respond, self._notify = respond, notify
        self._state: ConnectionState | None = None
        self._listener: Listener | None = None
        self._waits: dict[RequestId, _Wait] = {}
        self._look_at = self._recheck_at = self._beat_at = 0.0
        self._checked_at: float | None = None

    def has_team(self) -> bool:
        checkout = Checkout.find(self._root)
        return bool(self._state or (checkout and Location(checkout, self._environ).has_team()))

    def greet(self) -> None:
        """Mark a returning member as present at once. If that fails, its first request will say why."""
        try:
            if not self._transient and self.has_team():
                dispatch.touch(self.open("initialize"))
        except Refusal:
            pass

    def open(self, name: str, make_store: bool = True) -> ConnectionState:
        """Open the store for the command `name`. Without `make_store`, a repository with no team gets an empty one."""
        if self._state:
            self._state.mode = self.mode
            return self._state
        if fault := limits.text_fault(self.identity or ""):
            raise Refusal("caller.identity", f"the identity {fault}", run("export TEAM_ID=NAME"))
        if self.remote_checkout and not Checkout.find(self._root):
            message = f"the server is not inside a git repository: there is none at {self._root} on its machine"
            raise Refusal(f"{name}.not-a-repo", message, "give the server's command --root FOLDER")
        state = ConnectionState(Checkout.require(self._root, name), self.identity, self._transient)
        state.mode = self.mode
        location = Location(state.checkout, self._environ, self._clock)
        state.store_in_repository = location.in_repository
        state.store_is_shared = bool(location.url)
        if not make_store and not location.has_team():
            state.store = location.open_empty()
            state.transient = True
        else:
            state.store = location.open(name)
            self._state = state
        return state

    def call(self, name: str, params: Params) -> Result:
        """A method's first result, without waiting. The params must have the method's types."""
        return self._call(name, params, renews=True)

    def peek(self, name: str, params: Params) -> Result:
        """Call a method that reads, on the server's own account: it does not renew the member's lease."""
        assert METHODS[name].access == "reads"
        return self._call(name, params, renews=False)

    def _call(self, name: str, params: Params, renews: bool) -> Result:
        method = METHODS[name]
        will_be_refused = self.mode == "plan" and method.access == "acts"
        state = self.open(name, make_store=method.makes_store and not will_be_refused)
        if self.remote_checkout:
            self._use_remote_checkout(state, self.remote_checkout)
            if renews:  # The answers are for the client's next request, which a peek must not use up.
                self.remote_checkout.pop("answers", None)
        try:
            if not renews:
                state.checkout.answers = None  # Nobody is there to answer a question.
            result = dispatch.call_method(state, name, params, renews)
        finally:
            state.checkout.answers = None
        if method.subscription == "sets":
            self._begin_listening(state, params)
        return result

    def _use_remote_checkout(self, state: ConnectionState, described: "CheckoutParams") -> None:
        from teamrpc.remote.checkout import RemoteCheckout

        is_own = (described["machine"], described["root"]) == (state.own.machine, state.own.root)
        state.checkout = state.own if is_own else RemoteCheckout(state.own, described, self._notify)

    def _begin_listening(self, state: ConnectionState, params: Params) -> None:
        from teamrpc.engine.listener import Listener

        self._listener = self._listener or Listener(state, self._notify)
        if params.get("busy") is False:
            self._listener.turn_ended()
        self._listener.start_counting_changes()
        self._look_at = 0

    def request(self, id: RequestId, name: str, params: Params) -> None:
        """Answer through `respond`, exactly once: now, or when the wait is over."""
        try:
            length = limits.timeout(params["timeout"]) if "timeout" in params else float("inf")
            answers = self.remote_checkout.get("answers") if self.remote_checkout else None
            outcome: Outcome | None = self.call(name, params)
            if isinstance(outcome, dict) and METHODS[name].waits(params):
                self.open(name).checkout.answers = answers  # They may be to a question that the wait has raised.
                outcome = self._begin_waiting(id, _Wait(name, params, outcome, time.monotonic() + length))
        except Refusal as refusal:
            outcome = refusal
        if self._state:
            self._state.checkout.answers = None
        if outcome is not None:
            self._respond(id, outcome)

    def _begin_waiting(self, id: RequestId, wait: _Wait) -> Outcome | None:
        state = self.open(wait.name)
        if wait.awaited == "card" and wait.first["card"]:
            return wait.first
        if result := dispatch.resume(state, wait.method, wait.params, wait.first):
            return result
        state.awaited.append(wait.awaited)
        try:
            cadence = transact(state, self._update_link, write=True)
        except Refusal:
            state.awaited.remove(wait.awaited)
            raise
        self._waits[id] = wait
        self._look_at = self._recheck_at = 0  # Something may have come before there was a bell to ring.
        every = cadence if wait.awaited == "card" else None
        self._notify("team/waiting", {"id": id, "result": wait.first, "every": every})
        return None

    def _update_link(self, tx: Tx) -> float | None:
        if member := admission.caller(tx):
            links.update(tx, member)
        return tx.settings.cadence

    def _end_wait(self, id: RequestId, outcome: Outcome) -> None:
        assert self._state
        self._state.awaited.remove(self._waits.pop(id).awaited)
        self._respond(id, outcome)
        try:
            transact(self._state, self._update_link, timeout=1)
        except Refusal:
            pass  # The row is put right by the next call, or goes with the connection.

    def cancel(self, id: RequestId) -> None:
        if id in self._waits:
            self._end_wait(id, Cancelled(f"{self._waits[id].name}.cancelled", "stopped waiting"))

    def fileno(self) -> int | None:
        return self._state.bell.fileno() if self._state and self._state.bell else None

    def _is_attentive(self) -> bool:
        return bool(self._state and (self._waits or self._state.is_subscribed))

    def due_in(self) -> float | None:
        """Seconds until `tend` is due even if no bell rings; None if it never is."""
        if not (self._state and self._state.bell):
            return None
        due = [self._beat_at, *(wait.deadline for wait in self._waits.values())]
        due += [self._look_at, self._recheck_at] if self._is_attentive() else []
        return max(0.0, min(due) - time.monotonic())

    def tend(self) -> None:
        """Do what is due: a heartbeat, another try of each waiting request, and the notifications that are owed."""
        state, now = self._state, time.monotonic()
        if not (state and state.bell):
            return
        state.bell.drain()
        recheck = now >= self._recheck_at
        self._look_at = float("inf")
        if recheck:
            self._recheck_at = now + RECHECK
        try:
            if state.bell.lapsed:
                transact(state, links.reattach, write=True, timeout=1)
                state.bell.lapsed = False
            if self._listener and state.is_subscribed:
                self._listener.look(recheck)
                if self._listener.again_in is not None:
                    self._look_at = now + self._listener.again_in
            if recheck or now >= self._beat_at:
                self._keep_time(state, now)
        except Refusal:
            self._beat_at = now + RECHECK  # What is owed stays in the store, and the recheck tries again.
        for id, wait in list(self._waits.items()):
            try:
                outcome: Outcome | None = dispatch.resume(state, wait.method, wait.params, wait.first)
            except Unreachable:
                outcome = None  # The wait outlasts it.
            except Refusal as refusal:
                outcome = refusal
            if outcome is None and now >= wait.deadline:
                outcome = Refusal(f"{wait.name}.timeout", "the timeout ran out", "wait again", first=wait.first)
            if outcome is not None:
                self._end_wait(id, outcome)

    def _keep_time(self, state: ConnectionState, now: float) -> None:
        settings, moment = transact(state, lambda tx: (tx.settings, tx.now))
        pulls = [id for id, wait in self._waits.items() if wait.awaited == "card"]
        self._recheck_at = min(self._recheck_at, now + (settings.cadence or RECHECK) if pulls else self._recheck_at)
        if moment == self._checked_at:
            for id in pulls:  # Under a clock that does not advance, no lease would ever run out.
                self._end_wait(id, {**self._waits[id].first, "summary": "stopped waiting"})
        self._checked_at = moment
        if "answer" in state.awaited:
            dispatch.touch(state)  # A holder that waits for an answer is at work, and keeps its lease.
            self._recheck_at = min(self._recheck_at, now + settings.lease / 4)
        if now >= self._beat_at:
            if self._beat_at:
                transact(state, links.beat, write=True, timeout=1)
            self._beat_at = now + settings.beat

    def close(self) -> None:
        state, self._state = self._state, None
        if not state:
            return

        def hang_up(tx: Tx) -> None:
            if member := admission.caller(tx):
                links.hang_up(tx, member)

        if state.bell:
            try:
                transact(state, hang_up, write=True, timeout=1)
            except Refusal:
                pass  # The closed bell says the same.
            state.bell.close()
        state.store.close()
