"""`team next` and `team issues`, whose lines scripts depend on."""

from collections.abc import Mapping
from typing import Any, TypedDict

from teamrpc.protocol.params.work import NextParams, check_next
from teamrpc.protocol.refusal import Cancelled
from teamshell.render import blocks
from teamshell.shell import Shell


def _context(result: Mapping[str, Any]) -> str:
    return f'team {result["project"]}, session "{result["session"]}"'


def next_card(shell: Shell, params: NextParams) -> None:
    check_next(params)
    began: list[str] = []

    def on_waiting(waiting: Any) -> None:
        empty, every = waiting["result"], f"{waiting['every']:f}".rstrip("0").rstrip(".")
        began.append(_context(empty))
        shell.say([*began, f"team next: {empty['summary']}", f"team next: waiting every {every}s"])
        shell.warn(empty.get("warnings", ()))

    try:
        result = shell.call("next", params, on_waiting)
    except Cancelled:
        shell.say(["team next: stopped waiting"])
        return
    card, closing = result["card"], f"team next: {result['summary']}"
    if shell.as_json:
        task = card and {"id": card["id"], "title": card["title"]}
        outcome = {"status": result["status"], "action": result["action"], "action_summary": closing}
        team = {"project": result["project"], "session": result["session"]}
        shell.document({"format": 1, "dry_run": False, **outcome, **team, "task": task})
        return
    block = blocks.record(card) if result["status"] == "claimed" else ()
    shell.say([*([] if began else [_context(result)]), *block, closing])
    shell.warn(result.get("warnings", ()) if card or not began else ())


class IssuesParams(TypedDict):
    pass


def issues(shell: Shell, params: IssuesParams) -> int:
    page = shell.call("records", {})
    cards = page["cards"]
    while page["cursor"]:
        page = shell.call("records", {"cursor": page["cursor"]})
        cards += page["cards"]
    del page["cursor"]
    shell.report(
        {**page, "cards": cards}, lambda: [_context(page), *(line for card in cards for line in blocks.record(card))]
    )
    shell.warn(page["problems"])
    return 1 if page["problems"] and not cards else 0
