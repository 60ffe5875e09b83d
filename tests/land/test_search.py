"""The search, played against made-up checks."""

from dataclasses import dataclass, field

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from teamshell.land import search

SIXTEEN = {str(number): [] for number in range(1, 17)}
seeded = settings(max_examples=300, derandomize=True, deadline=None, database=None)


@dataclass
class Night:
    landed: tuple = ()
    returned: list = field(default_factory=list)
    blames: list = field(default_factory=list)
    runs: list = field(default_factory=list)
    """The cards of each commit that was checked, and whether it passed."""


def play(after, passes):
    """`passes` takes the cards of a commit and the number of the run."""
    night = Night()
    while True:
        gone = {*night.landed, *night.returned}
        left = {id: [each for each in after[id] if each not in night.landed] for id in after if id not in gone}
        if not (order := search.in_order(left)):
            return night
        commits = [(*night.landed, *order[:length]) for length in range(len(order) + 1)]
        runs = [search.Run(commits.index(commit), passed) for commit, passed in night.runs if commit in commits]
        action, prefix = search.step(len(order), runs, search.window(night.blames, len(night.landed)))
        if action == "wait":
            return night
        if action == "check":
            night.runs.append((commits[prefix], passes(set(commits[prefix]), len(night.runs))))
            assert len(night.runs) < 300, "it never ends"
        elif action == "land":
            assert (commits[prefix], True) in night.runs
            night.landed = commits[prefix]
        else:
            assert night.runs.count((commits[prefix], False)) >= 2
            assert (commits[prefix - 1], True) in night.runs
            night.returned.append(commits[prefix][-1])
            night.blames.append(len(night.landed))


def test_the_five_cases_take_thirty_checks_at_most_and_never_more_than_mergetrain():
    total = 0
    for passes, theirs, landed, returned in [
        (lambda cards, run: True, 1, 16, []),
        (lambda cards, run: "11" not in cards, 10, 15, ["11"]),
        (lambda cards, run: not {"3", "11"} <= cards, 23, 15, ["11"]),
        (lambda cards, run: run > 0, 20, 16, []),
        (lambda cards, run: False, 31, 0, []),
    ]:
        night = play(SIXTEEN, passes)
        assert (len(night.landed), night.returned) == (landed, returned)
        assert len(night.runs) <= theirs
        total += len(night.runs)
    assert total <= 30


def test_while_red_cards_are_frequent_batches_are_short_and_afterwards_they_grow_again():
    queue, bad = {str(number): [] for number in range(100)}, {str(number) for number in range(0, 20, 2)}
    night = play(queue, lambda cards, run: not cards & bad)
    assert set(night.returned) == bad
    assert len(night.runs) <= 70  # Searching the whole queue each time takes 97.


@pytest.mark.parametrize(
    ("prefix", "runs", "window", "beside"),
    [
        (3, [], None, 8),
        (2, [], 2, 4),
        (8, [], None, None),
        (0, [(8, True)], None, None),
        (4, [(8, False)], None, 6),
        (7, [(8, False)], None, None),
    ],
)
def test_beside_a_check_runs_the_one_that_is_due_if_it_passes_and_never_a_repeat(prefix, runs, window, beside):
    assert search.beside(prefix, 8, [search.Run(*each) for each in runs], window) == beside


@st.composite
def queues(draw):
    """Cards in the order of submission, some of which must follow others, perhaps later ones."""
    ids = [str(number) for number in range(draw(st.integers(1, 12)))]
    after = {id: draw(st.lists(st.sampled_from(ids[:at]), max_size=2)) if at else [] for at, id in enumerate(ids)}
    return {id: after[id] for id in draw(st.permutations(ids))}


faults = st.lists(st.sets(st.integers(0, 11).map(str), min_size=1, max_size=2), max_size=3)


@seeded
@given(queues(), faults, st.integers(0, 20))
def test_it_ends_as_if_each_card_were_tried_in_turn_despite_a_flake(after, faults, flake):
    def is_good(cards):
        return not any(fault <= cards for fault in faults)

    night = play(after, lambda cards, run: run != flake and is_good(cards))
    landed, returned = [], []
    for id in search.in_order(after):
        if set(after[id]) <= set(landed):
            (landed if is_good({*landed, id}) else returned).append(id)
    assert (list(night.landed), night.returned) == (landed, returned)
    for cards, _ in night.runs:
        assert all(set(after[id]) <= set(cards[:at]) for at, id in enumerate(cards))


@seeded
@given(queues(), st.lists(st.booleans(), min_size=1, max_size=30))
def test_whatever_the_check_says_only_what_passed_lands_and_blame_takes_two_red_runs(after, outcomes):
    night = play(after, lambda cards, run: outcomes[run % len(outcomes)])
    assert not night.landed or (night.landed, True) in night.runs


@pytest.mark.parametrize("breaks_at", range(9))
def test_a_machine_that_breaks_during_the_search_blames_no_good_card(breaks_at):
    assert play(SIXTEEN, lambda cards, run: run < breaks_at and "11" not in cards).returned in ([], ["11"])


def test_on_a_red_base_a_card_is_tried_with_only_those_that_it_must_follow():
    assert search.with_forerunners("d", {"d": ["c"], "a": [], "b": [], "c": ["a"]}) == ["a", "c", "d"]
    red, green = search.Run(3, False), search.Run(3, True)
    steps = [search.step_on_red_base(3, runs).action for runs in ([], [red], [red, red], [red, green])]
    assert steps == ["check", "check", "wait", "land"]


@pytest.mark.parametrize(("choose", "prefix"), [(search.step, 0), (search.step, 1), (search.step_on_red_base, 1)])
def test_a_doubtful_run_is_not_one_of_the_two_that_make_a_commit_red(choose, prefix):
    runs = [search.Run(1, False, doubtful=True), search.Run(prefix, False, doubtful=True), search.Run(prefix, False)]
    assert choose(1, runs) == ("check", prefix)
    assert choose(1, [*runs, search.Run(prefix, False)]) != ("check", prefix)


def test_a_card_whose_forerunner_is_absent_or_in_a_circle_is_left_out():
    assert search.in_order({"a": ["x"], "b": ["a"], "c": [], "d": ["e"], "e": ["d"]}) == ["c"]
