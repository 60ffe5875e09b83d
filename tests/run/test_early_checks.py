"""A run's checks overlap. They must blame no good card, and keep no submitted card waiting."""

import pytest

from harness import eventually
from run.night import ANY_CARD, writes


def until(name):
    return f"until test -e ~/{name}; do sleep 0.05; done"


def verify(in_the_lander, in_a_seat=":"):
    """It passes at once on the first base, which has no file `card-*`."""
    return f"ls card-* || exit 0; case $PWD in */.land*) {in_the_lander};; *) {in_a_seat};; esac"


@pytest.fixture
def home(team):
    return team.folder / "home"


def when(path, file):
    """A card that is done once there is such a path."""
    return [[[["tool"], ["wait_for", str(path)], *writes(file)]]]


def test_a_pass_that_began_before_the_machine_broke_does_not_get_a_later_card_blamed(night, home):
    """The first card's check is past the tests that need the disk when that fills. All later checks fail."""
    slow = f"mkdir ~/full && {{ {until('failed')}; sleep 1; exit 0; }}"
    night.configure(f"test -e ~/full && case $PWD in */.land*) touch ~/failed; exit 1;; esac; {verify(slow)}")
    full, submitted = str(home / "full"), str(home / "submitted")
    waits = [["tool"], ["wait_for", full], ["wait_for", submitted]]
    night.agent({"First": [[[*writes("card-a"), ["write", submitted]]]], "Second": [[[*waits, *writes("card-b")]]]})
    first, second = night.add("First", "Second")
    assert night.run(seats=2)["landed"] == [first]
    assert night.outcomes(second) == ["submitted"]


def test_a_submitted_card_does_not_wait_for_early_checks_of_cards_behind_it(team, night, home):
    """Each agent's verify ends when it is told how. Until the end, only the check of `a` alone ends."""
    in_the_lander = f'cards=$(echo card-*); touch ~/"checking $cards"; test "$cards" = card-a || {until("end")}'
    in_a_seat = f"test -e ~/end && exit; own=$(echo card-*); touch ~/$own; {until('$own.go')}; test $own != card-x"
    night.configure(verify(in_the_lander, in_a_seat), run={"attempts": 1})
    night.agent(
        {
            "Fails": [[writes("card-x")]],
            "Good": when(home / "checking card-x", "card-a"),
            "Hangs": when(home / "checking card-a card-x", "card-b"),
            "Last": when(home / "checking card-a card-b", "card-c"),
        }
    )
    good = night.add("Fails", "Good", "Hangs", "Last")[1]
    running = night.start(seats=4)
    eventually((home / "card-b").exists)
    (home / "card-x.go").touch()
    eventually((home / "checking card-a card-b card-c").exists)
    (home / "card-a.go").touch()
    eventually(lambda: team.owner.card(good)["landed"])
    for name in ("end", "card-b.go", "card-c.go"):
        (home / name).touch()
    assert len(night.finish(running)["landed"]) == 3


def test_a_set_up_that_cannot_run_twice_at_once_does_not_refuse_the_run(night):
    """The first to start holds a lock until the second has failed for want of it, or for two seconds."""
    holds = "for _ in $(seq 40); do test -e ~/clashed || sleep 0.05; done; rmdir ~/lock"
    night.configure(workspace={"setup": [f"mkdir ~/lock || {{ touch ~/clashed; exit 1; }}; {holds}"]})
    cards = night.add("Card")
    assert night.run()["landed"] == cards


def test_an_early_check_on_one_base_does_not_keep_a_submitted_card_of_another_waiting(team, night, home):
    """Main's only done card waits for a signature, and the next one's verify lasts until the end."""
    night.configure(f"test -e card-slow || exit 0; touch ~/${{PWD##*/}}.slow; {until('end')}")
    team.commit(".agents/team.yaml", (team.root / ".agents/team.yaml").read_text())
    changes_the_team_file = [["run", "echo '# A note' >> .agents/team.yaml", False], ["finish"]]
    night.agent({"Unsigned": [[changes_the_team_file]], "Slow": when(home / "begin", "card-slow")})
    unsigned, slow = night.add("Unsigned", "Slow")
    running = night.start(seats=2)
    eventually(lambda: night.prompts("Slow") and [card for card in team.owner.queue()["cards"] if card["waiting"]])
    (home / "begin").touch()
    eventually(lambda: [*home.glob(".land*.slow")])
    team.git("checkout", "--quiet", "-b", "release")
    [other] = night.add("Other")
    eventually(lambda: team.owner.card(other)["landed"])
    (home / "end").touch()
    result = night.finish(running)
    assert (result["landed"], [*result["left"]]) == ([other, slow], [unsigned])


