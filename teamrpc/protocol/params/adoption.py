"""Params for taking in another tool's backlog."""

from typing import Annotated, NotRequired, TypedDict

from teamrpc.protocol.params import Cursor


class AdoptParams(TypedDict):
    text: Annotated[str, "the next part of a JSON list of backlogs, as docs/adopt.md describes it"]
    cursor: NotRequired[Cursor]
    more: NotRequired[Annotated[bool, "another part follows"]]
