"""Params for landing: what a person says of it, and what the lander reports."""

from typing import Annotated, Literal, NotRequired, TypedDict

from teamrpc.protocol.params import CardParams, Key, Limit, MoveParams


class LandedParams(MoveParams, total=False):
    reason: Annotated[str, "why it counts as landed though the base lacks its work; for the lead or owner"]


class QueueParams(TypedDict, total=False):
    limit: Limit


class LanderParams(TypedDict, total=False):
    cards: Annotated[list[str | int], "only these cards, even if their base has lost them before"]
    branches: Annotated[list[str], "branches that the base has all of, to learn which can be deleted"]
    key: Key


class VerdictParams(CardParams):
    outcome: Annotated[
        Literal["landed", "conflict", "red", "waiting", "overlap"],
        "conflict and red return the card to its author; overlap tells the holder of an open card to merge the base",
    ]
    text: Annotated[str, "the base's commit that took it, the files in conflict, the check's output, or why it waits"]
    commit: NotRequired[Annotated[str, "the card's commit that was judged; needed for all but overlap"]]
    key: NotRequired[Key]


class CheckParams(TypedDict):
    state: Annotated[
        Literal["running", "ended", "flaky", "red-base", "setup-failed"],
        "flaky is logged; red-base and setup-failed get a row in NEEDS YOU, until the next running",
    ]
    base: Annotated[str, "the branch that the cards are to land on"]
    commit: Annotated[str, "the base's commit"]
    cards: NotRequired[Annotated[list[str | int], "the cards in the check; for red-base, those that wait for it"]]
    text: NotRequired[Annotated[str, "the end of the output"]]
    key: NotRequired[Key]
