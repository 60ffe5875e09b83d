"""Params for joining and pausing, for seats, and for an agent host's hooks."""

from typing import Annotated, Literal, NotRequired, TypedDict

from teamrpc.protocol.params import Key
from teamrpc.protocol.vocabulary import HostEvent


class JoinParams(TypedDict, total=False):
    name: Annotated[str, "letters, digits, dots, dashes and underscores"]
    takeover: Annotated[bool, "also inherit the name from a member that has fallen silent without leaving"]
    key: Key


PauseParams = TypedDict(
    "PauseParams",
    {
        "for": Annotated[str, "a duration such as 90s, 10m or 1.5h; 0 ends a pause"],
        "member": NotRequired[Annotated[str, "another member; for the lead or owner"]],
        "key": NotRequired[Key],
    },
)

Seats = Annotated[list[str], "seats' names; left out, all that are not stopped"]
Home = Annotated[bool, "make this checkout the one whose team file and task file count"]


class SeatParams(TypedDict, total=False):
    seats: Seats
    home: Home
    step: Annotated[
        Literal["look", "launch", "stopping", "down"],
        "look changes nothing; launch gives each seat that is not running a new identity; down marks those as gone; "
        "stopping says that the seats are about to be ended, so that the lead is not told of their death",
    ]


Planning = Annotated[bool, "whether the host is in plan mode, in which all of this member's actions are refused"]
Process = Annotated[
    str, "an identity for the host's process, so that its next session, after clear or compact, is the same member"
]
Alias = Annotated[str, "another identity under which the session calls; given when it gets a new context"]
Event = Annotated[
    HostEvent,
    "start, clear or compact: the model has a new context; prompt or tool: a turn is under way; "
    "permission: the host asks its user about a tool call; answered: it no longer does; "
    "stop: the turn has finished, so the mail shown in it is read; halt: it was cut short; end: the session is over",
]


class GuardParams(TypedDict, total=False):
    paths: Annotated[list[str], "the files that the tool is about to change"]
    planning: Planning


class TurnParams(TypedDict):
    event: Event
    process: NotRequired[Process]
    alias: NotRequired[Alias]
    planning: NotRequired[Planning]
    show: NotRequired[Annotated[bool, "return the mail that is due as a prompt, and mark it shown"]]
    remind: NotRequired[Annotated[bool, "at a stop: return a prompt, once, if a seat's card is unfinished"]]
    failure: NotRequired[
        Annotated[
            Literal["limit", "fault"],
            "why it halted: a rate limit or an outage, which pauses a seat; or a fault that a person has to mend",
        ]
    ]
    retry_after: NotRequired[Annotated[int, "the seconds until the limit ends, if the host knows"]]
    detail: NotRequired[Annotated[str, "the failure's message, or what the tool call does"]]
    tmux_pane: NotRequired[Annotated[int, "the number of the session's tmux pane"]]


class VigilParams(TypedDict, total=False):
    process: Process
    alias: Alias
    event: Event
    wait: Annotated[bool, "wait for the wake"]
