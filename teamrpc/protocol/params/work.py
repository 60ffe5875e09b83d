"""Params for handing a card over, and for blocking it."""

from typing import Annotated, NotRequired

from teamrpc.protocol.params import CardParams, Key, Note, Rev
from teamrpc.protocol.vocabulary import BlockKind


class AssignParams(CardParams):
    to: Annotated[str, "a member's name, or owner"]
    note: NotRequired[Note]
    rev: NotRequired[Rev]
    key: NotRequired[Key]


class BlockParams(CardParams):
    kind: NotRequired[Annotated[BlockKind, "what it is blocked on; needed without `on`"]]
    note: NotRequired[Annotated[str, "what has to happen before the work can go on; needed without `on`"]]
    on: NotRequired[Annotated[str | int, "a card to wait for; the block lifts when that has landed"]]
    rev: NotRequired[Rev]
    key: NotRequired[Key]
