"""The Plan tab: a picture of each level of the plan, and what it leaves out."""

from typing import NamedTuple

from starlette.datastructures import QueryParams

from teampage import layout
from teampage.connections import Connections
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.results import Level, Outline, Planned

_MOST_SETTLED = 20


class Picture(NamedTuple):
    parent: Planned | None
    cards: dict[str, Planned]
    layout: layout.Layout
    counts: dict[str, int]
    folded: int
    """How many landed cards are not drawn."""
    beyond: int
    """How many others are not."""
    unfolds: bool
    """Some of the landed ones could be."""
    on_chain: frozenset[str]


async def read(connections: Connections, query: QueryParams) -> dict[str, object]:
    place = {name: query[name] for name in ("under", "cursor", "landed") if query.get(name)}
    params = {param: place[name] for name, param in (("under", "card"), ("cursor", "cursor")) if name in place}
    try:
        outline: Outline = await connections.reader.call("outline", params)
    except Refusal as refusal:
        return {"refusal": refusal, "place": place}
    levels, top, chain = outline["levels"], outline["card"], frozenset(outline["chain"])
    known = {card["id"]: card for level in levels for card in level["cards"]}
    unfolded = "landed" in place or "cursor" in place
    pictures = [_picture(levels[0], top, chain, unfolded)]
    pictures += [_picture(level, known[level["parent"] or ""], chain, False) for level in levels[1:]]
    drawn = sum(len(each.cards) for each in pictures)
    return {"refusal": None, "place": place, "outline": outline, "pictures": pictures, "drawn": drawn}


def _picture(level: Level, parent: Planned | None, chain: frozenset[str], unfolded: bool) -> Picture:
    """Landed cards that no unfinished card names as a blocker are folded away, once there are many."""
    cards = {card["id"]: card for card in level["cards"]}
    unfinished = {id: card for id, card in cards.items() if card["stage"] != "done" or card["open_children"]}
    needed = set(unfinished).union(*(card["blocked_by"] for card in unfinished.values()))
    if folds := bool(not unfolded and unfinished and len(cards.keys() - needed) > _MOST_SETTLED):
        cards = {id: card for id, card in cards.items() if id in needed}
    edges = tuple((other, id) for id, card in cards.items() for other in card["blocked_by"] if other in cards)
    counts = level["counts"]
    folded = counts.get("done", 0) - sum(card["stage"] == "done" for card in cards.values())
    beyond = sum(counts.values()) - len(cards) - folded
    return Picture(
        parent, cards, layout.lay_out(tuple(cards), edges), counts, folded, beyond, folds, chain.intersection(cards)
    )
