"""A seeded plan, and the least time in which agents could finish it.

The figures below were fixed before the first run. Times are in the minutes of the night that is being imitated.
"""

import math
import random
from typing import NamedTuple

MEAN_WORK, SPREAD = 10, 0.5
"""A card's work is log-normal, so nine cards in ten take from 4 to 20 minutes."""
REPAIR = 2
"""To resolve a conflict, to mend a red check, or to read what a crashed agent left."""
CHECK = 1

BLOCKED, REACH = 0.6, 20
"""This share of the cards waits for one or two of the 20 cards before it."""
LISTED, LISTS = 0.3, 3
"""This share appends to one of three files. Two that do so at the same time conflict."""
MIGRATING = 0.1
"""This share takes the next migration's number. Two that do so at the same time merge cleanly, and fail together."""
BAD, BAD_ELSEWHERE = 0.05, 0.05
"""The first kind fails anywhere. The second passes in its author's worktree, on a file that git ignores."""
CRASHING = 0.05
FLAKY = 0.05
"""The share of a check's runs that fail for no reason."""


class Card(NamedTuple):
    id: str
    blockers: list
    files: list
    """Those of the plan's weaves that it changes."""
    work: float
    migrates: bool = False
    bad: str = ""
    """`anywhere`, `elsewhere`, or nothing."""
    crash_at: float = 0
    """The share of its work after which its first agent dies, if it does."""


class Plan(NamedTuple):
    cards: list
    """Each stands after its blockers."""
    weaves: dict
    """For each file, all that it ever holds. See weave.py."""
    seed: int
    check: float = CHECK


def card(id, blockers, files, dice):
    work = dice.lognormvariate(math.log(MEAN_WORK) - SPREAD**2 / 2, SPREAD)
    bad = dice.choices(["anywhere", "elsewhere", ""], [BAD, BAD_ELSEWHERE, 1 - BAD - BAD_ELSEWHERE])[0]
    crash_at = dice.uniform(0.1, 0.9) if dice.random() < CRASHING else 0
    return Card(id, blockers, files, work, dice.random() < MIGRATING, bad, crash_at)


def draw(size, seed):
    dice, cards = random.Random(seed), []
    weaves = {f"lists/{number}": [["", None, None], ["A list\n", None, None]] for number in range(LISTS)}
    for id in (f"c{number}" for number in range(1, size + 1)):
        earlier = [each.id for each in cards[-REACH:]]
        blockers = dice.sample(earlier, min(len(earlier), dice.randint(1, 2))) if dice.random() < BLOCKED else []
        files = [dice.choice(list(weaves))] if dice.random() < LISTED else []
        for path in files:
            weaves[path].append([f"{id}\n", id, None])
        cards.append(card(id, blockers, files, dice))
    return Plan(cards, weaves, seed)


def least_time(card, check):
    """What a card costs its agents whatever the tool: it meets no conflict and no flake, and waits for nothing."""
    return card.work + check + (REPAIR if card.crash_at else 0) + (REPAIR + check if card.bad else 0)


def chains(cards, length):
    """For each card, the longest chain that starts with it and goes on through those that wait for it."""
    longest = dict.fromkeys((each.id for each in cards), 0)
    for each in reversed(cards):
        longest[each.id] += length(each)
        for blocker in each.blockers:
            longest[blocker] = max(longest[blocker], longest[each.id])
    return longest


class Bound(NamedTuple):
    """No way can be quicker than either, since an agent has one card at a time and a card follows its blockers."""

    shared_out: float
    longest_chain: float


def bound(plan, agents):
    def length(each):
        return least_time(each, plan.check)

    return Bound(sum(map(length, plan.cards)) / agents, max(chains(plan.cards, length).values()))
