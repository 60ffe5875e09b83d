"""What an address shows: a tab, and perhaps a card over it. Each is read from the board and rendered whole."""

from collections.abc import Mapping
from contextlib import suppress
from typing import TypedDict

from starlette.datastructures import QueryParams

from teampage import offers
from teampage.connections import Connections
from teampage.rendering import render
from teampage.row_cache import RowCache
from teampage.tabs import TABS
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.results import Round

_MOST_RELATED = 20
_UP_TO_THE_MINUTE = len("2027-01-01T00:00")


class View(TypedDict):
    title: str
    page: str
    card: str


async def first_view(connections: Connections, name: str, query: QueryParams) -> tuple[View, dict[str, str]]:
    """The view, and the fields that its stream is to add to the query."""
    read_once = TABS[name].read_once
    once, pinned = await read_once(connections, query) if read_once else ({}, {})
    return await view(connections, name, QueryParams([*query.multi_items(), *pinned.items()]), RowCache(), once), pinned


async def view(
    connections: Connections, name: str, query: QueryParams, cache: RowCache, once: Mapping[str, object] = {}
) -> View:
    tab = TABS[name]
    round = await (connections.reader.round() if tab.shows_needs else connections.reader.glance())
    offered = await offers.read(connections, round, rows=round["needs_you"] if tab.shows_needs else ())
    shared = {"round": round, "now": round["now"], "connections": connections, "tab": name}
    # Each minute, every age is rendered again.
    cache.begin((connections.name, offered.receivers, round["now"][:_UP_TO_THE_MINUTE]))
    own = await tab.read(connections, query) if tab.read else {}
    count = round["counts"]["needs_you"]
    return {
        "title": f"{f'({count:,}) ' if count else ''}{round['project']} · {tab.title}",
        "page": render(f"{name}.html", **shared, **own, **once, offers=offered, row_cache=cache),
        "card": await _card(connections, query["card"], round, shared) if query.get("card") else "",
    }


async def _card(connections: Connections, id: str, round: Round, shared: Mapping[str, object]) -> str:
    try:
        shown = await connections.reader.card(card=id)
        history = await connections.reader.log(card=id, limit=100)
    except Refusal as refusal:
        return render("card.html", **shared, offers=offers.Offers(connections), card=None, refusal=refusal)
    card, related = shown["card"], {}
    awaited = list(dict.fromkeys([*card["blocked_by"], *card["waits_on"]]))
    for other in (*awaited[:_MOST_RELATED], *shown["holds_up"][:_MOST_RELATED]):
        with suppress(Refusal):  # A blocker need not be on the board.
            related[other] = (await connections.reader.show(card=other))["card"]
    offered = await offers.read(connections, round, [card["id"]])
    needs_run = offered.allows("done", {"card": card["id"]}) and (await connections.reader.workspace())["verify"]
    task_file = (await connections.reader.overview())["task_file"] if card["source"] == "file" else None
    values = {"history": history, "related": related, "needs_run": needs_run, "task_file": task_file}
    return render("card.html", **shared, **shown, **values, awaited=awaited, offers=offered, most=_MOST_RELATED)
