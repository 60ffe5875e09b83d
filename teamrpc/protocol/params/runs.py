"""Params for the actions that may need a run of verify."""

from typing import Annotated

from teamrpc.protocol.params import FROM_A_RUN, CardParams, Key, MoveParams, Rev


class DoneParams(MoveParams, total=False):
    verified: Annotated[str, "the tasks.verify command, once it has passed", FROM_A_RUN]
    commit: Annotated[str, "the commit on which it passed", FROM_A_RUN]
    empty: Annotated[bool, "the card needed no commit"]


class ReviewParams(CardParams, total=False):
    exit: Annotated[int, "the exit code of verify", FROM_A_RUN]
    commit: Annotated[str, "the commit that verify ran on", FROM_A_RUN]
    output: Annotated[str, "the end of verify's output", FROM_A_RUN]
    reason: Annotated[str, "why you sign without running verify"]
    rev: Rev
    key: Key
