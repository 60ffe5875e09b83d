"""The table of tabs. Each has an address, a link in the bar, and the template of its name, which extends tab.html."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from starlette.datastructures import QueryParams

from teampage import agents, landing, night, plan, review
from teampage.connections import Connections
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.vocabulary import LANES

_CARDS_IN_A_LANE = 30
_CARDS_ON_A_PAGE = 120


class Tab(NamedTuple):
    path: str
    """Its address: up to 12 small letters."""
    title: str
    shortcut: str | None
    """A tab with no key has no link in the bar either."""
    read: Callable[[Connections, QueryParams], Awaitable[dict[str, object]]] | None = None
    """What its template needs besides the round."""
    shows_needs: bool = False
    """It draws the rows of NEEDS YOU, and so needs them all."""
    stylesheet: str | None = None
    """A file in static/ that only this tab loads."""
    script: str | None = None
    """Likewise, a module. The document gets the event `drawn` after each update."""
    read_once: Callable[[Connections, QueryParams], Awaitable[tuple[dict[str, object], dict[str, str]]]] | None = None
    """What only the first response has, and fields that are added to the query from then on, to say what that was."""
    reread: float = 5.0
    """Seconds between reads when no change is announced. Ages, stalls and leases change with time alone."""


async def _lanes(connections: Connections, query: QueryParams) -> dict[str, object]:
    filters = {name: query[name].strip() for name in ("text", "holder") if query.get(name, "").strip()}
    only = query.get("lane")
    cursors = query.getlist("cursor")  # One for each page before this one, which is the way back.
    paging = {"limit": _CARDS_ON_A_PAGE, "cursor": query.get("cursor")} if only else {"limit": _CARDS_IN_A_LANE}
    names = sorted((member["name"] for member in (await connections.reader.members())["members"]), key=str.lower)
    values: dict[str, object] = {"filters": filters, "only": only, "cursors": cursors, "names": names}
    try:
        # `call` and not `list`: the lane is whatever the address says, and the board refuses one that does not exist.
        lanes = {
            lane: await connections.reader.call("list", {"lane": lane, **filters, **paging})
            for lane in ([only] if only else LANES)
        }
        dropped = 0 if only else (await connections.reader.call("lines", {"lane": "dropped", **filters}))["total"]
    except Refusal as refusal:
        return {**values, "lanes": {}, "dropped": 0, "refusal": refusal}
    return {**values, "lanes": lanes, "dropped": dropped, "refusal": None}


TABS = {
    "team": Tab("", "Team", "t", shows_needs=True),
    "board": Tab("board", "Board", "b", _lanes),
    "landing": Tab("landing", "Landing", "l", landing.read, stylesheet="landing.css"),
    "review": Tab(
        "review", "Review", None, review.read, stylesheet="review.css", script="review.js", read_once=review.read_work
    ),
    "plan": Tab("plan", "Plan", "p", plan.read, stylesheet="plan.css", script="plan.js"),
    # A run stores its agents' words once a second, and announces none of them.
    "agents": Tab("agents", "Agents", "w", agents.read, stylesheet="agents.css", reread=1.0),
    "night": Tab("night", "Night", "s", night.read, stylesheet="night.css", script="night.js"),
}
