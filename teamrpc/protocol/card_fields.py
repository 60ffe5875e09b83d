"""A record: the part of a card that a source, or `add`, supplies. Its form, and the order that it is pulled in."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from teamrpc.protocol.limits import LONGEST_TITLE, text_fault
from teamrpc.protocol.text import quoted

TEXTS = ("priority", "assignee", "milestone", "deadline", "url")
LISTS = ("blocked_by", "repos", "needs")
FIELDS = ("id", "title", *TEXTS, *LISTS, "description", "status")
STATUSES = ("open", "done")

PRIORITY_WORDS = {
    word: level
    for level, words in enumerate(("p0 urgent critical", "p1 high", "p2 medium normal", "p3 low", "p4"))
    for word in words.split()
}


class BadField(ValueError):
    def __init__(self, field: str, reason: str) -> None:
        super().__init__(f"{field.replace('_', '-')} {reason}")
        self.field = field


def card_id(value: object) -> str:
    return str(value).strip().removeprefix("#")


@lru_cache(maxsize=1)
def _id_pattern() -> "re.Pattern[str]":
    return re.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,80}")


def is_id(text: str) -> bool:
    return bool(_id_pattern().fullmatch(text))


def _checked_id(field: str, value: object) -> str:
    id = card_id(value)
    if not is_id(id):
        raise BadField(field, f"{quoted(id)} must be 1 to 81 letters, digits, dots, dashes or underscores")
    return id


def _one_line(field: str, value: object) -> str:
    text = str(value).strip()
    if len(text) > LONGEST_TITLE:
        raise BadField(field, f"has {len(text):,} characters; the limit is {LONGEST_TITLE}")
    if not text.isprintable() and (fault := "must be one line" if len(text.splitlines()) > 1 else text_fault(text)):
        raise BadField(field, fault)
    return text


def clean(field: str, value: Any) -> Any:
    """A field in its stored form, or None when it says nothing."""
    if field == "id":
        return _checked_id(field, value)
    if field == "description":
        if fault := text_fault(value):
            raise BadField(field, fault)
        return value.strip("\n") if value.strip() else None
    if field == "blocked_by":
        ids = [_checked_id(field, word) for item in value for word in str(item).replace(",", " ").split()]
        return list(dict.fromkeys(ids)) or None
    if field in LISTS:
        words = [word for item in value for part in str(item).split(",") if (word := _one_line(field, part))]
        return list(dict.fromkeys(words)) or None
    text = _one_line(field, value)
    if field == "title" and not text:
        raise BadField(field, "is required")
    if field == "status":
        if text and text.lower() not in STATUSES:
            raise BadField(field, f"must be open or done, not {quoted(text)}")
        return "done" if text.lower() == "done" else None
    return text or None


def columns(record: Mapping[str, Any]) -> dict[str, Any]:
    """A clean record as a card's columns."""
    fields = {name: record[name] for name in (*TEXTS, *LISTS, "status") if record.get(name) is not None}
    return {"title": record["title"], "fields": fields, "description": record.get("description")}


@lru_cache(maxsize=256)
def priority_rank(priority: str) -> str:
    """A text that sorts numbers first, then the usual words by meaning, then other words."""
    word = priority.casefold()
    if word in PRIORITY_WORDS:
        return f"2{PRIORITY_WORDS[word]}"
    if re.fullmatch(r"[+-]?([0-9]{1,15}(\.[0-9]*)?|\.[0-9]+)", word):
        return f"1{round(float(word) * 10**6) + 10**22:023}"
    return f"3{word}"


def pool(fields: Mapping[str, Any]) -> str:
    """Who may pull a card: its assignee, then all that it requires. Cards of one pool are all takeable or all not."""
    required = {word.casefold() for name in ("needs", "repos") for word in fields.get(name, ())}
    return "\n".join([fields.get("assignee", "").removeprefix("@").lower(), *sorted(required)])
