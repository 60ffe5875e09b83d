"""What follows an attempt, whether a card may be begun, and when the run is over. Nothing here does any I/O."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from teamagents.run.acp.turn import Turn
from teamrpc.protocol.params.unattended import OutcomeParams
from teamrpc.protocol.text import counted
from teamrpc.protocol.times import span
from teamrpc.protocol.vocabulary import FAILURES, AttemptOutcome, Standing

if TYPE_CHECKING:
    from teamrpc.protocol.results import Crew, RunSettings

_OUTAGES = ("outage", "silent")
_UNCOUNTED = (*_OUTAGES, "unauthorized", "unstarted", "cancelled", "interrupted")

MOST_OUTAGES = 30
"""With the default back-off that is nearly six hours, which outlasts a subscription's five-hour limit."""
MOST_SILENCES = 10
MOST_FALSE_STARTS = 5
ROUNDS_PER_ATTEMPT = 4
MOST_TURNS = 12
_LONGEST_BACK_OFF = 180
"""As a multiple of the first: 15 minutes by default."""
_LONGEST_PAUSE = 12 * 3600


class Ending(NamedTuple):
    outcome: AttemptOutcome
    reason: str = ""
    is_false_start: bool = False
    """The agent made no tool call, and no rate limit explains that: it crashed, or its model did answer."""
    resets_in: float | None = None


class Past(NamedTuple):
    """What went before an attempt."""

    outcomes: Sequence[AttemptOutcome | None] = ()
    """The card's, since it was last given up on."""
    in_this_run: Sequence[AttemptOutcome | None] = ()
    outages: int = 0
    """How many the agent has had in a row, on any cards."""


def may_go_on(turns: Sequence[Turn], reminders: int, has_mail: bool) -> bool:
    """Whether an agent whose card is still open gets another turn."""
    end = turns[-1].end
    return len(turns) < MOST_TURNS and (end == "denied" or (end == "finished" and (has_mail or not reminders)))


def judge(standing: Standing, turns: Sequence[Turn], cut: Ending | None, now: float) -> Ending:
    """The board's word comes first. `cut` is why the runner ended the last turn, if it did."""
    if standing != "open":
        return Ending(standing, "the agent let it go" if standing == "released" else "")
    last = turns[-1]
    if cut and cut.outcome == "cancelled":
        return cut
    if last.end == "unauthorized":
        return Ending("unauthorized", last.reason)
    if last.end == "limited":
        return Ending("outage", last.reason, resets_in=last.resets_at and last.resets_at - now)
    if not any(each.tool_calls for each in turns):
        is_false_start = last.end == "crashed" or any(each.usage.tokens for each in turns)
        how = cut.reason if cut and last.end == "cancelled" else last.reason
        return Ending("silent", f"no tool call; {how}", is_false_start)
    if cut or last.end == "crashed":
        return cut or Ending("crashed", last.reason)
    return Ending("unfinished", last.reason if last.end == "denied" else "the agent stopped without `team done`")


def is_spent(outcomes: Sequence[AttemptOutcome | None], settings: "RunSettings") -> str | None:
    """Why a card that keeps coming round again, with or without failing, gets no more attempts."""
    rounds = [each for each in outcomes if each and each not in _UNCOUNTED]
    if len(rounds) < ROUNDS_PER_ATTEMPT * max(3, settings["attempts"]):
        return None
    return f"it was begun {len(rounds)} times and has not landed; the last ended as {rounds[-1]}"


def follow(ending: Ending, past: Past, settings: "RunSettings") -> OutcomeParams:
    told: OutcomeParams = {"outcome": ending.outcome, "reason": ending.reason}
    if ending.outcome == "unauthorized":
        return {**told, "stop": "agent", "why": f"its credentials or billing were refused: {ending.reason}"}
    if ending.outcome in _OUTAGES:
        return _after_outage(told, ending, past, settings)
    if ending.outcome != "cancelled":
        told["outages"] = 0
    if ending.outcome not in FAILURES:
        return told
    failures = 1
    for outcome in past.outcomes:
        failures = 1 if outcome == "submitted" else failures + (outcome in FAILURES)
    if failures >= settings["attempts"]:
        return {**told, "give_up": f"{counted(failures, 'attempt')} failed, the last because {ending.reason}"}
    return {**told, "retry_in": _back_off(failures, settings)}


def _after_outage(told: OutcomeParams, ending: Ending, past: Past, settings: "RunSettings") -> OutcomeParams:
    most = MOST_FALSE_STARTS if ending.is_false_start else MOST_SILENCES if ending.outcome == "silent" else MOST_OUTAGES
    in_a_row, of_card = past.outages + 1, past.in_this_run.count(ending.outcome) + 1
    if of_card >= most and of_card > in_a_row:  # The agent has worked since, so it is the card.
        why = f"{of_card} attempts ended like an outage while other cards got on, the last with: {ending.reason}"
        return {**told, "give_up": why}
    told = {**told, "outages": in_a_row, "retry_in": 0}
    if in_a_row >= most:
        return {**told, "stop": "agent", "why": f"{in_a_row} attempts in a row got nowhere: {ending.reason}"}
    if (resets_in := ending.resets_in or 0) > _LONGEST_PAUSE:
        return {**told, "stop": "agent", "why": f"its limit lasts for another {span(resets_in)}: {ending.reason}"}
    return {**told, "pause": max(resets_in, _back_off(in_a_row, settings))}


def _back_off(times: int, settings: "RunSettings") -> float:
    return min(settings["back_off"] * min(1 << times - 1, _LONGEST_BACK_OFF), _LONGEST_PAUSE)


class Limits(NamedTuple):
    tokens: int | None = None
    seconds: float | None = None


def why_not_begin(limits: Limits, tokens: int, seconds: float, unmetered: str | None) -> str | None:
    """`unmetered` is an agent that has worked through a turn and reported no tokens."""
    if limits.seconds is not None and seconds >= limits.seconds:
        return "the time of --for was up"
    if limits.tokens is not None and tokens >= limits.tokens:
        return f"the budget of {limits.tokens:,} tokens was spent"
    if limits.tokens is not None and unmetered:
        return f"{unmetered} reports no tokens, so --budget cannot be kept"
    return None


def is_over(crew: "Crew", is_busy: bool, may_begin: bool, is_watching: bool) -> bool:
    """`crew` has only the run's own seats. `is_busy`: an attempt or a landing was under way when it was read."""
    if is_busy:
        return False
    able = [seat for seat in crew["seats"] if not seat["stopped"]]
    if not may_begin or not able:
        return True
    return not (is_watching or crew["retry_at"] or any(seat["offer"] for seat in able))
