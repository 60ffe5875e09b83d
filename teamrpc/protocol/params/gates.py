"""Params for a contract and its approval."""

from typing import Annotated, NotRequired

from teamrpc.protocol.params import CardParams, Key, Rev


class ContractParams(CardParams, total=False):
    goal: Annotated[str, "what the card is to achieve"]
    acceptance: Annotated[str, "what must be true when the work is done"]
    scope_out: Annotated[str, "what the work leaves alone"]
    verify: Annotated[str, "the shell command that proves the work"]
    plan: Annotated[str, "the path of a plan file, which the approval then covers"]
    rev: Rev
    key: Key


class ApproveParams(CardParams):
    rev: Rev
    key: NotRequired[Key]


class RejectParams(CardParams):
    reason: Annotated[str, "what is wrong; the holder is mailed this"]
    rev: NotRequired[Rev]
    key: NotRequired[Key]
