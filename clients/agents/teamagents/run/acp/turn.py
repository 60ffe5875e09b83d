"""What a session tells its runner."""

from typing import Literal, NamedTuple

from teamrpc.protocol.text import for_model

End = Literal[
    "finished",  # The agent says so. Only the board and git show whether it did anything.
    "denied",  # It stopped after a request that was refused. `Turn.resumption` is the prompt to go on with.
    "cancelled",
    "crashed",  # The session is over, and so is the agent's process.
    "limited",  # A rate limit, or an outage.
    "unauthorized",  # Bad credentials, or billing.
]


class Usage(NamedTuple):
    """What one turn used. None is unknown."""

    tokens: int | None = None
    """In and out, cached ones included."""
    cost: float | None = None
    currency: str | None = None


class Denial(NamedTuple):
    """A request of the agent's that was refused. Each text is one printable line."""

    what: str
    why: str
    repair: str
    """What the owner can do to allow it. Empty if nothing should, as for a held path."""


class Ending(NamedTuple):
    end: End
    reason: str
    resets_at: float | None = None


class Turn(NamedTuple):
    end: End
    reason: str
    """One printable line."""
    tool_calls: int = 0
    usage: Usage = Usage()
    denials: tuple[Denial, ...] = ()
    resets_at: float | None = None
    """When a rate limit ends, in seconds since the epoch, if the agent says."""

    @property
    def resumption(self) -> str:
        """The prompt that follows a denial. ACP gives a refusal no reason, so agents take it for the user's no."""
        refused = [for_model(f"- {each.what}: {each.why}") for each in self.denials[-5:]]
        return "\n".join(["A rule refused this; no person is here to ask.", *refused, "Go on in another way."])


class Event(NamedTuple):
    """Something that the agent has just said or done."""

    kind: Literal["said", "tool", "denied"]
    text: str
    """One printable line, of about 200 characters at most."""
