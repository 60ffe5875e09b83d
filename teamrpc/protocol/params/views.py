"""Params for the reads behind the page's Plan, Agents and Night."""

from typing import Annotated, TypedDict

from teamrpc.protocol.params import Since


class OutlineParams(TypedDict, total=False):
    card: Annotated[str, "only what is under this parent"]
    cursor: Annotated[str, "the cursor of the page before"]


class SinceParams(TypedDict):
    since: Since
