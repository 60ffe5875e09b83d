"""Params for holding paths."""

from typing import Annotated, NotRequired, TypedDict

from teamrpc.protocol.params import Key

Paths = Annotated[list[str], "files or folders"]


class HoldParams(TypedDict):
    paths: Paths
    key: NotRequired[Key]


class PathsParams(TypedDict, total=False):
    paths: Paths


class UnholdParams(PathsParams, total=False):
    key: Key
