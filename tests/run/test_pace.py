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


def until(name):
    return f"until test -e ~/{name}; do sleep 0.05; done"


def verify(in_the_lander, in_a_seat=":"):
    """It passes at once on the base, which lacks the file `a`."""
    return f"test -e a || exit 0; case $PWD in */.land*) {in_the_lander};; *) {in_a_seat};; esac"


def two_cards(team, night, in_the_lander):
    """The second is submitted while the lander checks the first."""
    night.configure(verify(f"test -e b || touch ~/checking; {in_the_lander}"))
    checking, submitted = (str(team.folder / "home" / name) for name in ("checking", "submitted"))
    waits = [["tool"], ["wait_for", checking], ["wait_for", submitted]]
    night.agent({"First": [[[*writes("a"), ["write", submitted]]]], "Second": [[[*waits, *writes("b")]]]})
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


def checked(team):
    return (team.folder / "home/checked").read_text().split()


def test_a_card_is_checked_while_its_agent_runs_verify_and_that_very_commit_lands(team, night):
    night.configure(verify("git rev-parse HEAD >> ~/checked", in_a_seat=until("checked")))
    night.agent({"Card": [[writes("a")]]})
    cards = night.add("Card")
    assert night.run()["landed"] == cards
    assert checked(team) == [team.git("rev-parse", "main")]


def test_a_card_that_passes_early_does_not_land_unless_it_is_submitted(team, night):
    night.configure(verify("touch ~/passed", in_a_seat=f"{until('passed')}; sleep 1; false"), run={"attempts": 1})
    night.agent({"Card": [[writes("a")]]})
    tip, cards = team.git("rev-parse", "main"), night.add("Card")
    assert [*night.run()["left"]] == cards
    assert team.git("rev-parse", "main") == tip


def test_a_verify_that_fails_when_it_runs_twice_at_once_is_named_and_the_lander_runs_it_alone(team, night):
    """In the trial, each run waits for the other, and the second fails."""
    trial = f"touch ~/${{PWD##*/}}; {until('.land')}; {until('.land-2')}; test ${{PWD##*/}} = .land"
    in_the_lander = "echo lander >> ~/checked"
    in_a_seat = "sleep 1; echo seat >> ~/checked"
    night.configure(f"test -e a || {{ {trial}; exit; }}; {verify(in_the_lander, in_a_seat)}")
    night.agent({"Card": [[writes("a")]]})
    cards = night.add("Card")
    result = night.run()
    assert result["landed"] == cards
    assert "fails when it runs twice at a time" in result["warnings"][0]
    assert checked(team) == ["seat", "lander"]


def test_a_card_is_expected_during_every_second_verify_until_it_moves_or_its_attempt_ends(team):
    """The run after one that failed beside an early check must be undisturbed."""
    card, worktree = team.owner.add("Card")["id"], team.worktree("seat")
    seat = team.connect(team.owner.runner(step="start", seats=["pi-1"], agents=["pi"])["identities"]["pi-1"], worktree)
    seat.attempt(card)
    commit = team.commit("a", "new", cwd=worktree)

    def expected(running=None):
        if running is not None:
            seat.verifying(running=running)
        return [(each["card"], each["commit"]) for each in team.owner.queue()["expected"]]

    early = [(card, commit)]
    assert [expected(running) for running in (True, False, True, False, True)] == [early, [], [], [], early]
    seat.outcome(outcome="crashed")
    assert expected() == []
    seat.attempt(card)
    assert expected(True) == early
    seat.done(card)
    assert expected() == []
