"""`team land`: its options, and what it prints."""

import os
import time
from typing import TYPE_CHECKING, Annotated, TypedDict

from teamrpc.protocol.refusal import Cancelled, Invalid, Refusal
from teamrpc.protocol.text import card_list, clip, counted, lines, printable
from teamshell.land.events import Event, Summary
from teamshell.land.lander import Lander, Options
from teamshell.shell import Line, Shell

if TYPE_CHECKING:
    from teamrpc.protocol import results

_SHOWN_OUTPUT = 12


class LandParams(TypedDict, total=False):
    cards: Annotated[list[str], "only these cards"]
    watch: Annotated[bool, "keep landing, until stopped"]
    push: Annotated[bool, "keep the base's upstream level: fetch, land on top, push"]
    yes: Annotated[bool, "approve set-up and verify without being asked; for the owner"]
    notify: Annotated[str, "a command to run for each new row in NEEDS YOU and at the end, with JSON on stdin"]


def land(shell: Shell, params: LandParams) -> int:
    is_watching, printer, notifier = params.get("watch", False), _Printer(shell), None
    if is_watching and params.get("cards"):
        raise Invalid("land.invocation", "--watch lands every card, so it takes none by name")
    if command := params.get("notify"):
        from teamshell.notify import Notifier

        notifier = Notifier(
            command, shell.team, shell.folder, lambda text: printer.tell(Event("notice", [], text=text))
        )

    def approve(workspace: "results.Workspace", *, at_start: bool = False) -> None:
        if workspace["verify"] or params.get("yes"):
            from teamshell.worktrees import consent

            wanted = consent.setup_and_verify(workspace) if workspace["verify"] else []
            # `--yes` is for the commands as they are now, and not for whatever they become during the night.
            if at_start:
                consent.require(shell, wanted, yes=params.get("yes", False))
            elif new := [each.title for each in wanted if not consent.Consent(shell.checkout, "land").covers(each)]:
                message = f"{' and '.join(new)} is new or changed"
                raise Refusal("land.unapproved", message, "the owner starts `team land` again, and approves it")

    def tell(event: Event) -> None:
        printer.tell(event)
        if notifier and event.kind == "idle":
            notifier.look()

    def tick() -> None:
        printer.tick()
        if notifier:
            notifier.glance()

    approve(shell.team.workspace(), at_start=True)
    named = [card.removeprefix("#") for card in params.get("cards", ())]
    options = Options(approve, tell, shell.catch_stop_signals(), named, params.get("push", False), tick)
    lander, code = Lander(shell.client, shell.checkout, options), 0
    with lander.running():
        try:
            lander.watch() if is_watching else lander.land()
        except Cancelled:
            code = 0 if is_watching else 130
            printer.tell(Event("notice", [], text="stopped"))
        finally:
            printer.erase()
            if notifier:
                notifier.end("land", lander.summary)
    shell.report(
        {**lander.summary, "warnings": printer.notices} if shell.as_json else {}, lambda: _closing(lander.summary)
    )
    return code


def _closing(summary: Summary) -> list[Line]:
    counts = {word: len(summary[word]) for word in ("landed", "returned", "waiting")}
    if not (parts := [f"{count} {word}" for word, count in counts.items() if count]):
        return ["team land: nothing has landed" if summary["checks"] else "team land: nothing to land"]
    checks = (
        "nothing was checked, since there is no tasks.verify"
        if summary["unchecked"]
        else counted(summary["checks"], "check")
    )
    return [f"team land: {', '.join(parts)}; {checks}"]


class _Printer:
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
