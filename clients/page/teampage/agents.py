"""The Agents tab: each member's card, its last words, its attempts, and what holds it up."""

from starlette.datastructures import QueryParams

from teampage.connections import Connections
from teamshell.render import usage

_HOURS = 24


async def read(connections: Connections, query: QueryParams) -> dict[str, object]:
    roster = await connections.reader.roster(since=f"{_HOURS}h")
    return {"roster": roster["members"], "hours": _HOURS, "spent": usage.summary}
