"""What keeps a run's seats from waiting: the order in which cards are begun, and checks that overlap."""

import pytest

from run.night import writes
from teamrpc.board.run import chains


def offers(team, seats):
    names = [f"seat-{number}" for number in range(seats)]
    team.owner.runner(step="start", seats=names, agents=["claude"] * seats)
    return [each["offer"] for each in team.owner.crew(free=names)["seats"]]


@pytest.mark.parametrize(
    ("seats", "others", "priority", "offered"),
    [
        (3, 4, {}, ["head", "0", "1"]),
        (1, 4, {}, ["0"]),
        (3, 20, {}, ["0", "1", "2"]),
        (3, 4, {"priority": "low"}, ["0", "1", "2"]),
    ],
)
def test_a_chain_goes_first_only_if_it_would_end_last_and_never_before_a_priority(
    team, seats, others, priority, offered
):
    chain = [{"id": "head", "parent": "epic"}, {"id": "epic"}, {"id": "next", "blocked-by": ["epic"]}]
    team.use_tasks([*({"id": str(number), **priority} for number in range(others)), *chain])
    assert offers(team, seats) == offered
    assert team.member("api").pull() == "0"


def test_a_parent_adds_nothing_to_a_chain_and_a_cycle_ends_none():
    waits = {"a": [], "b": ["a"], "parent": ["b"], "c": ["parent", "a"], "x": ["y"], "y": ["x", "z"], "z": []}
    assert +chains.lengths(waits, {"parent"}) == {"a": 3, "b": 2, "parent": 1, "c": 1}


def two_cards(team, night, in_the_lander):
    """The second is submitted while the lander checks the first."""
    verify = f"case $PWD in */.land*) test -e b || touch ~/checking; {in_the_lander};; esac"
    night.configure(verify)
    waits = [["tool"], ["wait_for", str(team.folder / "home/checking")]]
    night.agent({"First": [[writes("a")]], "Second": [[[*waits, *writes("b")]]]})
    cards = night.add("First", "Second")
    assert night.run(seats=2)["landed"] == cards
    assert [night.outcomes(card) for card in cards] == [["submitted"]] * 2


def test_a_card_that_comes_during_a_check_is_checked_at_once_and_its_pass_lands_both(team, night):
    two_cards(team, night, "test -e b || sleep 600")
    assert len(team.git("rev-list", "--walk-reflogs", "main").split()) == 2


def test_checks_that_cannot_run_together_get_no_card_blamed(team, night):
    """The first holds the port until the second has failed for want of it."""
    fails_beside_another = "test -e b && test ! -e ~/freed && { touch ~/clashed; exit 1; }"
    two_cards(
        team, night, f"{fails_beside_another}; until test -e ~/clashed; do sleep 0.05; done; sleep 1; touch ~/freed"
    )
