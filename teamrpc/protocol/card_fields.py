"""A card's own fields: those that a source or `add` supplies, as opposed to its lane and holder.

A new field is a line in `Stored`, in `Shown` and in `params.cards.Given`. Everything else follows from those.
"""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Literal, TypedDict, cast, get_args

from teamrpc.protocol.limits import LONGEST_TITLE, text_fault
from teamrpc.protocol.text import quoted
from teamrpc.protocol.vocabulary import Status


class Stored(TypedDict, total=False):
    """As the store and an export keep them. Title and description have columns of their own."""

    priority: str
    assignee: str
    milestone: str
    deadline: str
    url: str
    parent: str
    labels: list[str]
    blocked_by: list[str]
    repos: list[str]
    needs: list[str]
    status: Literal["done"]
    unseen_children: Literal["open"]
    """Its tracker has open sub-issues of it that are not on the board."""


class Shown(TypedDict):
    """As results give them, in the order in which they are printed."""

    priority: str | None
    assignee: str | None
    milestone: str | None
    deadline: str | None
    parent: str | None
    labels: list[str]
    blocked_by: list[str]
    repos: list[str]
    needs: list[str]
    description: str | None
    url: str | None


class Content(TypedDict):
    """The columns of a card that hold its fields."""

    title: str
    fields: Stored
    description: str | None


TEXTS = tuple(name for name, kind in Stored.__annotations__.items() if kind is str)
LISTS = tuple(name for name, kind in Stored.__annotations__.items() if kind == list[str])
FIELDS = ("id", "title", *TEXTS, *LISTS, "description", "status")

Record = dict[str, str | list[str] | None]
"""Fields by name, each as `clean` gives it."""


class BadField(ValueError):
    def __init__(self, field: str, reason: str) -> None:
        super().__init__(f"{field.replace('_', '-')} {reason}")
        self.field = field


class TooLong(BadField):
    pass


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
        raise TooLong(field, f"has {len(text):,} characters; the limit is {LONGEST_TITLE}")
    if not text.isprintable() and (fault := "must be one line" if len(text.splitlines()) > 1 else text_fault(text)):
        raise BadField(field, fault)
    return text


def clean(field: str, value: object) -> str | list[str] | None:
    """A field in its stored form, or None when it says nothing."""
    if field == "id":
        return _checked_id(field, value)
    if field == "parent":
        return _checked_id(field, value) if str(value).strip() else None
    if field == "description":
        if fault := text_fault(text := str(value)):
            raise BadField(field, fault)
        return text.strip("\n") if text.strip() else None
    if field == "blocked_by":
        ids = [_checked_id(field, word) for item in _items(value) for word in str(item).replace(",", " ").split()]
        return list(dict.fromkeys(ids)) or None
    if field in LISTS:
        words = [word for item in _items(value) for part in str(item).split(",") if (word := _one_line(field, part))]
        return list(dict.fromkeys(words)) or None
    text = _one_line(field, value)
    if field == "title" and not text:
        raise BadField(field, "is required")
    if field == "status":
        if text and text.lower() not in get_args(Status):
            raise BadField(field, f"must be open or done, not {quoted(text)}")
        return "done" if text.lower() == "done" else None
    return text or None


def _items(value: object) -> Iterable[object]:
    return value if isinstance(value, list) else [value]


def content(record: Mapping[str, object]) -> Content:
    """A clean record as a card's columns."""
    fields = {name: record[name] for name in Stored.__annotations__ if record.get(name) is not None}
    return cast(Content, {"title": record["title"], "fields": fields, "description": record.get("description")})


def shown(fields: Stored, description: str | None) -> Shown:
    values = {**_NOTHING, **fields}
    for name in LISTS:
        values[name] = values[name] or []
    values["description"] = description
    values.pop("unseen_children", None)
    return cast(Shown, values)


_NOTHING: dict[str, object] = dict.fromkeys((*TEXTS, *LISTS))
