"""`team peek`: what a seat has just said and done."""

import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, NotRequired, TypedDict

from teamrpc.protocol import times
from teamrpc.protocol.refusal import Invalid, Refusal
from teamrpc.protocol.text import gist
from teamshell.shell import Line, Shell

if TYPE_CHECKING:
    from teamrpc.protocol import results

_STYLES = {"tool": "cyan", "denied": "red", "began": "bold", "ended": "bold"}


class PeekParams(TypedDict):
    seat: Annotated[str, "a seat's name"]
    lines: NotRequired[Annotated[int, "how many lines to show; 30 by default"]]


def peek(shell: Shell, params: PeekParams) -> None:
    if (count := params.get("lines", 30)) < 1:
        raise Invalid("peek.invocation", "lines must be 1 or more")
    crew = shell.team.crew(seat=params["seat"])
    if crew["seats"]:
        [seat] = crew["seats"]
        seat["activity"] = seat["activity"][-count:]
        lines = [f"{each['kind']} {each['text']}" for each in seat["activity"]]
        shell.report({**seat, "seat": seat["name"], "lines": lines}, lambda: _of_run(seat, times.moment(crew["now"])))
        return
    from teamagents.seats import screen

    if (shown := screen.last_lines(shell.checkout, params["seat"], count)) is None:
        message = f"{gist(params['seat'])} has no pane on this machine, and is no seat of the last `team run`"
        raise Refusal("peek.unseen", message, {"command": "team round"})
    shell.report({"seat": params["seat"], "lines": shown}, lambda: shown)


def _of_run(seat: "results.RunSeat", now: float) -> Iterator[Line]:
    if seat["stopped"]:
        state = f"stopped: {seat['stopped']}"
    elif not seat["running"]:
        state = "its run is over"
    elif seat["began_at"]:
        state = (
            f"on #{seat['card']} for {times.span(now - times.moment(seat['began_at']))}: {gist(seat['title'] or '')}"
        )
    else:
        state = f"paused for {times.span(times.moment(until) - now)}" if (until := seat["paused_until"]) else "idle"
    yield [(seat["name"], "bold"), f"  {state}"]
    for each in seat["activity"]:
        at = time.strftime("%H:%M:%S", time.localtime(times.moment(each["at"])))
        yield [(f"  {at}  ", "dim"), (f"{each['kind']:<6}", _STYLES.get(each["kind"], "")), f"  {each['text']}"]
