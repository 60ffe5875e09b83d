"""What to check next, and whom to blame. It knows no git and no board.

A batch is a chain of merges on top of the base. Its prefixes are numbered by their length, so prefix 0 is the base.
Only prefixes are checked, and each card stands behind those that it must follow, so none is checked without them.
A prefix that passes lands at once. It is then the base of the rest, and the search goes on with the same runs.
"""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

REDS = 2
"""How many runs must fail before a commit counts as red. One may be a flake."""


class Run(NamedTuple):
    prefix: int
    passed: bool
    doubtful: bool = False
    """It failed, but another run may have disturbed it. It guides the search, and is not one of the `REDS`."""


class Step(NamedTuple):
    """`check` or `land` the prefix; `blame` its last card; or have its cards `wait`, since the base is red."""

    action: Literal["check", "land", "blame", "wait"]
    prefix: int


def window(blames: Sequence[int], landed: int) -> int | None:
    """How many cards to check at once, if red cards are frequent: as many as have landed since the last but one.

    A longer batch would probably be red too. `blames` has, for each blame, how many cards had landed by then.
    """
    return max(1, landed - blames[-2]) if len(blames) > 1 else None


def step(length: int, runs: Sequence[Run], window: int | None = None) -> Step:
    """The next step for a chain of `length` merges. `runs` are those of its prefixes, oldest first."""
    if green := max((run.prefix for run in runs if run.passed), default=0):
        return Step("land", green)
    reds = [run.prefix for run in runs if run.prefix]
    if not reds:
        return Step("check", min(length, window or length))
    base = [run for run in runs if not run.prefix]
    if base and not base[-1].passed:
        is_red = base[-REDS:] == [Run(0, False)] * REDS
        return Step("wait", length) if is_red else Step("check", 0)
    shortest = min(reds)
    # A second run may show a flake, and save the search. That is a poor bet while red cards are frequent.
    if (len(reds) < REDS and not window) or (shortest == 1 and runs.count(Run(1, False)) < REDS):
        return Step("check", shortest)
    if shortest > 1:
        # Half of the batch is red too. A look at the base now saves the whole search if it is the cause.
        return Step("check", 0 if not base and len(set(reds)) > 1 else shortest // 2)
    # An earlier pass of the base would not do: the disk may have filled, or the network gone, since then.
    since = runs[runs.index(Run(1, False)) :]
    return Step("blame", 1) if Run(0, True) in since else Step("check", 0)


def beside(prefix: int, length: int, runs: Sequence[Run], window: int | None) -> int | None:
    """The prefix to check at the same time as `prefix`: the one that will be due if that passes."""
    red = first_red(runs)
    due = (prefix + red) // 2 if red else min(length, prefix + (window or length))
    return due if due > max([prefix, *(run.prefix for run in runs if run.passed)]) else None


def first_red(runs: Sequence[Run]) -> int | None:
    """The shortest prefix with cards that has failed. The check of any longer one has little left to tell."""
    return min((run.prefix for run in runs if run.prefix and not run.passed), default=None)


def step_on_red_base(length: int, runs: Sequence[Run]) -> Step:
    """The chain is one card, with those that it must follow. It lands if it mends the base, and is never blamed."""
    if Run(length, True) in runs:
        return Step("land", length)
    return Step("check" if runs.count(Run(length, False)) < REDS else "wait", length)


def in_order(after: Mapping[str, Sequence[str]]) -> list[str]:
    """The cards in their given order, but each behind its `after`. One whose `after` is not all there is left out."""
    placed: dict[str, None] = {}
    while ready := next((id for id in after if id not in placed and placed.keys() >= set(after[id])), None):
        placed[ready] = None
    return list(placed)


def with_forerunners(card: str, after: Mapping[str, Sequence[str]]) -> list[str]:
    """The card, behind all that must land before it."""
    order, needed = in_order(after), {card}
    for id in reversed(order):
        if id in needed:
            needed.update(after[id])
    return [id for id in order if id in needed]
