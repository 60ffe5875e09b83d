"""Where the cards of a graph stand: each below those that it waits on, in rows of a limited width.

It sees only ids and edges, so no change of a title, lane or holder moves a card, or lays the graph out again.
"""

from collections import Counter
from functools import lru_cache
from statistics import fmean
from typing import NamedTuple

MOST_COLUMNS = 6
# A cell is 100 by 100. Its card fills the top, and leaves a gutter at each side; plan.css has the same proportions.
_CARD_HEIGHT = 70
_TRACKS = (0, -2, 2, -1, 1)

Edge = tuple[str, str]
"""A card, and one that waits on it."""


class Line(NamedTuple):
    start: str
    end: str
    path: str


class Graph(NamedTuple):
    """Cards that edges connect."""

    columns: int
    rows: list[dict[str, int]]
    """The column of each card, from left to right."""
    lines: list[Line]


class Layout(NamedTuple):
    graphs: list[Graph]
    loose: list[str]
    """The cards with no edge."""


@lru_cache(maxsize=256)
def lay_out(cards: tuple[str, ...], edges: tuple[Edge, ...]) -> Layout:
    """An edge that other edges imply is not drawn, nor is one that closes a cycle."""
    above = _direct_blockers(cards, edges)
    groups = _connected(cards, edges)
    graphs = [_graph({card: above[card] for card in above if card in group}) for group in groups if len(group) > 1]
    graphs.sort(key=lambda graph: -len(graph.rows))
    return Layout(graphs, [card for group in groups if len(group) == 1 for card in group])


def _connected(cards: tuple[str, ...], edges: tuple[Edge, ...]) -> list[set[str]]:
    group_of = {card: {card} for card in cards}
    for start, end in edges:
        small, large = sorted((group_of[start], group_of[end]), key=len)
        if small is not large:
            large |= small
            group_of |= dict.fromkeys(small, large)
    return [*{id(group): group for group in group_of.values()}.values()]


def _direct_blockers(cards: tuple[str, ...], edges: tuple[Edge, ...]) -> dict[str, list[str]]:
    """Each card comes after its blockers."""
    blockers: dict[str, list[str]] = {card: [] for card in cards}
    for start, end in edges:
        blockers[end].append(start)
    direct: dict[str, list[str]] = {}
    reach: dict[str, set[str]] = {}

    def visit(card: str) -> None:
        reach[card] = set()
        for other in blockers[card]:
            if other not in reach:
                visit(other)
        own = [other for other in dict.fromkeys(blockers[card]) if other in direct]
        implied = set[str]().union(*(reach[other] for other in own))
        direct[card], reach[card] = [other for other in own if other not in implied], implied.union(own)

    for card in cards:
        if card not in reach:
            visit(card)
    return direct


def _layers(above: dict[str, list[str]]) -> list[list[str]]:
    """A card stands just below its last blocker. One with no blocker stands just above the first that waits on it."""
    depth: dict[str, int] = {}
    for card, blockers in above.items():
        depth[card] = max((depth[other] + 1 for other in blockers), default=0)
    for card in [card for card in above if not above[card]]:
        depth[card] = min((depth[other] - 1 for other in above if card in above[other]), default=0)
    return [[card for card in above if depth[card] == layer] for layer in range(max(depth.values()) + 1)]


def _graph(above: dict[str, list[str]]) -> Graph:
    layers = _layers(above)
    columns = min(MOST_COLUMNS, max(map(len, layers)))
    cells: dict[str, tuple[int, int]] = {}
    rows: list[dict[str, int]] = []
    for layer in layers:
        wish = {card: fmean(cells[other][1] for other in above[card]) for card in layer if above[card]}
        for card in layer:
            if card not in wish:
                partners = [wish[each] for group in above.values() if card in group for each in group if each in wish]
                wish[card] = partners[0] if partners else (columns - 1) / 2
        ordered, depth = sorted(layer, key=wish.__getitem__), -(-len(layer) // columns)
        for part in range(depth):
            row = _spread({card: wish[card] for card in ordered[part::depth]}, columns)
            cells |= {card: (len(rows), column) for card, column in row.items()}
            rows.append(row)
    return Graph(columns, rows, _lines(above, cells))


def _spread(wish: dict[str, float], columns: int) -> dict[str, int]:
    """Columns in the same order, each near its wish. Cards with the same wish stand around it."""
    placed, free, rivals = {}, 0, Counter(wish.values())
    for index, (card, column) in enumerate(wish.items()):
        placed[card] = min(max(free, round(column - (rivals[column] - 1) / 2)), columns - len(wish) + index)
        free = placed[card] + 1
    return placed


def _lines(above: dict[str, list[str]], cells: dict[str, tuple[int, int]]) -> list[Line]:
    """A line that a card would hide goes down a gutter, on the track of the card that it comes from."""
    taken, lines = set(cells.values()), []
    tracks: dict[int, dict[str, int]] = {}
    for end, blockers in above.items():
        for start in blockers:
            (top, left), (bottom, right) = cells[start], cells[end]
            x, y, end_x, end_y = 100 * left + 50, 100 * top + _CARD_HEIGHT, 100 * right + 50, 100 * bottom
            path, last_gap = f"M{x} {y}", end_y - 100 + _CARD_HEIGHT
            if any((row, left) in taken for row in range(top + 1, bottom)):
                gutter = left + (right > left or (right == left == 0))
                users = tracks.setdefault(gutter, {})
                track = 100 * gutter + users.setdefault(start, _TRACKS[len(users) % len(_TRACKS)])
                path, x = path + _bend(x, y, track, 100 * top + 100), track
            lines.append(Line(start, end, f"{path}V{last_gap}{_bend(x, last_gap, end_x, end_y)}"))
    return lines


def _bend(x: int, y: int, end_x: int, end_y: int) -> str:
    return f"C{x} {end_y - 6} {end_x} {y + 6} {end_x} {end_y}"
