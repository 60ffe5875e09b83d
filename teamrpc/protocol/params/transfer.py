"""Params for export and import."""

from typing import Annotated, NotRequired, TypedDict

from teamrpc.protocol.params import Cursor

Replace = Annotated[bool, "erase this board's own history"]


class SnapshotParams(TypedDict, total=False):
    cursor: Cursor


class RestoreParams(TypedDict):
    text: Annotated[str, "the next part of the export"]
    cursor: NotRequired[Cursor]
    more: NotRequired[Annotated[bool, "another part follows"]]
    replace: NotRequired[Replace]
