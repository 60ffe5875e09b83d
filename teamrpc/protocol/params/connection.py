"""What a client says about its connection, as opposed to the board. protocol.md explains each field."""

from typing import NotRequired, TypedDict

from teamrpc.protocol.vocabulary import Mode


class InitializationOptions(TypedDict, total=False):
    identity: str
    mode: Mode
    transient: bool
    anonymous: bool
    tethered: bool
    editor: bool


class ModeParams(TypedDict):
    mode: Mode


class CheckoutParams(TypedDict):
    machine: str
    root: str
    main: NotRequired[str]
    branch: NotRequired[str]
    commit: NotRequired[str]
    seat: NotRequired[bool]
    answers: NotRequired[dict[str, object]]
