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
    kind: Annotated[BlockKind, "what it is blocked on"]
    note: Annotated[str, "what has to happen before the work can go on"]
    rev: NotRequired[Rev]
    key: NotRequired[Key]
