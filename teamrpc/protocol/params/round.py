"""Params for the round and the log."""

from typing import Annotated, TypedDict

from teamrpc.protocol.params import Cursor, Limit, Since


class RoundParams(TypedDict, total=False):
    limit: Limit
    since: Since


class LogParams(TypedDict, total=False):
    card: Annotated[str | int, "only the events of the card with this id"]
    since: Since
    limit: Limit
    cursor: Cursor
