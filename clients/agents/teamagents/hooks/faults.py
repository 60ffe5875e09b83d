"""What a hook says when it cannot do its job, and how long it tries."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from teamagents.hosts.host import Answer
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import gist

_SECONDS_TO_ANSWER = 10


def described(fault: Exception) -> str:
    text = f"{fault.message} (→ {fault.repair})" if isinstance(fault, Refusal) else f"{type(fault).__name__}: {fault}"
    return gist(text, 600)


def notice(fault: Exception) -> Answer:
    """The answer that tells the user of a fault, and stops nothing."""
    return {"systemMessage": f"team hook: {described(fault)}. The agent goes on without its team."}


@contextmanager
def time_limit() -> Iterator[None]:
    """Raise before the host's own timeout, at which it would let the tool call through."""
    signal.signal(signal.SIGALRM, _give_up)
    signal.alarm(_SECONDS_TO_ANSWER)
    try:
        yield
    finally:
        signal.alarm(0)


def _give_up(number: int, frame: object) -> None:
    raise RuntimeError(f"the board gave no answer in {_SECONDS_TO_ANSWER}s; see `team doctor`")
