"""The run's loop: look at the board, start what can start, and wait for a change. It stores nothing itself."""

import asyncio
import os
import signal
import time
from collections import deque
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING

from teamagents.run import decisions, plan
from teamagents.run.display import Display
from teamagents.run.landing import Landing
from teamagents.run.line import Line, sendable
from teamagents.run.plan import Plan
from teamagents.run.seat import Seat, Shared
from teamclient import Client
from teamrpc.protocol import times
from teamrpc.protocol.calls import Calls
from teamrpc.protocol.identity import OWNER
from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace import signals
from teamshell.worktrees.consent import Consent, setup_and_verify

if TYPE_CHECKING:
    from teamrpc.protocol.results import Crew, Runner, Workspace

_TICK = 1.0
_SET_UP_AT_ONCE = min(4, os.cpu_count() or 1)
_LINES_AT_ONCE = 30
"""Of each seat, in each tick. An agent that floods loses its older lines."""

Task = asyncio.Task[None]


class Night:
    def __init__(self, planned: Plan, started: "Runner", consent: Consent, display: Display) -> None:
        self._plan, self._consent, self._display = planned, consent, display
        self._cancelled, self._changed = asyncio.Event(), asyncio.Event()
        stop, self._go_on = os.pipe()
        setting_up = asyncio.Semaphore(_SET_UP_AT_ONCE)
        self._shared = Shared(planned, started["began_at"], display, self._cancelled, stop, setting_up, self._record)
        self._line = Line(planned.home, OWNER, self._cancelled)
        self._seats = {name: Seat(name, identity, self._shared) for name, identity in started["identities"].items()}
        self._landing = Landing(self._shared, self._require_approved)
        self._busy: dict[Seat | Landing, Task] = {}
        self._background: set[Task] = set()
        self._lines = {name: deque[str](maxlen=_LINES_AT_ONCE) for name in self._seats}
        self._recorded_at = time.monotonic()
        self._began = self._recorded_at - (times.moment(started["now"]) - times.moment(started["began_at"]))
        self._interrupted = False
        self.halt: str | None = None
        """Why no more cards are begun."""

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        loop.set_default_executor(ThreadPoolExecutor(2 * len(self._seats) + 4))
        for number in signals.stopping():
            loop.add_signal_handler(number, self._interrupt if number == signal.SIGINT else self._cancel)
        try:
            await self._line.call(lambda team: team.listen(mode="off", changes=True))
            await self._landing.land({})
            workspace = await self._line.call(lambda team: team.workspace())
            self._start(self._landing.line.keep_alive())
            for seat in self._seats.values():
                self._start(self._tend(seat, workspace))
            while not await self._step():
                await self._wait()
        finally:
            await self._wind_up()

    def _start(self, work: Coroutine[None, None, None], owner: Seat | Landing | None = None) -> None:
        task = asyncio.create_task(work)
        task.add_done_callback(lambda _: self._changed.set())
        if owner:
            self._busy[owner] = task
        else:
            self._background.add(task)

    async def _tend(self, seat: Seat, workspace: "Workspace") -> None:
        await seat.get_ready(workspace)
        self._changed.set()
        if seat.is_ready:
            await seat.line.keep_alive()

    async def _step(self) -> bool:
        """Returns whether the run is over."""
        self._changed.clear()
        self._collect()
        free = sorted(
            (each for each in self._seats.values() if each not in self._busy), key=lambda each: not each.is_ready
        )
        crew, workspace = await self._line.call(lambda team: self._look(team, [each.name for each in free]))
        self._crew = crew = {**crew, "seats": [each for each in crew["seats"] if each["name"] in self._seats]}
        self.halt = self._why_not_begin(crew, workspace)
        for view in crew["seats"]:
            seat = self._seats[view["name"]]
            if seat.conversation and view["standing"]:
                seat.conversation.standing = view["standing"]
            if view["offer"] and seat.is_ready and not view["paused_until"] and not self.halt:
                self._start(seat.attempt(view["offer"], workspace, crew["settings"]), seat)
        to_land = crew["unlanded"] | (crew["expected"] if self._plan.overlap else {})
        if self._landing not in self._busy and self._landing.is_due(to_land):
            self._start(self._landing.land(to_land), self._landing)
        self._display.show(crew, self.halt, [each.name for each in free if not each.is_ready])
        if time.monotonic() - self._recorded_at >= _TICK:
            await self._store_lines()
        return decisions.is_over(crew, bool(self._busy), not self.halt, self._plan.watch)

    def _collect(self) -> None:
        """A task's fault ends the run, since it means that the board is out of reach."""
        for task in [each for each in self._background if each.done()]:
            self._background.remove(task)
            task.result()
        for owner in [owner for owner, task in self._busy.items() if task.done()]:
            self._busy.pop(owner).result()

    def _look(self, team: Calls, free: list[str]) -> "tuple[Crew, Workspace]":
        needs_usage = self._plan.limits.tokens is not None or self._display.is_live
        crew = team.crew(free=free, since=self._shared.began_at) if needs_usage else team.crew(free=free)
        return crew, team.workspace()

    def _why_not_begin(self, crew: "Crew", workspace: "Workspace") -> str | None:
        if self._interrupted:
            return "the run was stopped"
        wanted = plan.team_commands(workspace, crew["settings"])
        if changed := [each.title for each in wanted if not self._consent.covers(each)]:
            return f"{' and '.join(changed)} changed, and the owner has yet to approve that"
        if not workspace["verify"] and not self._plan.unchecked:
            return "tasks.verify was taken out of the team file"
        tokens = crew["usage"]["tokens"] or 0 if "usage" in crew else 0
        unmetered = next(filter(None, (seat.unmetered for seat in self._seats.values())), None)
        return decisions.why_not_begin(self._plan.limits, tokens, time.monotonic() - self._began, unmetered)

    def _require_approved(self, workspace: "Workspace") -> None:
        if not all(map(self._consent.covers, setup_and_verify(workspace))) or not (
            workspace["verify"] or self._plan.unchecked
        ):
            raise Refusal("run.changed", "set-up or verify changed during the run", "team run, or team land")

    async def _wait(self) -> None:
        """Until the board's bell rings, a task ends, a pause or back-off is over, or a tick has passed."""

        def drain(client: Client) -> tuple[bool, int | None]:
            client.pump(lambda: False, 0)
            has_changed = bool(client.inbound)
            client.inbound.clear()
            return has_changed, client.channel.fileno()

        loop, crew = asyncio.get_running_loop(), self._crew
        moments = filter(None, (crew["retry_at"], *(each["paused_until"] for each in crew["seats"])))
        deadline = loop.time() + min(
            [_TICK, *(times.moment(each) - times.moment(crew["now"]) + 0.002 for each in moments)]
        )
        has_changed, bell = await self._line.use(drain)
        if has_changed:
            return
        if bell is not None:
            loop.add_reader(bell, self._changed.set)
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout_at(deadline):
                    await self._changed.wait()
        finally:
            if bell is not None:
                loop.remove_reader(bell)
        await self._line.use(drain)

    def _record(self, seat: str, kind: str, text: str) -> None:
        self._lines[seat].append(sendable(f"{seat} {kind} {text}"))

    async def _store_lines(self) -> None:
        lines = [line for each in self._lines.values() for line in each]
        for each in self._lines.values():
            each.clear()
        if lines:
            self._recorded_at = time.monotonic()
            await self._line.call(lambda team: team.activity(lines=lines[-1000:]))

    def _interrupt(self) -> None:
        if self._interrupted:
            self._cancel()
            return
        self._interrupted = True
        self._landing.look_again()  # The terminal's Ctrl-C has also reached any git that the lander was running.
        self._display.warn("no more cards are begun; Ctrl-C again cancels those under way, and saves their work")
        self._changed.set()

    def _cancel(self) -> None:
        if not self._cancelled.is_set():
            os.close(self._go_on)
        self._interrupted = True
        self._cancelled.set()
        self._changed.set()

    async def _wind_up(self) -> None:
        self._cancel()
        await asyncio.gather(*self._busy.values(), return_exceptions=True)
        for task in self._background:
            task.cancel()
        await asyncio.gather(*self._background, return_exceptions=True)
        try:
            await self._store_lines()
            await self._line.call(lambda team: team.runner(step="end", seats=list(self._seats)))
        finally:
            await asyncio.gather(*(seat.line.close() for seat in self._seats.values()))
            await self._landing.close()
            await self._line.close()
