"""What `team land` prints."""

import os
import time

from teamrpc.protocol.text import card_list, clip, counted, lines, printable
from teamshell.land.events import Event, Summary
from teamshell.shell import Line, Shell

_SHOWN_OUTPUT = 12


def closing(summary: Summary) -> list[Line]:
    counts = {word: len(summary[word]) for word in ("landed", "returned", "waiting")}
    if not (parts := [f"{count} {word}" for word, count in counts.items() if count]):
        return ["team land: nothing has landed" if summary["checks"] else "team land: nothing to land"]
    checks = (
        "nothing was checked, since there is no tasks.verify"
        if summary["unchecked"]
        else counted(summary["checks"], "check")
    )
    return [f"team land: {', '.join(parts)}; {checks}"]


class Printer:
    """A line for each event. At a terminal, a check that is running has a line that counts its seconds."""

    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._is_live = os.isatty(1) and not shell.as_json and os.environ.get("TERM") != "dumb"
        self._checking: str | None = None
        self._began = 0.0
        self._is_idle = False
        self._output = ""
        self.notices: list[str] = []

    def tell(self, event: Event) -> None:
        if event.kind == "notice":
            self.notices.append(event.text)
        if self._shell.as_json or (event.kind == "idle" and self._is_idle):
            return
        self.erase()
        self._is_idle = event.kind == "idle"
        cards = card_list(event.cards)
        what = f"{event.base} + {cards}" if cards else f"{event.base} itself"
        if len(event.cards) > 8:
            what += f" ({len(event.cards)} cards)"
        match event.kind:
            case "checking":
                self._checking, self._began = f"checking {what}", time.monotonic()
                self.tick() if self._is_live else self._shell.say([self._checking])
            case "passed" | "failed":
                self._checking = None
                self._say(event.kind, "green" if event.kind == "passed" else "red", f"{what}, in {self._took()}")
            case "abandoned":
                self._checking = None
            case "flaky":
                self._say("flaky", "yellow", f"{what} failed, and then passed", event.output)
            case "landed":
                self._say(
                    "landed",
                    "bold green",
                    f"{card_list(event.cards, len(event.cards))} on {event.base}, at {event.text[:12]}",
                )
            case "returned":
                self._say("returned", "bold red", f"{cards}: {event.text}", event.output)
            case "waiting":
                self._say(
                    "waiting", "yellow", f"{cards}: {event.text}", event.output if event.output != self._output else ""
                )
            case "notice":
                self._shell.warn([event.text])
            case "idle":
                self._say("watching", "dim", "for done cards; Ctrl-C stops")

    def notice(self, text: str) -> None:
        self.tell(Event("notice", [], text=text))

    def _say(self, word: str, style: str, text: str, output: str = "") -> None:
        self._output = output or self._output
        shown = lines(output)[-_SHOWN_OUTPUT:] if output else []
        self._shell.say([[(f"{word:8}", style), f" {text}"], *(f"           {line}" for line in shown)])

    def _took(self) -> str:
        minutes, seconds = divmod(took := time.monotonic() - self._began, 60)
        return f"{minutes:.0f}m{int(seconds):02}s" if minutes else f"{took:.1f}s"

    def tick(self) -> None:
        if self._is_live and self._checking:
            took = f"  {self._took()}"
            width = (os.get_terminal_size().columns or 80) - len(took) - 1
            print(f"\r{clip(printable(self._checking), width)}{took}\x1b[K", end="", flush=True)

    def erase(self) -> None:
        if self._is_live and self._checking:
            print("\r\x1b[K", end="", flush=True)
