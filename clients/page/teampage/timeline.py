"""The night on one axis, with a row for each seat. Places are percentages of the axis."""

import time
from collections import defaultdict
from typing import NamedTuple

from teamrpc.protocol import times
from teamrpc.protocol.results import Attempt, Timeline
from teamrpc.protocol.vocabulary import SETBACKS
from teamshell.render import usage

_STEPS = (60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400, 172800, 604800, 2592000, 31536000)
_MOST_STEPS = 8
_THINNEST = 0.35


class Bar(NamedTuple):
    kind: str
    left: float
    width: float
    card: str | None
    words: str


class Mark(NamedTuple):
    kind: str
    at: float
    card: str
    words: str


class Row(NamedTuple):
    bars: list[Bar]
    marks: list[Mark]


class Chart(NamedTuple):
    ticks: list[tuple[float, str]]
    rows: dict[str, Row]


def clock(at: str) -> str:
    return time.strftime("%a %H:%M", time.localtime(times.moment(at)))


def _kind(attempt: Attempt) -> str:
    outcome = attempt["outcome"]
    if not outcome:
        return "running"
    return "submitted" if outcome == "submitted" else "failed" if outcome in SETBACKS else "other"


def chart(night: Timeline) -> Chart:
    """The axis spans only the time in which something happened, so a quiet morning does not squeeze the night."""
    since, now = times.moment(night["since"]), times.moment(night["now"])
    attempts = [
        (each["seat"], _kind(each), each["began_at"], each["ended_at"], each["card"], _attempt_in_words(each))
        for each in night["attempts"]
    ]
    pauses = [
        (each["member"], "paused", each["began_at"], each["ends_at"], None, f"paused: {each['reason']}")
        for each in night["pauses"]
    ]
    points = [(each["by"], "landed", each["at"], each["card"], f"landed: {each['title']}") for each in night["landed"]]
    points += [
        (each["by"], "back", each["at"], each["card"], f"came back: {each['reason']}") for each in night["came_back"]
    ]

    def moment(at: str | None) -> float:
        return min(max(times.moment(at) if at else now, since), now)

    # A parent lands by "its children", which is no member's name.
    marks = [(name, kind, at, id, words) for name, kind, at, id, words in points if name and " " not in name]
    moments = [moment(at) for each in (*attempts, *pauses) for at in each[2:4]] + [moment(each[2]) for each in marks]
    if not moments:
        return Chart([], {})
    start, end, step = _axis(min(moments), max(moments))

    def place(at: float) -> float:
        return round(100 * (at - start) / (end - start), 1)

    rows: dict[str, Row] = defaultdict(lambda: Row([], []))
    for name, kind, began, ended, card, words in (*pauses, *attempts):
        left = place(moment(began))
        width = round(max(place(moment(ended)) - left, _THINNEST), 2)
        rows[name].bars.append(Bar(kind, left, width, card, f"{clock(began)} {words}"))
    for name, kind, at, id, words in marks:
        rows[name].marks.append(Mark(kind, place(moment(at)), id, f"{clock(at)} #{id} {words}"))
    form = "%d %b" if step >= times.DAY else "%a %H:%M" if end - start > times.DAY else "%H:%M"
    ticks = [(place(at), time.strftime(form, time.localtime(at))) for at in range(_floor(start, step), end, step)]
    # Seats come before other members, and seat-2 before seat-10.
    names = sorted(rows, key=lambda name: (not rows[name].bars, name.rstrip("0123456789"), len(name), name))
    return Chart([tick for tick in ticks if tick[0] > 0], {name: rows[name] for name in names})


def _attempt_in_words(attempt: Attempt) -> str:
    reason = f": {attempt['reason']}" if attempt["reason"] else ""
    return f"#{attempt['card']} {attempt['outcome'] or 'under way'}{reason} ({usage.summary(attempt['usage'])})"


def _axis(first: float, last: float) -> tuple[int, int, int]:
    """Its start, its end and the step between its labels. The end moves by jumps, so rows are seldom redrawn."""
    step = next((step for step in _STEPS if last - first <= step * _MOST_STEPS), _STEPS[-1])
    jump = step // 3
    return _floor(first, jump) - jump, _floor(last, jump) + 2 * jump, step


def _floor(moment: float, step: int) -> int:
    """The latest local time, up to the moment, that is a whole number of steps."""
    return int(moment) - (int(moment) + time.localtime(moment).tm_gmtoff) % step
