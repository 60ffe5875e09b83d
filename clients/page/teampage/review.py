"""The review of one card: its work as it was when the page was opened, beside the card as it is now."""

import asyncio
import re
from collections.abc import Mapping
from urllib.parse import urlencode

from markupsafe import Markup

from teampage import offers
from teampage.connections import Connections
from teampage.diff import changed_files, clone
from teamrpc.protocol.refusal import Invalid, Refusal
from teamrpc.protocol.results import Card, Note

_BLOB = re.compile(r"([0-9a-f]{40}|[0-9a-f]{64})?")


def version(card: Card) -> str:
    """Names the work that a signature would be for. A form carries it as `seen`."""
    return (card["work"] and card["work"]["commit"]) or ("submitted" if card["lane"] in ("review", "done") else "open")


def refuse_unseen_work(card: Card, query: Mapping[str, str]) -> None:
    if query.get("seen", version(card)) != version(card):
        message = f"the work on #{card['id']} is no longer what this page shows"
        raise Refusal("page.unseen-work", message, "reload the page, and read it as it is now")


async def read_work(connections: Connections, query: Mapping[str, str]) -> tuple[dict[str, object], dict[str, str]]:
    card = (await connections.reader.show(card=query.get("of", "")))["card"]
    try:
        shown = await asyncio.to_thread(_work, connections.root, card)
    except Refusal as refusal:
        shown = {"refusal": refusal}
    return {"changes": {"card": card, **shown}}, {"seen": version(card)}


def _work(root: str, card: Card) -> dict[str, object]:
    work = clone.work_of(root, card)
    if isinstance(work, str) or not work.edits:
        return {"nothing": work if isinstance(work, str) else f"#{card['id']} has no changes of its own"}
    return {"work": work, "files": changed_files.listed(root, work.edits), "address": _address}


async def read(connections: Connections, query: Mapping[str, str]) -> dict[str, object]:
    reader = connections.reader
    card = (await reader.card(card=query.get("of", "")))["card"]
    return {
        "card": card,
        "seen": query.get("seen"),
        "version": version(card),
        "rejection": await _last_rejection(connections, card),
        "card_offers": offers.Offers(connections, await connections.moves([card["id"]])),
    }


async def _last_rejection(connections: Connections, card: Card) -> Note | None:
    """A rejection's reason, or a failed review's output, is the note that was written with it."""
    events = (await connections.reader.log(card=card["id"], limit=100))["events"]
    times = [event["at"] for event in events if event["kind"] == "rejected"]
    return next((note for note in card["notes"] if note["at"] in times[-1:]), None)


def _address(file: changed_files.File) -> str:
    """Of `lines`. The name only chooses the colours."""
    name = file.path.rpartition("/")[2].encode(errors="replace")
    return "/lines?" + urlencode({"old": file.blobs[0], "new": file.blobs[1], "name": name})


async def lines(connections: Connections, query: Mapping[str, str]) -> Markup:
    """A file's lines. They are asked for by the ids of its versions, so they cannot have changed meanwhile."""
    blobs = query.get("old", ""), query.get("new", "")
    if not all(map(_BLOB.fullmatch, blobs)):
        raise Invalid("page.invocation", "a version of a file is named by its full id", "reload the page")
    return await asyncio.to_thread(
        changed_files.opened, connections.root, query.get("name", ""), blobs, "whole" in query
    )
