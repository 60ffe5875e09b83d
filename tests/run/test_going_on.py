"""Cards that take more than one agent, or more than one run."""

import pytest

from harness import CONTRACT, eventually
from run.night import ANY_CARD, team_says, writes

MERGE = ["run", "git merge main"]
PLAN = """\
- [ ] Bill in euros
  - [ ] Store a currency
  - [ ] Print invoices
- [ ] Announce it (depends on Bill in euros)
"""


def test_an_adopted_epic_with_a_split_and_a_bug_lands_and_closes_by_itself(team, night):
    night.configure(run={"attempts": 1})
    team.commit("plan.md", PLAN)
    assert team.shell("adopt", "plan.md", id="owner").code == 0
    splits = [["run", f"team add 'Move the {part}' id {part} parent plan-1.1"] for part in ("schema", "jobs")]
    finds = [["edit", "half"], ["run", "team add 'Totals are off' id bug"], ["run", "team block plan-1.2 on bug"]]
    night.agent(
        {
            "# Card #plan-1.1\n": [[splits], [[MERGE, ["finish"], ["run", "team done plan-1.1 --empty"]]]],
            "# Card #plan-1.2\n": [[finds], [[MERGE, ["run", "test -e card-bug", False], *writes("invoice")]]],
        }
    )
    result = night.run(seats=2)
    order = result["landed"].index
    assert result["left"] == {} and len(result["landed"]) == 7
    assert max(order("schema"), order("jobs")) < order("plan-1.1") and order("bug") < order("plan-1.2")
    assert {"half", "invoice", "card-schema", "card-jobs"} < set(
        team.git("ls-tree", "--name-only", team.owner.card("plan-2")["work"]["commit"]).split()
    )
    merged = team.git("log", "--format=%(trailers:key=Team-Card,valueonly)", "main").split()
    assert sorted(merged) == ["bug", "jobs", "plan-1.2", "plan-2", "schema"]
    assert night.outcomes("plan-1") == [] and team.owner.card("bug")["found_in"] == "plan-1.2"
    assert night.outcomes("plan-1.1") == night.outcomes("plan-1.2") == ["waits", "submitted"]
    told = night.prompts("# Card #plan-1.1\n")[1]
    assert "waited for its parts" in told and "then run `git merge main`" in told and "`--empty`" in told
    ran = {each["command"]: each for each in night.log("ran")}
    assert "--empty" in ran["team done plan-1.1"]["output"] and ran["test -e card-bug"]["code"] == 0
    assert night.rows() == {} and team.git("branch", "--list", "cards/*") == ""


def test_a_card_whose_wait_ends_within_its_agents_turn_is_still_told_to_merge(team, night):
    blocked, landed = str(team.folder / "blocked"), team.folder / "landed"
    waits = [team_says("block 1 on 2"), ["write", blocked], ["wait_for", str(landed)]]
    night.agent({"Waits": [[waits], [ANY_CARD]], "Needed": [[[["wait_for", blocked], *ANY_CARD]]]})
    night.add("Waits", "Needed")
    process = night.start(seats=2)
    eventually(lambda: team.owner.card("2")["landed"])
    landed.touch()
    night.finish(process)
    assert night.outcomes("1") == ["waits", "submitted"]
    assert "then run `git merge main`" in night.prompts("Waits")[1]


def test_limits_go_on_after_a_kill_and_count_anew_after_an_end(team, night):
    metered = [["usage", 600], *ANY_CARD]
    night.agent({"Metered": [[metered]], "Killed": [[[["tool"], ["sleep"]]], [metered]]})
    night.add("Metered", "Killed", "Metered")
    process = night.start("--budget", "1k")
    eventually(lambda: night.prompts("Killed") and team.owner.card("1")["landed"])
    process.kill()
    process.wait()
    result = night.run("--budget", "1k")
    assert (result["landed"], result["usage"]["tokens"]) == (["1", "2"], 1200)
    assert result["left"] == {"3": "the budget of 1,000 tokens was spent"}
    assert "the last run was killed" in result["warnings"][0]
    result = night.run("--budget", "1k")
    assert (result["landed"], result["warnings"]) == (["3"], [])

    night.add("Late")
    team.clock.advance(hours=-9)
    team.owner.runner(step="start", seats=["seat-1"], agents=["any"])
    assert night.run("--for", "8h")["left"] == {"4": "the time of --for was up"}


@pytest.mark.parametrize("taker", ["another run", "next"])
def test_a_card_that_got_its_answer_or_signature_after_the_run_is_anybodys(team, night, taker):
    terms = " ".join(f"{name} '{text}'" for name, text in CONTRACT.items())
    asks = [["edit", "half"], team_says("ask to owner question 'Which currency?'")]
    night.agent({"Asks": [[asks], [ANY_CARD]], "Gated": [[[team_says(f"contract 2 {terms}")]], [ANY_CARD]]})
    night.add("Asks", "Gated")
    assert list(night.run(seats=2)["left"]) == ["1", "2"]
    team.owner.note("1", text="No answer yet")
    assert team.member("early").pull() is None
    team.owner.answer(night.rows()["question"]["mail"], text="Euros")
    team.owner.approve("2", rev=team.owner.card("2")["rev"])
    if taker == "next":
        first = team.member("first", team.worktree("first")).next()
        assert first["card"]["id"] == "1" and "refs/team/saved/cards%2F1" in first["warnings"][0]
        assert team.member("second").pull() == "2" and team.owner.card("2")["approval"]
    else:
        night.configure(seats=[{"name": "other", "agent": night.command}])
        result = night.run(seats=0)
        assert result["landed"] == ["1"] and "team review 2" in result["left"]["2"]
        assert night.on_main("half") == "new"
