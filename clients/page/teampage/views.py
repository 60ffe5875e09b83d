"""What an address shows: a tab, and perhaps a card over it. Each is read from the board and rendered whole."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, TypedDict
from uuid import uuid4

from teampage import forms
from teampage.connections import Connections
from teampage.rendering import render
from teampage.row_cache import RowCache
from teamrpc.protocol.refusal import Refusal

LANES = ("backlog", "plan", "execute", "blocked", "review", "done")
_CARDS_IN_A_LANE = 30
_CARDS_ON_A_PAGE = 120
_MOST_RELATED = 20
_UP_TO_THE_MINUTE = len("2027-01-01T00:00")


class View(TypedDict):
    title: str
    page: str
    card: str


async def view(connections: Connections, tab: str, query: Mapping[str, str], cache: RowCache) -> View:
    round = await (connections.reader.round(limit=1) if tab == "board" else connections.reader.round())
    common = {"round": round, "now": round["now"], "connections": connections, "tab": tab, "LANES": LANES}
    if tab == "board":
        page = render("board.html", **common, **await _lanes(connections, query))
    else:
        cache.begin((connections.name, round["now"][:_UP_TO_THE_MINUTE]))  # Each minute, every age is drawn again.
        page = render("team.html", **common, drawn=cache)
    count = round["counts"]["needs_you"]
    return {
        "title": f"{f'({count:,}) ' if count else ''}{round['project']} · {tab.title()}",
        "page": page,
        "card": await _card(connections, query["card"], common) if query.get("card") else "",
    }


async def _lanes(connections: Connections, query: Mapping[str, str]) -> dict[str, Any]:
    filters = {name: query[name].strip() for name in ("text", "holder") if query.get(name, "").strip()}
    only = query.get("lane")
    paging = {"limit": _CARDS_ON_A_PAGE, "cursor": query.get("cursor")} if only else {"limit": _CARDS_IN_A_LANE}
    values: dict[str, Any] = {"filters": filters, "only": only, "lanes": {}, "refusal": None}
    try:
        lanes = [only] if only else LANES
        values["lanes"] = {
            lane: await connections.reader.call("list", {"lane": lane, **filters, **paging}) for lane in lanes
        }
    except Refusal as refusal:
        values["refusal"] = refusal
    return values


async def _card(connections: Connections, id: str, common: Mapping[str, Any]) -> str:
    try:
        shown = await connections.reader.show(card=id)
        history = await connections.reader.log(card=id, limit=100)
    except Refusal as refusal:
        return render("card.html", card=None, refusal=refusal)
    related = {}
    for other in (*shown["card"]["blocked_by"][:_MOST_RELATED], *shown["holds_up"][:_MOST_RELATED]):
        with suppress(Refusal):  # A blocker need not be on the board.
            related[other] = (await connections.reader.show(card=other))["card"]
    return render("card.html", **common, **shown, history=history, related=related, most=_MOST_RELATED)


async def form(connections: Connections, method: str, query: Mapping[str, str]) -> str:
    """A form is rendered once, and never refreshed: what is signed is the rev that it shows."""
    shape = forms.named(method)
    values: dict[str, Any] = {**query, "key": uuid4().hex}
    card = (await connections.reader.show(card=query.get("card", "")))["card"] if "card" in shape.about else None
    if card:
        values |= {"card": card["id"], "rev": card["rev"]}
    if card and shape.amends:
        values |= {**card, **(card["contract"] or {}), "blocked_by": ", ".join(card["blocked_by"])}
    asks_whom = any(field.kind == "member" for field in shape.fields)
    agents = (await connections.reader.round(limit=1))["agents"] if asks_whom else []
    return render(
        "form.html", method=method, form=shape, values=values, card=card, agents=agents, connections=connections
    )
