"""Params for sending and reading mail, and for listening."""

from typing import Annotated, NotRequired, TypedDict

from teamrpc.protocol.params import Cursor, Key, Limit, Timeout
from teamrpc.protocol.vocabulary import Listening


class SendParams(TypedDict):
    to: Annotated[str, "a member's name, owner, or all"]
    text: Annotated[str, "the message"]
    card: NotRequired[Annotated[str | int, "the id of the card that it is about"]]
    key: NotRequired[Key]


class AskParams(TypedDict):
    to: Annotated[str, "a member's name, or owner"]
    question: NotRequired[Annotated[str, "what you want to know; left out, how the work stands"]]
    wait: NotRequired[Annotated[bool, "wait for the answer"]]
    timeout: NotRequired[Timeout]
    key: NotRequired[Key]


class AnswerParams(TypedDict):
    re: Annotated[int | str, "the id of the question"]
    text: Annotated[str, "the answer"]
    key: NotRequired[Key]


class InboxParams(TypedDict, total=False):
    sent: Annotated[bool, "the mail that you sent, and whether it was read"]
    read: Annotated[bool, "the mail that you have read in the last day"]
    limit: Limit
    cursor: Cursor


class MessageParams(TypedDict):
    id: Annotated[int | str, "the id of the message"]


class AckParams(TypedDict):
    ids: Annotated[list[int | str], "the ids of the messages"]
    key: NotRequired[Key]


class WaitParams(TypedDict, total=False):
    timeout: Timeout


class ListenParams(TypedDict, total=False):
    mode: Annotated[Listening, "on sends team/mail; wake also sends team/wake"]
    busy: Annotated[
        bool, "whether you are in the middle of a turn; wakes wait until you are not, and your lease runs on"
    ]
    cards: Annotated[bool, "under wake, be woken for a card that you can take while you have none; on by default"]
    changes: Annotated[bool, "also send team/changed"]
