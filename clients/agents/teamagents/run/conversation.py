"""One attempt's turns: the prompt, a reminder, mail, and the watch that ends a turn which has gone on for too long."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from teamagents.run import decisions, prompt
from teamagents.run.acp.session import Session
from teamagents.run.acp.turn import Turn
from teamagents.run.decisions import Ending
from teamagents.run.line import Line, sendable
from teamrpc.protocol.params.unattended import StandingParams
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.times import span
from teamrpc.protocol.vocabulary import Standing

if TYPE_CHECKING:
    from teamrpc.protocol.results import Begun, RunSettings

_TICK = 0.25
_SECONDS_TO_WIND_UP = 2
_MOST_GRACES = 10


class Conversation:
    def __init__(
        self,
        session: Session,
        line: Line,
        settings: "RunSettings",
        cancelled: asyncio.Event,
        changed_at: Callable[[], float],
    ) -> None:
        self._session, self._line, self._settings = session, line, settings
        self._cancelled, self._changed_at = cancelled, changed_at
        self._began = self._file_changed = self._last_open = time.monotonic()
        self._cut: Ending | None = None
        self.standing: Standing = "open"
        """The runner keeps this current during a turn."""
        self.turns: list[Turn] = []

    async def hold(self, begun: "Begun", text: str) -> Ending:
        reminders = 0
        while True:
            turn = await self._turn(text)
            after = await self._line.call(lambda team: team.standing(**_report(self.turns[-1])))
            if (
                after["standing"] != "open"
                or self._cut
                or not decisions.may_go_on(self.turns, reminders, bool(after["mail"]))
            ):
                return decisions.judge(after["standing"], self.turns, self._cut, time.time())
            if turn.end == "denied":
                text = f"{turn.resumption}\n\n{after['mail']}".strip()
            elif after["mail"]:
                text = prompt.mail(begun["card"], after["mail"])
            else:
                text, reminders = prompt.reminder(begun["card"], begun["ask"]), reminders + 1

    async def _turn(self, text: str) -> Turn:
        turn = asyncio.create_task(self._session.prompt(text))
        try:
            while not (await asyncio.wait([turn], timeout=_TICK))[0]:
                if not self._cut and (cut := await self._why_cut()) and not turn.done():
                    self._cut = cut
                    self._session.cancel()
        finally:
            turn.cancel()
        self.turns.append(turn.result()._replace(reason=sendable(turn.result().reason)))
        return self.turns[-1]

    async def _why_cut(self) -> Ending | None:
        now, settings = time.monotonic(), self._settings
        if self._cancelled.is_set():
            return Ending("cancelled", "the run was stopped")
        if self.standing == "open":
            self._last_open = now
        elif self.standing == "taken" or self._has_lingered(now):
            return Ending("cancelled", "its turn went on with nothing left to do")
        if now - self._began > settings["card_limit"]:
            return Ending("overtime", f"it ran past run.card-limit, {span(settings['card_limit'])}")
        if self._is_stalled():  # Only now is it worth a look at the files.
            with suppress(Refusal, OSError):
                age = time.time() - await asyncio.to_thread(self._changed_at)
                self._file_changed = max(self._file_changed, time.monotonic() - max(0, age))
            if self._is_stalled():
                return Ending("stalled", f"it made no tool call and changed no file for {span(settings['stall'])}")
        return None

    def _has_lingered(self, now: float) -> bool:
        """An agent that has split its card may still be adding parts, so each tool call gives it more time."""
        grace = max(self._settings["grace"], _SECONDS_TO_WIND_UP)
        idle_since = max(self._last_open, self._session.last_tool_call)
        return now - idle_since > grace or now - self._last_open > _MOST_GRACES * grace

    def _is_stalled(self) -> bool:
        return time.monotonic() - max(self._session.last_tool_call, self._file_changed) > self._settings["stall"]


def _report(turn: Turn) -> StandingParams:
    """What no setting could allow, such as an edit of a held path, is no matter for the owner."""
    denials, (tokens, cost, currency) = [each for each in turn.denials if each.repair], turn.usage
    report: StandingParams = {"refused": [sendable(each.what) for each in denials]}
    report["repairs"] = [sendable(each.repair) for each in denials]
    report["read"] = bool(turn.tool_calls) and turn.end in ("finished", "denied")
    if tokens is not None:
        report["tokens"] = float(tokens)
    if cost is not None:
        report["cost"], report["currency"] = cost, sendable(currency or "")
    return report
