"""What keeps a run's seats from waiting: the order in which cards are begun."""

import pytest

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
