"""Params for adding, editing and listing cards."""

from typing import Annotated, NotRequired, TypedDict

from teamrpc.protocol.card_fields import Given
from teamrpc.protocol.params import CardParams, Cursor, Key, Limit
from teamrpc.protocol.vocabulary import ShownLane


class _Title(TypedDict):
    title: Annotated[str, "what is to be done, in one line"]


class AddParams(_Title, Given, total=False):
    id: Annotated[str | int, "an id of your own choosing; left out, the next number"]
    key: Key


class _NewTitle(CardParams, total=False):
    title: Annotated[str, "what is to be done, in one line"]


class EditParams(_NewTitle, Given):
    pass


class NoteParams(CardParams):
    text: Annotated[str, "the note"]
    key: NotRequired[Key]


class ListParams(TypedDict, total=False):
    lane: Annotated[ShownLane, "only this lane"]
    holder: Annotated[str, "only this member's cards"]
    ready: Annotated[bool, "only backlog cards that wait on nothing"]
    text: Annotated[str, "only cards with this text in their id, title or description"]
    limit: Limit
    cursor: Cursor


class PageParams(TypedDict, total=False):
    cursor: Cursor
