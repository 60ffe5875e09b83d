"""Finding the new links that would close a cycle, through blockers and parents."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Literal, NamedTuple


class Link(NamedTuple):
    card: str
    field: Literal["blocked_by", "parent"]
    other: str


_Moment = tuple[str, bool]
"""A node of the graph: a card's start (False) or its end (True)."""
_Step = tuple[_Moment, Link | None]


def of(id: str, fields: Mapping[str, object]) -> Iterator[Link]:
    if isinstance(parent := fields.get("parent"), str) and parent:
        yield Link(id, "parent", parent)
    if isinstance(blocked_by := fields.get("blocked_by"), list):
        yield from (Link(id, "blocked_by", other) for other in blocked_by)


def closing_cycles(links: Iterable[Link], new: Collection[Link]) -> dict[Link, list[str]]:
    """The links of `new` to leave out, each with some of the cards on its cycle. A blocker goes before a parent.

    A card starts after its parent has started and its blockers have ended, and ends after its children have.
    """
    waits: dict[_Moment, list[_Step]] = {}
    for link in links:
        if link.field == "parent":
            waits.setdefault((link.other, True), []).append(((link.card, True), link))
        waits.setdefault((link.card, False), []).append(((link.other, link.field == "blocked_by"), link))

    def steps(moment: _Moment) -> Iterator[_Step]:
        if moment[1]:
            yield (moment[0], False), None
        yield from waits.get(moment, ())

    broken: dict[Link, list[str]] = {}
    cleared: set[_Moment] = set()
    for start in waits:
        path: list[_Step] = [(start, None)]
        depth_of, untried = {start: 0}, [steps(start)]
        while path and start not in cleared:
            moment, by = next(untried[-1], (None, None))
            if moment is None:
                cleared.add(path[-1][0])
                keep = len(path) - 1
            elif moment in cleared or by in broken:
                continue
            elif moment not in depth_of:
                depth_of[moment] = len(path)
                path.append((moment, by))
                untried.append(steps(moment))
                continue
            else:
                path.append((moment, by))
                keep = _break(path, depth_of[moment] + 1, new, broken)
                path.pop()
            # What was reached through a link that is now left out must be searched again.
            while len(path) > keep:
                del depth_of[path.pop()[0]]
                untried.pop()
    return broken


def _break(path: list[_Step], first: int, new: Collection[Link], broken: dict[Link, list[str]]) -> int:
    """Leave out one link of the cycle `path[first:]`, and return how much of the path still stands."""
    for field in ("blocked_by", "parent"):
        for depth in range(len(path) - 1, first - 1, -1):
            if (link := path[depth][1]) and link.field == field and link in new:
                broken[link] = list(dict.fromkeys(moment[0] for moment, _ in path[first : first + 24]))
                return depth
    return len(path)  # The board had this cycle before.
