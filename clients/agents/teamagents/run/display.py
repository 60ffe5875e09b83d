"""What a run prints: a line for each thing that happens, and at a terminal a live table of the seats below them."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from teamrpc.protocol.params.unattended import OutcomeParams
from teamrpc.protocol.text import card_list, gist, printable
from teamrpc.protocol.times import span
from teamrpc.protocol.vocabulary import SETBACKS
from teamshell.land.events import Event
from teamshell.render import usage
from teamshell.shell import Shell

if TYPE_CHECKING:
    from rich.live import Live

    from teamrpc.protocol.results import Card, Crew

_LANDER = "lander"
_GOOD = ("submitted", "contracted", "landed")
_BAD = (*SETBACKS, "returned", "blocked", "stopped")
_SECONDS_BETWEEN_DRAWINGS = 0.2


class Display:
    def __init__(self, shell: Shell, seats: Sequence[str]) -> None:
        self._shell, self._width = shell, max(map(len, (*seats, _LANDER)))
        self.is_live = os.isatty(1) and not shell.as_json and os.environ.get("TERM") != "dumb"
        self._live: Live | None = None
        self._began, self._drawn_at = time.monotonic(), 0.0
        self._checking: tuple[str, float] | None = None
        self.warnings: list[str] = []

    @contextmanager
    def showing(self) -> Iterator[None]:
        if not self.is_live:
            yield
            return
        from rich.live import Live

        self._live = Live(auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False)
        self._live.start()
        try:
            yield
        finally:
            live, self._live = self._live, None
            with suppress(OSError):
                live.stop()

    def show(self, crew: "Crew", halt: str | None, unready: Sequence[str]) -> None:
        if self._live and (now := time.monotonic()) - self._drawn_at > _SECONDS_BETWEEN_DRAWINGS:
            from teamagents.run import table

            self._drawn_at = now
            checking = f"checking {self._checking[0]}, {table.clock(now - self._checking[1])}" if self._checking else ""
            drawn = table.draw(crew, unready, now - self._began, checking, halt, self._live.console.size)
            with suppress(OSError):
                self._live.update(drawn, refresh=True)

    def began(self, seat: str, card: "Card", number: int) -> None:
        self._say(seat, "began", f"#{card['id']} {gist(card['title'], 80)}" + f" (attempt {number})" * (number > 1))

    def ended(self, seat: str, card: str | None, told: OutcomeParams, took: float, tokens: list[int | None]) -> None:
        if told["outcome"] != "unstarted":
            used = usage.tokens(sum(filter(None, tokens)) or None)
            then = f"; again in {span(wait + 0.5)}" if (wait := told.get("retry_in")) else ""
            why = f": {told['reason']}" if told.get("reason") else ""
            self._say(seat, told["outcome"], f"#{card} after {span(took)}, {used}{why}{then}")
        if "give_up" in told:
            self._say(seat, "blocked", f"#{card} for the lead: {told['give_up']}")
        if "pause" in told:
            self._say(seat, "paused", f"for {span(told['pause'] + 0.5)}, as is every seat of its agent")
        if "stop" in told:
            whom = "every seat of its agent: " if told["stop"] == "agent" else ""
            self._say(seat, "stopped", f"{whom}{told['why']}")

    def of_lander(self, event: Event) -> None:
        cards = card_list(event.cards, 20)
        if event.kind in ("checking", "passed", "failed", "abandoned"):
            what = f"{event.base} + {cards}" if cards else event.base
            self._checking = (what, time.monotonic()) if event.kind == "checking" else None
        elif event.kind == "landed":
            self._say(_LANDER, "landed", f"{cards} on {event.base}, at {event.text[:12]}")
        elif event.kind == "flaky":
            self._say(_LANDER, "flaky", f"the check of {cards or event.base} failed, and then passed")
        elif event.kind == "notice":
            self.warn(event.text)
        elif event.kind != "idle":
            self._say(_LANDER, event.kind, f"{cards}: {event.text}")

    def warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)
            self._say("", "note", text)

    def _say(self, who: str, word: str, text: str) -> None:
        """A terminal or pipe that has gone does not end the night."""
        if self._shell.as_json:
            return
        style = "green" if word in _GOOD else "red" if word in _BAD else "" if word == "began" else "yellow"
        head = [(time.strftime("%H:%M:%S "), "dim"), (f"{who:<{self._width}} ", "bold"), (f"{word:<10} ", style)]
        with suppress(OSError):
            if self._live:
                from rich.text import Text

                self._live.console.print(Text.assemble(*head, printable(text)), soft_wrap=True)
            else:
                self._shell.say([[*head, text]])
