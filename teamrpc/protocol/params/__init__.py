"""Each method's params, in a file for each subject, so that a shell command builds only the classes that it needs.

A field is `Annotated[type, meaning]`. Help, the MCP tools and protocol.md all show that meaning.
"""

from functools import cache
from typing import Annotated, NotRequired, Required, TypedDict, get_args, get_origin

FROM_A_RUN = object()
"""Marks a field that reports a run of verify. Only the shell, which made the run, may fill it."""

CardId = Annotated[str | int, "a card's id"]
Cursor = Annotated[str, "where the last page ended, as its result gave it"]
Key = Annotated[str, "any text, such as a UUID; a second call with the same key is not carried out again"]
Limit = Annotated[int, "the most rows to return"]
Note = Annotated[str, "a note to leave on the card"]
Rev = Annotated[int, "the card's rev when you looked at it"]
Since = Annotated[str, "a duration such as 12h, or a time"]
Timeout = Annotated[str | float, "give up waiting after this duration, or this many seconds"]


class NoParams(TypedDict):
    pass


class CardParams(TypedDict):
    card: CardId


class KeyParams(TypedDict, total=False):
    key: Key


class ActParams(CardParams, total=False):
    rev: Rev
    key: Key


class MoveParams(CardParams, total=False):
    note: Note
    rev: Rev
    key: Key


class Field:
    def __init__(self, kind: object, meaning: str, required: bool, from_a_run: bool) -> None:
        self.kind = kind
        """A type, such as `list[str]`."""
        self.meaning, self.required, self.from_a_run = meaning, required, from_a_run


def origin(kind: object) -> object:
    """`list` for `list[str]`, and so on."""
    return get_origin(kind)


@cache
def fields(shape: type) -> dict[str, Field]:
    """The fields of a TypedDict, in their order."""
    found = {}
    for name, kind in shape.__annotations__.items():
        if origin(kind) in (Required, NotRequired):
            [kind] = get_args(kind)
        kind, meaning, *marks = get_args(kind) if origin(kind) is Annotated else (kind, "")
        found[name] = Field(kind, meaning, name in vars(shape)["__required_keys__"], FROM_A_RUN in marks)
    return found
