"""Params for `next`."""

from typing import Annotated, TypedDict

from teamrpc.protocol.params import Key, Timeout
from teamrpc.protocol.refusal import Invalid
from teamrpc.protocol.remedies import run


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
