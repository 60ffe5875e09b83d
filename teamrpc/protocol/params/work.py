"""Params for taking a card from backlog to landed, and for holding paths."""

from typing import Annotated, NotRequired, TypedDict

from teamrpc.protocol.params import FROM_A_RUN, CardParams, Key, MoveParams, Note, Timeout
from teamrpc.protocol.refusal import Invalid
from teamrpc.protocol.remedies import run
from teamrpc.protocol.vocabulary import BlockKind


class NextParams(TypedDict, total=False):
    mine: Annotated[bool, "take only cards that are assigned to you"]
    release: Annotated[bool, "return your leased card to backlog"]
    wait: Annotated[bool, "if no card can be taken, wait until one can"]
    timeout: Timeout
    key: Key


def check_next(params: NextParams) -> None:
    for flag in ("mine", "wait"):
        if params.get(flag) and params.get("release"):
            raise Invalid("next.invocation", f"--{flag} and --release are not used together", run("team next --help"))


class AssignParams(CardParams):
    to: Annotated[str, "a member's name, or owner"]
    note: NotRequired[Note]
    key: NotRequired[Key]


class BlockParams(CardParams):
    kind: Annotated[BlockKind, "what it is blocked on"]
    note: Annotated[str, "what has to happen before the work can go on"]
    key: NotRequired[Key]


class DoneParams(MoveParams, total=False):
    verified: Annotated[str, "the tasks.verify command, once it has passed", FROM_A_RUN]


class ContractParams(CardParams, total=False):
    goal: Annotated[str, "what the card is to achieve"]
    acceptance: Annotated[str, "what must be true when the work is done"]
    scope_out: Annotated[str, "what the work leaves alone"]
    verify: Annotated[str, "the shell command that proves the work"]
    plan: Annotated[str, "the path of a plan file, which the approval then covers"]
    key: Key


Rev = Annotated[int, "the card's rev when you looked at it"]


class ApproveParams(CardParams):
    rev: Rev
    key: NotRequired[Key]


class RejectParams(CardParams):
    reason: Annotated[str, "what is wrong; the holder is mailed this"]
    key: NotRequired[Key]


class ReviewParams(CardParams, total=False):
    exit: Annotated[int, "the exit code of verify", FROM_A_RUN]
    commit: Annotated[str, "the commit that verify ran on", FROM_A_RUN]
    output: Annotated[str, "the end of verify's output", FROM_A_RUN]
    reason: Annotated[str, "why you sign without running verify"]
    rev: Rev
    key: Key


Paths = Annotated[list[str], "files or folders"]


class HoldParams(TypedDict):
    paths: Paths
    key: NotRequired[Key]


class PathsParams(TypedDict, total=False):
    paths: Paths


class UnholdParams(PathsParams, total=False):
    key: Key
