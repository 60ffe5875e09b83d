"""The Landing tab: the queue of done cards, and what has become of those that left it."""

from collections.abc import Mapping

from teampage import overlap_watch
from teampage.connections import Connections
from teamrpc.protocol.results import Queue, Queued
from teamrpc.protocol.text import card_list

_MOST_WAITING = 100
_MOST_LANDED = 12


async def read(connections: Connections, query: Mapping[str, str]) -> dict[str, object]:
    reader = connections.reader
    queue, works = await reader.queue(limit=_MOST_WAITING), (await reader.works())["cards"]
    day = await reader.round(since="24h", limit=_MOST_LANDED)
    (watch := overlap_watch.of(connections)).refresh(works, day["now"])
    running = [check for check in queue["checks"] if check["state"] == "running"]
    by_id = {each["card"]: each for each in works}
    checked = {id for check in running for id in check["cards"] if id in by_id and by_id[id]["lane"] == "done"}
    overlaps = watch.found["overlaps"] if watch.found else []
    return {
        "queue": queue,
        "works": by_id,
        "running": running,
        "checked": checked,
        "faults": [check for check in queue["checks"] if check["state"] != "running"],
        "waiting": [(each, *_why(each, queue)) for each in queue["cards"] if each["card"] not in checked],
        "returned": [each for each in works if each["work"]["returned"] and each["lane"] != "done"],
        "landed": day["outcome"]["landed"][::-1],
        "landed_count": day["counts"]["landed_since"],
        "watch": watch,
        "overlaps": [each for each in overlaps if all(id in by_id for id in each["cards"])],
    }


def _why(card: Queued, queue: Queue) -> tuple[str, bool]:
    """Why it waits, and whether somebody has to act on that."""
    if reason := card["held_back"] or card["waiting"]:
        return reason, True
    state = next((check["state"] for check in queue["checks"] if check["base"] == card["base"]), None)
    if state in ("red-base", "setup-failed"):
        return f"{card['base']} {'is red' if state == 'red-base' else 'cannot be set up'}", True
    if card["after"]:
        return f"it lands after {card_list(card['after'])}", False
    if not queue["lander"]:
        return "no lander is running", False
    return "it waits for the check under way" if state else "it is next", False
