"""One caller's connection to the board: requests in, responses and notifications out.

It does no I/O of its own but the store's. Whoever drives it calls `poll` when `fileno` is readable or `timeout` is up.
"""

import os
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from teamrpc.board.members import members, presence
from teamrpc.board.transaction import transact
from teamrpc.board.tx import ConnectionState, Tx
from teamrpc.engine import dispatch
from teamrpc.engine.location import Location
from teamrpc.protocol import limits
from teamrpc.protocol.methods import ACTS, METHODS, READS
from teamrpc.protocol.refusal import Cancelled, Refusal
from teamrpc.store.base import Unreachable
from teamrpc.workspace.checkout import Checkout

if TYPE_CHECKING:
    from teamrpc.engine.listener import Listener
    from teamrpc.remote.checkout import Description

RECHECK = 2.0
"""The longest that a listener goes without looking: a writer may die between its commit and the bell."""

T = TypeVar("T")
RequestId = int | str
Outcome = dispatch.Result | Refusal


class _Wait:
    def __init__(self, name: str, params: dict[str, Any], first: dispatch.Result, deadline: float) -> None:
        self.name, self.params, self.first, self.deadline = name, params, first, deadline


class Connection:
    def __init__(
        self,
        root: str,
        identity: str | None,
        respond: Callable[[RequestId, Outcome], None],
        notify: Callable[[str, Any], None],
        transient: bool = False,
        mode: str = "act",
        environ: Mapping[str, str] = os.environ,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.mode = mode
        self.identity = identity
        self.remote_checkout: Description | None = None
        """The client's own checkout, if it has described one."""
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
        """Show a member that resumes as present at once. Whatever is wrong, its first request will say."""
        try:
            if not self._transient and self.has_team():
                dispatch.touch(self._open("initialize"))
        except Refusal:
            pass

    def _open(self, name: str, only_to_look: bool = False) -> ConnectionState:
        if self._state:
            return self._state
        if fault := limits.text_fault(self.identity or ""):
            raise Refusal("caller.identity", f"the identity {fault}", "export TEAM_ID=NAME")
        if self.remote_checkout and not Checkout.find(self._root):
            message = f"the server is not inside a git repository: there is none at {self._root} on its machine"
            raise Refusal(f"{name}.not-a-repo", message, "give the server's command --root FOLDER")
        state = ConnectionState(Checkout.require(self._root, name), self.identity, self._transient)
        location = Location(state.checkout, self._environ, self._clock)
        state.store_in_repository = location.in_repository
        state.store_is_shared = bool(location.url)
        if only_to_look and not location.has_team():
            state.store = location.open_empty()
            state.transient = True
        else:
            state.store = location.open(name)
            self._state = state
        return state

    def call(self, name: str, params: dict[str, Any]) -> dispatch.Result:
        """A method's first result, without waiting. The params must have the method's types."""
        method = METHODS[name]
        if self.mode == "plan" and method.access == ACTS:
            raise dispatch.in_plan_mode(name)
        # Neither needs a store to be made: one only reads, and the other is refused without a team file.
        state = self._open(name, only_to_look=method.access == READS or name == "next")
        if self.remote_checkout:
            self._place_caller(state, self.remote_checkout)
        try:
            result = dispatch.call(state, name, params)
        finally:
            state.checkout.answers = None
        if name == "listen":
            self._begin_listening(state, params)
        return result

    def _place_caller(self, state: ConnectionState, far: "Description") -> None:
        from teamrpc.remote.checkout import RemoteCheckout

        is_own = (far["machine"], far["root"]) == (state.own.machine, state.own.root)
        state.checkout = state.own if is_own else RemoteCheckout(state.own, far, self._notify)
        far.pop("answers", None)

    def look(self, work: Callable[[Tx], T]) -> T:
        """Read the board on the server's own account. It is no call of the member's, so it renews no lease."""

        def run(tx: Tx) -> T:
            dispatch.enter(tx)
            return work(tx)

        return transact(self._open("look", only_to_look=True), run)

    def _begin_listening(self, state: ConnectionState, params: dict[str, Any]) -> None:
        from teamrpc.engine.listener import Listener

        self._listener = self._listener or Listener(state, self._notify)
        if params.get("busy") is False:
            self._listener.turn_ended()
        self._listener.note_the_present()
        self._look_at = 0

    def request(self, id: RequestId, name: str, params: dict[str, Any]) -> None:
        """Answer through `respond`, exactly once: now, or when the wait is over."""
        try:
            length = limits.timeout(params["timeout"]) if "timeout" in params else float("inf")
            outcome: Outcome | None = self.call(name, params)
            if isinstance(outcome, dict) and (name == "wait" or params.get("wait")):
                outcome = self._begin_waiting(id, _Wait(name, params, outcome, time.monotonic() + length))
        except Refusal as refusal:
            outcome = refusal
        if outcome is not None:
            self._respond(id, outcome)

    def _begin_waiting(self, id: RequestId, wait: _Wait) -> Outcome | None:
        state = self._open(wait.name)
        if wait.first.get("status") == "claimed":
            return wait.first
        if result := dispatch.resume(state, wait.name, wait.params, wait.first):
            return result
        state.waits.append(wait.name)
        try:
            cadence = transact(state, self._update_link, write=True)
        except Refusal:
            state.waits.remove(wait.name)
            raise
        self._waits[id] = wait
        self._look_at = self._recheck_at = 0  # something may have come before the bell was there to ring
        self._notify(
            "team/waiting", {"id": id, "result": wait.first, "every": cadence if wait.name == "next" else None}
        )
        return None

    def _update_link(self, tx: Tx) -> float | None:
        if member := members.identified(tx, self.identity):
            presence.update_link(tx, member)
        return tx.settings.cadence

    def _end_wait(self, id: RequestId, outcome: Outcome) -> None:
        assert self._state
        self._state.waits.remove(self._waits.pop(id).name)
        self._respond(id, outcome)
        try:
            transact(self._state, self._update_link, timeout=1)
        except Refusal:
            pass  # The row is put right by the next call, or goes with the connection.

    def cancel(self, id: RequestId) -> None:
        if id in self._waits:
            self._end_wait(id, Cancelled(f"{self._waits[id].name}.cancelled", "stopped waiting"))

    def cancel_all(self) -> None:
        for id in list(self._waits):
            self.cancel(id)

    def fileno(self) -> int | None:
        return self._state.bell.fileno() if self._state and self._state.bell else None

    def _is_attentive(self) -> bool:
        return bool(self._state and (self._waits or self._state.mode != "off" or self._state.changes))

    def poll_timeout(self) -> float | None:
        """Seconds until `poll` is due even if no bell rings; None if it never is."""
        if not (self._state and self._state.bell):
            return None
        due = [self._beat_at, *(wait.deadline for wait in self._waits.values())]
        due += [self._look_at, self._recheck_at] if self._is_attentive() else []
        return max(0.0, min(due) - time.monotonic())

    def poll(self) -> None:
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
                transact(state, presence.reattach, write=True, timeout=1)
                state.bell.lapsed = False
            if self._listener and (state.mode != "off" or state.changes):
                self._listener.look(recheck)
                if self._listener.again_in is not None:
                    self._look_at = now + self._listener.again_in
            if recheck or now >= self._beat_at:
                self._keep_time(state, now)
        except Refusal:
            self._beat_at = now + RECHECK  # What is owed stays in the store, and the recheck tries again.
        for id, wait in list(self._waits.items()):
            try:
                outcome: Outcome | None = dispatch.resume(state, wait.name, wait.params, wait.first)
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
        pulls = [id for id, wait in self._waits.items() if wait.name == "next"]
        self._recheck_at = min(self._recheck_at, now + (settings.cadence or RECHECK) if pulls else self._recheck_at)
        if moment == self._checked_at:
            for id in pulls:  # Under a clock that does not advance, no lease would ever run out.
                self._end_wait(id, {**self._waits[id].first, "summary": "stopped waiting"})
        self._checked_at = moment
        if any(wait.name == "ask" for wait in self._waits.values()):
            dispatch.touch(state)  # A holder that waits for an answer is at work, and keeps its lease.
            self._recheck_at = min(self._recheck_at, now + settings.lease / 4)
        if now >= self._beat_at:
            if self._beat_at:
                transact(state, presence.beat, write=True, timeout=1)
            self._beat_at = now + settings.beat

    def close(self) -> None:
        state, self._state = self._state, None
        if not state:
            return

        def hang_up(tx: Tx) -> None:
            if member := members.identified(tx, self.identity):
                presence.hang_up(tx, member)

        if state.bell:
            try:
                transact(state, hang_up, write=True, timeout=1)
            except Refusal:
                pass  # The closed bell says the same.
            state.bell.close()
        state.store.close()
