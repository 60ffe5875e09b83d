"""The round, for a person to read."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from teamrpc.protocol import times
from teamrpc.protocol.remedies import LineOf, call, spell
from teamrpc.protocol.text import card_list, counted, gist
from teamrpc.protocol.vocabulary import LANES
from teamshell.render import details
from teamshell.render.blocks import Line, heading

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
    for section in (_agents(round), _needs_you(round, line_of), _lanes(round), _waiting(round), _past(round)):
        if body := list(section):
            yield from ("", *body)


def _ago(round: "results.Round", moment: str) -> str:
    return times.span(times.moment(round["now"]) - times.moment(moment))


def _agents(round: "results.Round") -> Iterator[Line]:
    if round["agents"]:
        yield heading("AGENTS", round["counts"]["agents"])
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
    yield heading("NEEDS YOU", round["counts"]["needs_you"])
    for band, (title, colour) in _BANDS.items():
        rows, total = [row for row in round["needs_you"] if row["band"] == band], round["counts"][band]
        # Questions come last in their band, so if one is listed, any rows that were left out are questions too.
        others = [row for row in rows if row["cause"] != "question"]
        if questions := rows[len(others) :]:
            yield from _band(round, title, colour, others, len(others), line_of)
            yield from _band(round, "YOUR ANSWER", colour, questions, total - len(others), line_of)
        else:
            yield from _band(round, title, colour, rows, total, line_of)


def _band(
    round: "results.Round", title: str, colour: str, rows: "list[results.Need]", total: int, line_of: LineOf
) -> Iterator[Line]:
    def remedy(row: "results.Need") -> list[tuple[str, str]]:
        return [("  → ", "dim"), (spell(row["remedies"][:1], line_of), "cyan")]

    if rows:
        yield heading(f"  {title}", total, f"bold {colour}")
    unheld = [row for row in rows if row["cause"] == "unheld"]
    for row in rows[: len(rows) - len(unheld)]:
        age = (f"  {_ago(round, row['since'])}", "dim")
        if row["card"]:
            yield [f"    #{row['card']}  {gist(row['title'] or '', 90)}", age]
            yield ["      ", (row["reason"], colour), *remedy(row)]
        else:
            yield ["    ", (row["reason"], colour), age, *remedy(row)]
    for row in unheld[:_MOST_UNHELD]:
        yield [f"    #{row['card']}  {gist(row['title'] or '', 70)}", (f"  {row['reason']}", "dim")]
    if more := total - len(rows) + len(unheld[_MOST_UNHELD:]):
        see_all = f": {line_of(call('list', ready=True))}" if unheld else ""
        yield [(f"    and {more:,} more{see_all}", "dim")]
    if unheld:
        yield [("      seats pull these themselves, or", "dim"), *remedy(unheld[0])]


def _lanes(round: "results.Round") -> Iterator[Line]:
    lanes = round["lanes"]
    for lane, cards in (("blocked", lanes["blocked"]), ("execute", lanes["execute"]), ("plan", lanes["plan"])):
        if cards:
            yield heading(lane.upper(), round["counts"][lane])
        for card in cards:
            facts = f"  {card['holder'] or 'nobody'} · {_ago(round, card['moved_at'])}"
            if card["block"] and card["block"]["parked"]:  # It has no row in NEEDS YOU to say why.
                facts += f" · {gist(card['block']['note'], 80)}"
            yield [f"  #{card['id']}  {gist(card['title'], 80)}", (facts, "dim")]


def _waiting(round: "results.Round") -> Iterator[Line]:
    """Unread mail, less the questions that have a row in NEEDS YOU."""
    asked = {row["mail"] for row in round["needs_you"]}
    unread = [each for each in round["waiting"] if each["id"] not in asked]
    total = round["counts"]["waiting"] - len(round["waiting"]) + len(unread)
    if unread:
        yield heading("WAITING", total)
    for mail in unread[-_MOST_MAIL:]:
        about = f"  {mail['kind']}{' #' + mail['card'] if mail['card'] else ''} · {_ago(round, mail['at'])}"
        yield [f"  {mail['from'] or 'the board'} → {mail['to']}", (about, "dim")]
        yield [("    > ", "dim"), gist(mail["text"], 100)]
    if unread and (more := total - len(unread[-_MOST_MAIL:])) > 0:
        yield [(f"  and {counted(more, 'earlier message')}", "dim")]


def _past(round: "results.Round") -> Iterator[Line]:
    """The outcome, if `since` was given and there is one. The latest events would only say it again."""
    if any(round.get("outcome", {}).values()) or round.get("usage", {}).get("attempts"):
        from teamshell.render import outcome

        yield from outcome.lines(round)
        return
    if round["recent"]:
        yield heading("RECENT")
    for event in round["recent"][:_MOST_RECENT]:
        yield [(f"  {_ago(round, event['at']):>3}  ", "dim"), gist(details.event(event), 100)]
