"""A client's text as backlogs whose records fit on cards. What does not fit a field moves into the description."""

import json
import re
from dataclasses import dataclass, field

import cattrs

from teamrpc.board.model import Card
from teamrpc.board.transfer.export_format import Seen
from teamrpc.protocol import card_fields
from teamrpc.protocol.backlogs import Backlog, Comment, Record, Skipped
from teamrpc.protocol.limits import LARGEST_TEXT, LONGEST_TITLE
from teamrpc.protocol.refusal import Invalid
from teamrpc.protocol.text import clip, gist, quoted
from teamrpc.protocol.validate import structure

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


@dataclass(eq=False)
class Entry:
    """A record, and what one run finds out about it."""

    record: Record
    parent: "Entry | None" = None
    id: str = ""
    """Its card's; empty if it gets none."""
    card: Card | None = None
    seen: Seen | None = None
    """The record as an earlier run took it in."""
    has_part_under_way: bool = False
    """Whether a card below its own is held, or has work that has not landed."""
    values: card_fields.Record = field(default_factory=dict)
    """Its card's fields, as the source has them now."""

    @property
    def is_wanted(self) -> bool:
        return self.record["state"] not in ("cancelled", "excluded")

    @property
    def name(self) -> str:
        return f"#{self.id}" if self.id else self.record["id"] or quoted(self.record["title"])

    def remark(self, text: str) -> Skipped:
        return {"where": self.record["where"], "reason": f"{self.name} {text}"}


def parse(text: bytes) -> tuple[list[Backlog], list[Skipped]]:
    try:
        backlogs = structure(json.loads(text), list[Backlog])
    except (ValueError, TypeError, RecursionError, cattrs.BaseValidationError) as error:
        cause = cattrs.transform_error(error)[0] if isinstance(error, cattrs.BaseValidationError) else str(error)
        raise Invalid("adopt.text", f"text is not a list of backlogs: {gist(cause)}", "see docs/adopt.md") from None
    if len({(each["kind"], each["path"], each["part"]) for each in backlogs}) < len(backlogs):
        raise Invalid("adopt.text", "text has one backlog twice", "send it once")
    skipped: list[Skipped] = []
    for backlog in backlogs:
        backlog["records"] = [record for record in backlog["records"] if _fit(record, skipped)]
        _inherit(backlog["records"])
    return backlogs, skipped


def _fit(record: Record, skipped: list[Skipped]) -> bool:
    """Mend the record in place, and say whether it can be a card."""

    def storable(text: str) -> str:
        if not _UNSTORABLE.search(text):
            return text
        reason = "it has a NUL or bytes that are not UTF-8, which became \ufffd; save the file as UTF-8"
        if skipped[-1:] != [remark := Skipped(where=record["where"], reason=reason)]:
            skipped.append(remark)
        return _UNSTORABLE.sub("\ufffd", text)

    title, text = storable(record["title"]).strip(), storable(record.get("description", ""))
    first_line = " ".join("".join(title.splitlines()[:1]).split())
    if not first_line and record["state"] != "excluded":
        skipped.append({"where": record["where"], "reason": f"{record['id'] or 'it'} has no title"})
        return False
    record["id"], record["why"] = storable(record["id"]), storable(record.get("why") or record["state"])
    record["title"] = clip(first_line, LONGEST_TITLE)
    parts = [title if title.split() != record["title"].split() else "", text]
    record["labels"] = [label for each in record.get("labels", ()) if _fits("labels", label := storable(each), parts)]
    priority, milestone = storable(record.get("priority", "")), storable(record.get("milestone", ""))
    record["priority"] = priority if _fits("priority", priority, parts) else ""
    record["milestone"] = milestone if _fits("milestone", milestone, parts) else ""
    record["description"], *overflow = _pieces("\n\n".join(filter(None, parts)))
    if overflow:
        reason = "its description is over 256 KiB, so the rest is in its notes"
        skipped.append({"where": record["where"], "reason": reason})
    comments: list[Comment] = [{"text": piece, "author": "", "at": ""} for piece in overflow]
    for comment in record.get("comments", ()):
        author = gist(storable(comment["author"]), 80)
        pieces = _pieces(storable(comment["text"]))
        comments += [{"text": piece, "author": author, "at": comment["at"]} for piece in pieces if piece.strip()]
    record["comments"] = comments
    return True


def _fits(name: str, value: str, description: list[str]) -> bool:
    try:
        card_fields.clean(name, value)
    except card_fields.BadField:
        description.append(f"{name.capitalize()}: {value}")
        return False
    return True


def _pieces(text: str) -> list[str]:
    """Each is within the limit on a text, however it is encoded."""
    if len(text.encode()) <= LARGEST_TEXT:
        return [text]
    return [text[start : start + LARGEST_TEXT // 4] for start in range(0, len(text), LARGEST_TEXT // 4)]


def by_ref(records: list[Record]) -> dict[str, int]:
    """The place of the record that each name in a link means."""
    return {record["ref"]: place for place, record in reversed(list(enumerate(records))) if record["ref"]}


def _inherit(records: list[Record]) -> None:
    """Pass priorities down to children that have none, and cancel the unfinished children of what is cancelled."""
    places, children = by_ref(records), dict[int | None, list[int]]()
    for place, record in enumerate(records):
        children.setdefault(places.get(record.get("parent", "")), []).append(place)
    pending = children.get(None, [])
    while pending:
        parent = records[place := pending.pop()]
        for child in (records[each] for each in children.get(place, ())):
            child["priority"] = child["priority"] or parent["priority"]
            if child["state"] in ("open", "deferred") and parent["state"] == "cancelled":
                child["state"] = parent["state"]
                child["why"] = f"part of {parent['id'] or quoted(parent['title'])}, which is cancelled"
        pending += children.get(place, ())
