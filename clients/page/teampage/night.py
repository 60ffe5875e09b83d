"""The Night tab: what has happened since a moment. static/night.js chooses the moment at which the user last looked."""

import time
from datetime import datetime

from starlette.datastructures import QueryParams

from teampage import timeline
from teampage.connections import Connections
from teamrpc.protocol import times
from teamrpc.protocol.refusal import Invalid, Refusal
from teamshell.render import usage

_MOST_LISTED = 60


async def read(connections: Connections, query: QueryParams) -> dict[str, object]:
    values: dict[str, object] = {
        "night": None,
        "refusal": None,
        "look": query.get("look", ""),
        "chosen": query.get("since", ""),
    }
    if not (query.get("from") or query.get("since")):
        return values
    try:
        night = await connections.reader.timeline(since=_local(query["from"]) if query.get("from") else query["since"])
    except Refusal as refusal:
        return {**values, "refusal": refusal}
    start = time.localtime(times.moment(night["since"]))
    return {
        **values,
        "night": night,
        "chart": timeline.chart(night),
        "start": time.strftime("%a %d %b, %H:%M %Z", start),
        "start_field": time.strftime("%Y-%m-%dT%H:%M", start),
        "clock": timeline.clock,
        "spent": usage.summary,
        "most": _MOST_LISTED,
    }


def _local(typed: str) -> str:
    """The form's time is in the zone in which the page shows all times."""
    try:
        return times.rfc3339(datetime.fromisoformat(typed).timestamp())
    except (ValueError, OverflowError):
        raise Invalid("params.time", "that start is not a date and time", "choose another") from None
