"""Params for adding, editing and listing cards."""

from typing import Annotated, NotRequired, TypedDict

from teamrpc.protocol.params import CardParams, Cursor, Key, Limit, Rev
from teamrpc.protocol.vocabulary import Lane, Status


class Given(TypedDict, total=False):
    """A card's fields, as `add`, `edit` and the task file take them."""

    priority: Annotated[str | int | float, "a number, a word such as high, or P0 to P4"]
    assignee: Annotated[str, "the member that pulls it"]
    milestone: Annotated[str | int, "a milestone's name"]
    deadline: Annotated[str, "a date, kept as typed"]
    parent: Annotated[str | int, "the id of the card that it is a part of"]
    labels: Annotated[list[str], "words to find it by"]
    blocked_by: Annotated[list[str | int], "ids of the cards that must land first"]
    repos: Annotated[list[str], "the repositories that a seat must have to pull it"]
    needs: Annotated[list[str], "what a seat must have to pull it"]
    description: Annotated[str, "the details, in as many lines as it takes"]
    status: Annotated[Status, "done adds a card that is finished already"]


class _Title(TypedDict):
    title: Annotated[str, "what is to be done, in one line"]


class AddParams(_Title, Given, total=False):
    id: Annotated[str | int, "an id of your own choosing; left out, the next number"]
    key: Key


class _NewTitle(CardParams, total=False):
    title: Annotated[str, "what is to be done, in one line"]


class EditParams(_NewTitle, Given, total=False):
    rev: Rev
    key: Key


class NoteParams(CardParams):
    text: Annotated[str, "the note"]
    rev: NotRequired[Rev]
    key: NotRequired[Key]


class ListParams(TypedDict, total=False):
    lane: Annotated[Lane, "only this lane"]
    holder: Annotated[str, "only this member's cards"]
    ready: Annotated[bool, "only backlog cards that wait on nothing"]
    parent: Annotated[str | int, "only this card's children"]
    label: Annotated[str, "only cards with this label"]
    text: Annotated[str, "only cards with this text in their id, title, description, notes or contract"]
    limit: Limit
    cursor: Cursor


class PageParams(TypedDict, total=False):
    cursor: Cursor


class MovesParams(TypedDict):
    cards: Annotated[list[str | int], "the ids of the cards; one that is not there is left out"]