def two_cards(team, night, in_the_lander):
    """The second is submitted while the lander checks the first."""
    night.configure(verify(f"test -e card-b || touch ~/checking; {in_the_lander}"))
    checking, submitted = (str(team.folder / "home" / name) for name in ("checking", "submitted"))
    waits = [["tool"], ["wait_for", checking], ["wait_for", submitted]]
    night.agent({"First": [[[*writes("card-a"), ["write", submitted]]]], "Second": [[[*waits, *writes("card-b")]]]})
    cards = night.add("First", "Second")
    assert night.run(seats=2)["landed"] == cards
    assert [night.outcomes(card) for card in cards] == [["submitted"]] * 2


def test_a_card_that_comes_during_a_check_is_checked_at_once_and_its_pass_lands_both(team, night):
    two_cards(team, night, "test -e card-b || sleep 600")
    assert len(team.git("rev-list", "--walk-reflogs", "main").split()) == 2


def test_checks_that_cannot_run_together_get_no_card_blamed(team, night):
    """The first holds the port until the second has failed for want of it."""
    fails_beside_another = "test -e card-b && test ! -e ~/freed && { touch ~/clashed; exit 1; }"
    two_cards(
        team, night, f"{fails_beside_another}; until test -e ~/clashed; do sleep 0.05; done; sleep 1; touch ~/freed"
    )


def test_an_early_check_that_was_disturbed_and_then_one_flake_get_no_card_blamed(night):
    fails_twice = "mkdir ~/disturbed || mkdir ~/flaked || exit 0; false"
    night.configure(verify(fails_twice, in_a_seat=until("disturbed")))
    night.agent({"Card": [[writes("card-a")]]})
    [card] = night.add("Card")
    assert night.run()["landed"] == [card]
    assert night.outcomes(card) == ["submitted"]


def checked(team):
    return (team.folder / "home/checked").read_text().split()


def test_a_card_is_checked_while_its_agent_runs_verify_and_that_very_commit_lands(team, night):
    night.configure(verify("git rev-parse HEAD >> ~/checked", in_a_seat=until("checked")))
    night.agent({"Card": [[writes("card-a")]]})
    cards = night.add("Card")
    assert night.run()["landed"] == cards
    assert checked(team) == [team.git("rev-parse", "main")]


def test_a_card_that_passes_early_does_not_land_unless_it_is_submitted(team, night):
    night.configure(verify("touch ~/passed", in_a_seat=f"{until('passed')}; sleep 1; false"), run={"attempts": 1})
    night.agent({"Card": [[writes("card-a")]]})
    tip, cards = team.git("rev-parse", "main"), night.add("Card")
    assert [*night.run()["left"]] == cards
    assert team.git("rev-parse", "main") == tip


def test_a_verify_that_fails_when_it_runs_twice_at_once_is_named_and_the_lander_runs_it_alone(team, night):
    """In the trial, each run waits for the other, and the second fails."""
    trial = f"touch ~/${{PWD##*/}}; {until('.land')}; {until('.land-2')}; test ${{PWD##*/}} = .land"
    in_the_lander = "echo lander >> ~/checked"
    in_a_seat = "sleep 1; echo seat >> ~/checked"
    night.configure(f"test -e card-a || {{ {trial}; exit; }}; {verify(in_the_lander, in_a_seat)}")
    night.agent({"Card": [[writes("card-a")]]})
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


def test_checks_stop_overlapping_once_they_often_fail_and_then_pass(team, night):
    """Every early check fails, as it would on a port that its agent's verify holds."""
    in_the_lander = "test ! -e ~/port || { touch ~/clashed; false; }"
    until_clashed = "for _ in $(seq 600); do test -e ~/clashed || sleep 0.05; done"
    last_is_left_alone = "test -e card-5 && { sleep 1; rm ~/port; test ! -e ~/clashed; exit; }"
    in_a_seat = f"{last_is_left_alone}; {until_clashed}; rm ~/clashed ~/port"
    night.configure(verify(in_the_lander, in_a_seat))
    night.agent(turns=[[["run", "touch ~/port", False], *ANY_CARD]])
    cards = night.add("Card")
    for _ in range(4):
        cards += night.add("Card", blocked_by=cards[-1:])
    result = night.run()
    assert result["landed"] == cards
    assert [each.partition(":")[0] for each in result["warnings"]] == [
        "checks often fail and then pass, so they now run one at a time"
    ]
