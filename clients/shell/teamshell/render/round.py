"""The round, for a person to read."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from teamrpc.protocol import times
from teamrpc.protocol.remedies import LineOf, call, spell
from teamrpc.protocol.text import card_list, counted, gist
from teamrpc.protocol.vocabulary import LANES
from teamshell.render import details
from teamshell.render.blocks import Line

if TYPE_CHECKING:
    from teamrpc.protocol import results

_BANDS = {
    "signature": ("YOUR SIGNATURE", "magenta"),
    "unclaimed": ("UNCLAIMED", "yellow"),
    "stalled": ("STALLED", "red"),
}
_STATES = {"live": ("●", "green"), "quiet": ("◐", "yellow"), "gone": ("○", "red"), "absent": ("·", "dim")}
_MOST_UNHELD = 8
_MOST_MAIL = 8
_MOST_RECENT = 8


def lines(round: "results.Round", line_of: LineOf) -> Iterator[Line]:
    counts = round["counts"]
    lanes = [f"{counts[lane]:,} {lane}" for lane in LANES if counts[lane]]
    yield [(f"team {round['project']}", "bold"), (f"   {' · '.join(lanes) or 'no cards yet'}", "dim")]
    if not lanes and not round["agents"]:
        yield from ("", 'Start with `team init`, or `team add "a first task"`. `team demo` shows a night.')
        return
    needs_you = _needs_you(round, line_of)
    for section in (_agents(round), needs_you, _outcome(round), _lanes(round), _waiting(round), _recent(round)):
        if body := list(section):
            yield from ("", *body)


def _heading(title: str, count: int | None = None, style: str = "bold") -> Line:
    return [(title, style), (f"  {count:,}" if count is not None else "", "dim")]


def _ago(round: "results.Round", moment: str) -> str:
    return times.span(times.moment(round["now"]) - times.moment(moment))


def _agents(round: "results.Round") -> Iterator[Line]:
    if round["agents"]:
        yield _heading("AGENTS", round["counts"]["agents"])
    width = max((len(agent["name"]) for agent in round["agents"]), default=0)
    for agent in round["agents"]:
        mark, colour = _STATES[agent["state"]]
        state = (
            "not on the bus"
            if agent["state"] == "absent"
            else f"{agent['state']} {_ago(round, agent['seen_at'] or round['now'])}"
        )
        facts = [
            "lead" if agent["lead"] else "",
            "you" if agent["you"] else "",
            "paused" if agent["paused_until"] else "busy" if agent["busy"] else "",
            "not listening" if agent["listening"] == "off" and agent["state"] in ("live", "quiet") else "",
            f"{agent['unread']:,} unread" if agent["unread"] else "",
        ]
        held = card_list([card["id"] for card in agent["cards"]])
        tail = " · ".join(filter(None, [held and f"holds {held}", *facts]))
        name = f"{agent['name']:<{width}}"
        yield [
            "  ",
            (mark, colour),
            " ",
            (name, "bold"),
            "  ",
            (f"{state:<9}" if tail else state, colour),
            (tail and f"  {tail}", "dim"),
        ]
    if more := round["counts"]["agents"] - len(round["agents"]):
        yield [(f"  and {more:,} more", "dim")]


def _needs_you(round: "results.Round", line_of: LineOf) -> Iterator[Line]:
    if not round["counts"]["needs_you"]:
        yield [("NEEDS YOU", "bold"), ("  nothing", "green")]
        return
    yield _heading("NEEDS YOU", round["counts"]["needs_you"])
    for band, (title, colour) in _BANDS.items():
        rows = [row for row in round["needs_you"] if row["band"] == band]
        if not rows:
            continue
        yield _heading(f"  {title}", round["counts"][band], f"bold {colour}")
        unheld = [row for row in rows if row["cause"] == "unheld"]
        for row in rows[: len(rows) - len(unheld)]:
            subject = f"#{row['card']}  {gist(row['title'] or '', 90)}" if row["card"] else row["member"] or ""
            yield ["    ", subject, (f"  {_ago(round, row['since'])}", "dim")]
            yield ["      ", (row["reason"], colour), ("  → ", "dim"), (spell(row["remedies"][:1], line_of), "cyan")]
        for row in unheld[:_MOST_UNHELD]:
            yield [f"    #{row['card']}  {gist(row['title'] or '', 70)}", (f"  {row['reason']}", "dim")]
        if more := round["counts"][band] - len(rows) + len(unheld[_MOST_UNHELD:]):
            see_all = f": {line_of(call('list', ready=True))}" if unheld else ""
            yield [(f"    and {more:,} more{see_all}", "dim")]
        if unheld:
            yield [
                ("      seats pull these themselves, or  → ", "dim"),
                (spell(unheld[0]["remedies"][:1], line_of), "cyan"),
            ]


def _lanes(round: "results.Round") -> Iterator[Line]:
    lanes = round["lanes"]
    for lane, cards in (("blocked", lanes["blocked"]), ("execute", lanes["execute"]), ("plan", lanes["plan"])):
        if cards:
            yield _heading(lane.upper(), round["counts"][lane])
        for card in cards:
            facts = f"  {card['holder'] or 'nobody'} · {_ago(round, card['moved_at'])}"
            if card["block"] and card["block"]["parked"]:  # It has no row in NEEDS YOU to say why.
                facts += f" · {gist(card['block']['note'], 80)}"
            yield [f"  #{card['id']}  {gist(card['title'], 80)}", (facts, "dim")]


def _outcome(round: "results.Round") -> Iterator[Line]:
    outcome = round.get("outcome", {})
    landed = {event["card"]: event["id"] for event in outcome.get("landed", ())}
    # A card that went on to land gets one row, which has the author and note of its last submission.
    submitted = {each["card"]: each for each in outcome.get("done", ()) if each["id"] < landed.get(each["card"], 0)}
    for kind, events in outcome.items():
        shown = [each for each in events if kind != "done" or each["id"] > landed.get(each["card"], 0)]
        if events:
            yield _heading(kind.upper(), round["counts"][f"{kind}_since"])
        for event in shown:
            told = submitted.get(event["card"], event) if kind == "landed" else event
            by = f"by {told['by']}" if told["by"] and kind != "returned" else ""  # The lander acts as the owner.
            facts = ", ".join(filter(None, dict.fromkeys((by, told["detail"], event["detail"]))))
            yield [
                f"  #{event['card']}  {gist(event['title'], 60)}",
                (f"  {facts} · {_ago(round, event['at'])} ago", "dim"),
            ]
        if len(shown) < len(events):
            yield [("  those that have landed are below", "dim")]
    if "usage" in round and round["usage"]["attempts"]:
        from teamshell.render import usage

        yield [("USED", "bold"), (f"  {usage.summary(round['usage'])}", "dim")]
        yield from usage.of_night(round["usage"])


def _waiting(round: "results.Round") -> Iterator[Line]:
    if round["waiting"]:
        yield _heading("WAITING", round["counts"]["waiting"])
    for mail in round["waiting"][-_MOST_MAIL:]:
        about = f"  {mail['kind']}{' #' + mail['card'] if mail['card'] else ''} · {_ago(round, mail['at'])}"
        yield [f"  {mail['from'] or 'the board'} → {mail['to']}", (about, "dim")]
        yield [("    > ", "dim"), gist(mail["text"], 100)]
    if (more := round["counts"]["waiting"] - min(len(round["waiting"]), _MOST_MAIL)) > 0:
        yield [(f"  and {counted(more, 'earlier message')}", "dim")]


def _recent(round: "results.Round") -> Iterator[Line]:
    if round["recent"]:
        yield _heading("RECENT")
    for event in round["recent"][:_MOST_RECENT]:
        yield [(f"  {_ago(round, event['at']):>3}  ", "dim"), gist(details.event(event), 100)]
