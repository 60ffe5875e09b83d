"""The runner's decisions, with no process and no board."""

import pytest

from teamagents.run import decisions
from teamagents.run.acp.turn import Turn, Usage
from teamagents.run.decisions import Ending, Past

SETTINGS = {"attempts": 3, "back_off": 5.0}
WORKED = Turn("finished", "over", tool_calls=2)
STALL = Ending("stalled", "quiet")


def series(ending, outages=0):
    """What follows each attempt, if all of a card's attempts end like this."""
    outcomes, found = [], []
    while len(found) < 100 and not (found and {"give_up", "stop"} & set(found[-1])):
        why = decisions.is_spent(outcomes, SETTINGS)
        found.append({"give_up": why} if why else decisions.follow(ending, Past(outcomes, outcomes, outages), SETTINGS))
        outcomes.append(ending.outcome)
        outages = found[-1].get("outages", outages)
    return found


@pytest.mark.parametrize(
    ("standing", "turns", "cut", "outcome"),
    [
        ("submitted", [Turn("crashed", "boom")], None, "submitted"),
        ("asked", [Turn("cancelled", "")], STALL, "asked"),
        ("open", [WORKED, Turn("finished", "")], None, "unfinished"),
        ("open", [WORKED, Turn("crashed", "boom")], None, "crashed"),
        ("open", [Turn("cancelled", "", 1)], STALL, "stalled"),
        ("open", [Turn("limited", "429", 1)], STALL, "outage"),
        ("open", [Turn("cancelled", "")], STALL, "silent"),
        ("open", [Turn("limited", "429")], Ending("cancelled"), "cancelled"),
    ],
)
def test_the_board_is_believed_before_the_agent(standing, turns, cut, outcome):
    assert decisions.judge(standing, turns, cut, 0).outcome == outcome


def test_an_open_card_gets_one_reminder_and_turns_are_bounded():
    assert decisions.may_go_on([WORKED], reminders=0, has_mail=False)
    assert not decisions.may_go_on([WORKED] * 2, reminders=1, has_mail=False)
    assert decisions.may_go_on([WORKED] * 2, reminders=1, has_mail=True)
    assert not decisions.may_go_on([Turn("denied", "")] * decisions.MOST_TURNS, reminders=0, has_mail=True)


def test_failures_back_off_and_then_block_the_card():
    assert [each.get("retry_in", "give_up" in each) for each in series(Ending("crashed"))] == [5, 10, True]
    spared = ["crashed", "crashed", "submitted", "outage", "silent", "asked", "waits", "interrupted", "cancelled"]
    assert decisions.follow(STALL, Past(spared), SETTINGS)["retry_in"] == 5


@pytest.mark.parametrize("outcome", ["asked", "waits", "contracted", "submitted", "taken", "blocked"])
def test_a_card_that_keeps_coming_round_is_given_up_on(outcome):
    *rounds, last = series(Ending(outcome))
    assert len(rounds) == 12 and outcome in last["give_up"]


@pytest.mark.parametrize(
    ("turn", "attempts", "minutes"),
    [
        (Turn("limited", "429"), 30, 336),
        (Turn("finished", "over"), 10, 36),
        (Turn("finished", "over", usage=Usage(900)), 5, 1),
        (Turn("crashed", "boom"), 5, 1),
    ],
)
def test_endless_outages_stop_the_seats_and_blame_no_card(turn, attempts, minutes):
    found = series(decisions.judge("open", [turn], None, 0))
    assert (len(found), found[-1]["stop"]) == (attempts, "agent")
    assert round(sum(each["pause"] for each in found[:-1]) / 60) == minutes
    assert not any("give_up" in each for each in found)


def test_a_card_is_blamed_for_silence_only_if_its_agent_has_worked_since():
    nine = ["silent"] * 9
    assert "give_up" in decisions.follow(Ending("silent"), Past(nine, nine, outages=3), SETTINGS)
    assert "give_up" not in decisions.follow(Ending("silent"), Past(nine, [], outages=3), SETTINGS)
    assert "give_up" not in decisions.follow(Ending("outage"), Past(nine, nine, outages=3), SETTINGS)


def test_a_limit_is_waited_out_unless_it_lasts_for_days():
    def after(seconds):
        return decisions.follow(
            decisions.judge("open", [Turn("limited", "", resets_at=100 + seconds)], None, 100), Past(), SETTINGS
        )

    assert (after(7200)["pause"], after(-50)["pause"]) == (7200, 5)
    assert "another 3d" in after(3 * 86400)["why"]


def test_the_run_is_over_when_nothing_can_move():
    def is_over(seat=None, retry_at=None, busy=False, may_begin=True, watching=False):
        crew = {"seats": [{"stopped": None, "offer": None, **(seat or {})}], "retry_at": retry_at}
        return decisions.is_over(crew, busy, may_begin, watching)

    assert is_over()
    assert not any([is_over({"offer": "1"}), is_over(retry_at="soon"), is_over(watching=True)])
    assert is_over({"offer": "1"}, may_begin=False, watching=True) and not is_over(busy=True, may_begin=False)
    assert is_over({"stopped": "why"}, retry_at="soon", watching=True)
