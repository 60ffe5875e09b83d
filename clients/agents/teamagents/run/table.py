"""The live table of a run's seats."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.console import ConsoleDimensions, Group
from rich.text import Text

from teamrpc.protocol import times
from teamrpc.protocol.text import printable
from teamshell.render import usage

if TYPE_CHECKING:
    from teamrpc.protocol.results import Crew, RunSeat

_WIDE = 100
"""From this many columns on, a seat's row also has what it has just done."""
_STAGES = {"to_do": "to do", "review": "in review", "blocked": "blocked", "unlanded": "to land", "done": "landed"}


def clock(seconds: float) -> str:
    minutes, seconds = divmod(max(0, int(seconds)), 60)
    return f"{minutes // 60}h{minutes % 60:02}m" if minutes >= 60 else f"{minutes}:{seconds:02}"


def draw(
    crew: "Crew", unready: Sequence[str], took: float, checking: str, halt: str | None, size: ConsoleDimensions
) -> Group:
    counts = " · ".join(f"{count:,} {word}" for stage, word in _STAGES.items() if (count := crew["counts"][stage]))
    used = usage.summary(crew["usage"], briefly=True) if "usage" in crew and crew["usage"]["attempts"] else ""
    head = Text.assemble(("team run ", "bold"), f"{clock(took)}  {counts or 'no cards'}  ", (used, "dim"))
    room = max(1, size.height - 6)
    seats = crew["seats"] if len(crew["seats"]) <= room else sorted(crew["seats"], key=lambda each: not each["card"])
    width = max((len(each["name"]) for each in seats), default=0)
    rows = [_row(crew, each, each["name"] in unready, width, size.width) for each in seats[:room]]
    rows += [Text(f"  and {len(seats) - room} more seats", "dim")] if len(seats) > room else []
    rows += [Text(printable(f"  {checking}"), "cyan")] if checking else []
    rows += [Text(printable(f"  no more cards are begun: {halt}"), "yellow")] if halt else []
    for row in (head, *rows):
        row.truncate(size.width, overflow="ellipsis")
    return Group(Text(), head, *rows)


def _row(crew: "Crew", seat: "RunSeat", is_unready: bool, name_width: int, width: int) -> Text:
    now, name = times.moment(crew["now"]), (f" {seat['name']:<{name_width}}  ", "bold")
    if seat["began_at"]:
        card = Text(printable(f"#{seat['card']} {seat['title']}"))
        row = Text.assemble("  ", ("●", "green"), name, f"{clock(now - times.moment(seat['began_at'])):>5}  ")
        if width < _WIDE:
            return row + card
        card.truncate(width // 3, overflow="ellipsis", pad=True)
        last = next((each["text"] for each in seat["activity"] if each["kind"] not in ("began", "ended")), "starting")
        return Text.assemble(row, card, (f"  {printable(last)}", "dim"))
    if seat["stopped"]:
        return Text.assemble("  ", ("○", "red"), name, (printable(f"stopped: {seat['stopped']}"), "red"))
    if seat["paused_until"]:
        left = clock(times.moment(seat["paused_until"]) - now + 1)
        return Text.assemble("  ", ("◐", "yellow"), name, (f"paused for {left}", "yellow"))
    return Text.assemble("  ", ("·", "dim"), name, ("getting its worktree ready" if is_unready else "idle", "dim"))
