"""`team next` and `team issues`, whose lines scripts depend on."""

from typing import TYPE_CHECKING, cast

from teamrpc.protocol.params import NoParams
from teamrpc.protocol.params.pulling import NextParams, check_next
from teamrpc.protocol.refusal import Cancelled, Invalid
from teamshell.render import blocks
from teamshell.shell import Shell

if TYPE_CHECKING:
    from teamrpc.protocol import results


def _context(result: "results.Pulled | results.Records") -> str:
    return f'team {result["project"]}, session "{result["session"]}"'


def next_card(shell: Shell, params: NextParams) -> None:
    if shell.as_json and params.get("wait"):
        shell.as_json = False
        raise Invalid("next.invocation", "--wait and --json can't be used together")
    check_next(params)
    began: list[str] = []

    def on_waiting(waiting: "results.Waiting") -> None:
        empty, every = cast("results.Pulled", waiting["result"]), f"{waiting['every']:f}".rstrip("0").rstrip(".")
        began.append(_context(empty))
        shell.say([*began, f"team next: {empty['summary']}", f"team next: waiting every {every}s"])
        shell.warn(empty.get("warnings", ()))

    shell.on_waiting = on_waiting
    try:
        result = shell.team.next(**params)
    except Cancelled:
        shell.say(["team next: stopped waiting"])
        return
    card, closing = result["card"], f"team next: {result['summary']}"
    if shell.as_json:
        task = card and {"id": card["id"], "title": card["title"]}
        above = {"ancestors": result["ancestors"]} if result["ancestors"] else {}
        outcome = {"status": result["status"], "action": result["action"], "action_summary": closing}
        team = {"project": result["project"], "session": result["session"]}
        shell.document({"format": 1, "dry_run": False, **outcome, **team, "task": task, **above})
        return
    shell.say([*([] if began else [_context(result)]), *blocks.taken(result), closing])
    shell.warn(result.get("warnings", ()) if card or not began else ())


def issues(shell: Shell, params: NoParams) -> int:
    page = shell.team.records()
    cards = page["cards"]
    while page["cursor"]:
        page = shell.team.records(cursor=page["cursor"])
        cards += page["cards"]
    whole = {name: value for name, value in page.items() if name != "cursor"} | {"cards": cards}
    shell.report(whole, lambda: [_context(page), *(line for card in cards for line in blocks.record(card))])
    shell.warn(page["problems"])
    return 1 if page["problems"] and not cards else 0
