"""Params for what `team run` says to the board."""

from typing import Annotated, Literal, NotRequired, TypedDict

from teamrpc.protocol.params import CardParams, Key, Since
from teamrpc.protocol.vocabulary import AttemptOutcome


class RunnerParams(TypedDict, total=False):
    step: Annotated[
        Literal["look", "start", "end"],
        "look changes nothing; start gives each seat a new identity; end returns their unfinished cards to backlog",
    ]
    seats: Annotated[list[str], "the names of the run's seats"]
    agents: Annotated[list[str], "for start: the agent of each of those seats"]
    key: Key


class CrewParams(TypedDict, total=False):
    seat: Annotated[str, "only this seat, with what it has just said and done"]
    free: Annotated[list[str], "the seats for which to find a card, the readiest first"]
    since: Annotated[str, "add what the agents have used since this time, or for this long"]


class AttemptParams(CardParams, total=False):
    key: Key


class StandingParams(TypedDict, total=False):
    tokens: Annotated[float, "what the turn used; left out if unknown"]
    cost: Annotated[float, "what the turn cost; left out if unknown"]
    currency: Annotated[str, "the currency of the cost"]
    refused: Annotated[list[str], "what the agent asked for and was refused"]
    repairs: Annotated[list[str], "for each of those, how the owner can allow it"]
    read: Annotated[bool, "the model has seen the mail that it was shown"]
    key: Key


class VerifyingParams(TypedDict):
    running: Annotated[bool, "true as verify begins on the caller's HEAD, and false if it has not passed"]
    key: NotRequired[Key]


class OutcomeParams(TypedDict):
    outcome: Annotated[AttemptOutcome, "how the attempt ended"]
    reason: NotRequired[Annotated[str, "the same, in words"]]
    retry_in: NotRequired[Annotated[float, "seconds for which no seat of a run takes the card"]]
    give_up: NotRequired[Annotated[str, "block the card for the lead, with this note"]]
    outages: NotRequired[Annotated[int, "how many the agent has now had in a row"]]
    pause: NotRequired[Annotated[float, "seconds for which all seats of this agent take no card"]]
    stop: NotRequired[Annotated[Literal["seat", "agent"], "this seat, or all of its agent, take no more cards"]]
    why: NotRequired[Annotated[str, "why they stop"]]
    key: NotRequired[Key]


class ActivityParams(TypedDict):
    lines: Annotated[list[str], "each is a seat's name, a kind such as said or tool, and a text, with spaces between"]
    key: NotRequired[Key]


class NightParams(TypedDict):
    since: Since
