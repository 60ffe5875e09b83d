"""What an address shows: a tab, and perhaps a card over it. Each is read from the board and rendered whole."""

from collections.abc import Mapping
from contextlib import suppress
from typing import TypedDict
from uuid import uuid4

from teampage import forms
from teampage.connections import Connections
from teampage.rendering import render
from teampage.row_cache import RowCache
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.vocabulary import LANES

_CARDS_IN_A_LANE = 30
_CARDS_ON_A_PAGE = 120
_MOST_RELATED = 20
_UP_TO_THE_MINUTE = len("2027-01-01T00:00")


class View(TypedDict):
    title: str
    page: str
    card: str


async def view(connections: Connections, tab: str, query: Mapping[str, str], cache: RowCache) -> View:
    round = await (connections.reader.glance() if tab == "board" else connections.reader.round())
    shared = {"round": round, "now": round["now"], "connections": connections, "tab": tab}
    if tab == "board":
        page = render("board.html", **shared, **await _lanes(connections, query))
    else:
        cache.begin((connections.name, round["now"][:_UP_TO_THE_MINUTE]))  # Each minute, every age is rendered again.
        page = render("team.html", **shared, row_cache=cache)
    count = round["counts"]["needs_you"]
    return {
        "title": f"{f'({count:,}) ' if count else ''}{round['project']} · {tab.title()}",
        "page": page,
        "card": await _card(connections, query["card"], shared) if query.get("card") else "",
    }


async def _lanes(connections: Connections, query: Mapping[str, str]) -> dict[str, object]:
    filters = {name: query[name].strip() for name in ("text", "holder") if query.get(name, "").strip()}
    only = query.get("lane")
    # `call` and not `list`: the lane is whatever the address says, and the board refuses one that does not exist.
    paging = {"limit": _CARDS_ON_A_PAGE, "cursor": query.get("cursor")} if only else {"limit": _CARDS_IN_A_LANE}
    values: dict[str, object] = {"filters": filters, "only": only, "lanes": {}, "refusal": None}
    try:
        lanes = [only] if only else LANES
        values["lanes"] = {
            lane: await connections.reader.call("list", {"lane": lane, **filters, **paging}) for lane in lanes
        }
    except Refusal as refusal:
        values["refusal"] = refusal
    return values


async def _card(connections: Connections, id: str, shared: Mapping[str, object]) -> str:
    try:
        shown = await connections.show(id)
        history = await connections.reader.log(card=id, limit=100)
    except Refusal as refusal:
        return render("card.html", **shared, card=None, refusal=refusal)
    related = {}
    for other in (*shown["card"]["blocked_by"][:_MOST_RELATED], *shown["holds_up"][:_MOST_RELATED]):
        with suppress(Refusal):  # A blocker need not be on the board.
            related[other] = (await connections.reader.show(card=other))["card"]
    return render("card.html", **shared, **shown, history=history, related=related, most=_MOST_RELATED)


async def form(connections: Connections, method: str, query: Mapping[str, str]) -> str:
    """A form's HTML. It is never refreshed, so a signature is for the rev that the user saw."""
    definition = forms.named(method)
    values: dict[str, object] = {**query, "key": uuid4().hex}
    card = (await connections.reader.show(card=query.get("card", "")))["card"] if "card" in definition.hidden else None
    if card:
        values |= {"card": card["id"], "rev": card["rev"]}
    if card and definition.amends:
        values |= {**card, **(card["contract"] or {}), "blocked_by": ", ".join(card["blocked_by"])}
    asks_whom = any(field.kind == "member" for field in definition.fields)
    agents = (await connections.reader.glance())["agents"] if asks_whom else []
    return render(
        "form.html", method=method, form=definition, values=values, card=card, agents=agents, connections=connections
    )
