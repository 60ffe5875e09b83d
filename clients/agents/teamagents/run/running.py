"""A run from its start on the board to its result, with `--notify` beside it."""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING

from teamagents.run.decisions import Limits
from teamagents.run.display import Display
from teamagents.run.line import Line
from teamagents.run.night import Night
from teamagents.run.plan import Plan, label
from teamrpc.protocol import times
from teamrpc.protocol.identity import OWNER
from teamrpc.protocol.refusal import Refusal
from teamshell.notify import Notifier
from teamshell.shell import Shell
from teamshell.worktrees.consent import Consent

if TYPE_CHECKING:
    from teamrpc.protocol import results

_SECONDS_BETWEEN_LOOKS = 2


def run(shell: Shell, plan: Plan, warnings: list[str]) -> "results.Night":
    display = Display(shell, list(plan.seats))
    for warning in warnings:
        display.warn(warning)
    with display.showing():
        return asyncio.run(_run(shell, plan, display))


async def _run(shell: Shell, plan: Plan, display: Display) -> "results.Night":
    if not plan.notify:
        return await _night(shell, plan, display)
    loop, line, command = asyncio.get_running_loop(), Line(plan.home, OWNER, asyncio.Event()), plan.notify

    def warn(text: str) -> None:
        loop.call_soon_threadsafe(display.warn, text)

    async def keep_looking() -> None:
        while True:
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
            with suppress(Refusal):  # The rows stay, so the next look finds them.
                await line.use(lambda _: notifier.look())

    notifier = await line.use(lambda client: Notifier(command, client.typed, plan.home, warn))
    looking = asyncio.create_task(keep_looking())
    try:
        result = await _night(shell, plan, display)
        await line.use(lambda _: notifier.end("run", result))
    except Refusal as refusal:
        error = {"error": {"id": refusal.id, "message": refusal.message, "repair": refusal.repair}}
        with suppress(Refusal):
            await line.use(lambda _: notifier.end("run", error))
        raise
    finally:
        looking.cancel()
        await line.close()
    return {**result, "warnings": display.warnings}


async def _night(shell: Shell, plan: Plan, display: Display) -> "results.Night":
    names = list(plan.seats)
    started = shell.team.runner(step="start", seats=names, agents=[label(plan.seats[name]) for name in names])
    if started["was_killed"] and plan.limits != Limits():
        ago = times.span(times.moment(started["now"]) - times.moment(started["began_at"]))
        display.warn(f"the last run was killed, so --budget and --for count from its start, {ago} ago")
    night = Night(plan, started, Consent(shell.checkout, "run"), display)
    await night.run()
    result, seats = shell.team.night(since=started["began_at"]), shell.team.crew()["seats"]
    stops = [each["stopped"] for each in seats if each["stopped"] and each["name"] in names]
    why = night.halt or (
        f"the seats that could take it stopped: {stops[0]}" if stops else "its lane is full (board.wip)"
    )
    left: list[results.Left] = [{**each, "reason": each["reason"] or why} for each in result["left"]]
    for row in shell.team.glance()["needs_you"]:
        if row["cause"] == "refused":
            display.warn(f"{row['reason']}; to allow that: {row['command']}")
    return {"landed": result["landed"], "left": left, "usage": result["usage"], "warnings": display.warnings}
