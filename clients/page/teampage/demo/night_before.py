"""The night before the demo's morning: a plan, and three scripted seats that tell the board what `team run` would."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from teamclient import AsyncClient
from teamrpc.protocol.vocabulary import AttemptOutcome

_SEATS = {"claude-1": "claude", "claude-2": "claude", "codex-1": "codex"}
_PLAN = (
    ("euros", "Bill in euros", "", ""),
    ("currency", "Store a currency with each amount", "euros", ""),
    ("rates", "Fetch daily exchange rates", "euros", ""),
    ("convert", "Convert prices at checkout", "euros", "currency rates"),
    ("format", "Format amounts for each locale", "euros", "currency"),
    ("print", "Show the currency on invoices", "euros", "convert format"),
    ("refund", "Refund in the currency that was paid", "euros", "convert"),
    ("ledger", "Report revenue in one currency", "euros", "print refund"),
    ("sso", "Sign in with SSO", "", ""),
    ("saml", "Parse SAML responses", "sso", ""),
    ("domains", "Verify a company's domain", "sso", "saml"),
    ("launch", "Open sign-ups in Europe", "", "euros sso"),
)


class _Attempt(NamedTuple):
    began: int
    """Minutes ago."""
    ended: int
    seat: str
    card: str
    outcome: AttemptOutcome
    tokens: int | None
    reason: str = ""
    pause: int = 0


_NIGHT = (
    _Attempt(540, 492, "claude-1", "currency", "submitted", 412_000),
    _Attempt(540, 521, "claude-2", "rates", "crashed", None, "the agent exited with code 137"),
    _Attempt(540, 455, "codex-1", "saml", "submitted", 655_000),
    _Attempt(519, 470, "claude-2", "rates", "submitted", 298_000),
    _Attempt(491, 440, "claude-1", "format", "submitted", 240_000),
    _Attempt(469, 436, "claude-2", "convert", "outage", 131_000, "the usage limit was reached", pause=75),
    _Attempt(454, 398, "codex-1", "domains", "submitted", 371_000),
    _Attempt(360, 301, "claude-1", "convert", "submitted", 508_000),
    _Attempt(300, 268, "claude-2", "refund", "stalled", 87_000, "no tool call and no changed file for 30m"),
    _Attempt(267, 231, "codex-1", "refund", "blocked", 190_000),
)
_QUESTION = "Refund at the rate of the payment, or at today's?"


async def play(connect: Callable[[str], Awaitable[AsyncClient]], set_clock: Callable[[float], None]) -> None:
    set_clock(_NIGHT[0].began + 5)
    owner = await connect("owner")
    for id, title, parent, blockers in _PLAN:
        links = {"blocked_by": blockers.split(), **({"parent": parent} if parent else {})}
        await owner.call("add", {"id": id, "title": title, **links})
    started = await owner.runner(step="start", seats=[*_SEATS], agents=[*_SEATS.values()])
    seats = {name: await connect(identity) for name, identity in started["identities"].items()}
    moments = [(minutes, each) for each in _NIGHT for minutes in (each.began, each.ended)]
    for minutes, attempt in sorted(moments, key=lambda each: -each[0]):
        set_clock(minutes)
        for seat in seats.values():
            await seat.listen(mode="off")  # It stands for the heartbeats that the clock has skipped.
        if minutes == attempt.began:
            await seats[attempt.seat].attempt(card=attempt.card)
            lines = [f"began #{attempt.card}", "said I will read the tests first.", "tool pytest tests/billing -q"]
        else:
            await _end(seats[attempt.seat], attempt)
            lines = [f"ended #{attempt.card} {attempt.outcome}"]
        await owner.activity(lines=[f"{attempt.seat} {line}" for line in lines])
    await owner.runner(step="end", seats=[*_SEATS])
    for client in (*seats.values(), owner):
        await client.close()


async def _end(seat: AsyncClient, attempt: _Attempt) -> None:
    if attempt.outcome == "submitted":
        await seat.done(card=attempt.card)
    elif attempt.outcome == "blocked":
        await seat.block(card=attempt.card, kind="decision", note=_QUESTION)
    if attempt.tokens:
        cost = {"cost": attempt.tokens * 2.1e-6, "currency": "USD"} if _SEATS[attempt.seat] == "claude" else {}
        await seat.call("standing", {"tokens": attempt.tokens, **cost})
    pause = {"pause": 60 * attempt.pause} if attempt.pause else {}
    await seat.call("outcome", {"outcome": attempt.outcome, "reason": attempt.reason, **pause})
