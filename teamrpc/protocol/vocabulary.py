"""The fixed sets of words that the board and its clients share. docs/glossary.md explains them."""

from typing import Literal, get_args

ShownLane = Literal["backlog", "plan", "execute", "blocked", "review", "done"]
Lane = Literal[ShownLane, "dropped"]
LANES: tuple[ShownLane, ...] = get_args(ShownLane)
"""The lanes of the board, in the order in which a card passes them."""

BlockKind = Literal["contract", "dependency", "decision"]
Status = Literal["open", "done"]
ReturnCause = Literal["conflict", "red", "rewritten", "stacked", "rejected"]
"""Why a done card went back to its author."""

Role = Literal["owner", "lead", "seat", "member"]
State = Literal["live", "quiet", "gone", "absent"]
Listening = Literal["off", "on", "wake"]
Mode = Literal["plan", "act"]
HostEvent = Literal["start", "clear", "compact", "prompt", "tool", "permission", "answered", "stop", "halt", "end"]

MailKind = Literal["message", "ask", "answer", "handoff", "offer", "event"]

Band = Literal["signature", "unclaimed", "stalled"]
Cause = Literal[
    "red-base",
    "setup-failed",
    "seat-stopped",
    "outage",
    "refused",
    "lost",
    "permission",
    "agent-failed",
    "blocked",
    "approval",
    "review",
    "unlanded",
    "question",
    "holder-away",
    "lease-out",
    "handoff-unread",
    "silent",
    "no-contract",
    "unknown-blocker",
    "unknown-parent",
    "cycle",
    "wake-limit",
    "offered",
    "unheld",
]
"""Why a row is in NEEDS YOU. Within a band, rows are sorted in this order."""

Standing = Literal["open", "submitted", "contracted", "asked", "waits", "blocked", "released", "taken"]
"""What the board shows of a card that `team run` has given to an agent. While it is open, the agent has work to do."""
AttemptOutcome = Literal[
    "submitted",
    "contracted",
    "asked",
    "waits",
    "blocked",
    "released",
    "taken",
    "unfinished",
    "crashed",
    "stalled",
    "overtime",
    "outage",
    "silent",
    "unauthorized",
    "unstarted",
    "cancelled",
    "interrupted",
]
"""How an attempt ended. docs/run.md has what each word means, and what follows from it."""
FAILURES: tuple[AttemptOutcome, ...] = ("unfinished", "crashed", "released", "stalled", "overtime")
"""Those that count towards `run.attempts`."""
SETBACKS: tuple[AttemptOutcome, ...] = (*FAILURES, "unauthorized", "unstarted")
"""Those that are shown as bad."""

Source = Literal["file", "github", "linear"]
