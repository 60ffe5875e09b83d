"""Cards from backlog to the base through the real `team run`, with scripted agents."""

import json

import pytest

from harness import CONTRACT, SERVER, eventually
from run.night import ANY_CARD, team_says, writes


def test_a_plan_lands_in_order_and_its_cost_is_shown(team, night):
    night.agent({"Priced": [[[["usage", 1200, 0.5], ["say", "All done.\n"], *ANY_CARD]]]})
    night.add("Priced", "Second", "Third")
    night.add("Last", blocked_by=["1", "2"])
    result = night.run(seats=3)
    assert sorted(result["landed"]) == ["1", "2", "3", "4"]
    assert [night.on_main(f"card-{id}") for id in "1234"] == list("1234")
    assert "card-1" in team.git("ls-tree", team.owner.card("4")["work"]["commit"])
    sessions = night.log("session")
    assert len({each["pid"] for each in sessions}) == len({each["seat"] for each in sessions}) == 4
    usage = result["usage"]
    assert (usage["tokens"], usage["cost"], usage["without_tokens"]) == (1200, 0.5, 3)
    assert usage["cards"]["2"]["tokens"] is None
    assert "used: 1,200 tokens, 0.50 USD, in 1 attempt" in team.shell("show", 1).out
    assert "used: tokens unknown, cost unknown" in team.shell("show", 2).out
    assert "USED  at least 1,200 tokens, at least 0.50 USD" in team.shell("round", "since", "1h").out
    assert "said    All done." in team.shell("peek", team.owner.card("1")["done_by"]).out
    assert night.rows() == {}

    exported = team.shell("export", id="owner").out
    assert team.shell("import", "-", "--replace", id="owner", stdin=exported).code == 0
    assert team.owner.show("1")["usage"] == usage["cards"]["1"]


def test_a_conflict_and_a_red_check_come_back_and_land(team, night):
    night.configure(verify="! { test -e left && test -e right; }")
    landed = team.folder / "landed"
    after = ["wait_for", str(landed)]
    merge = [["run", "git merge main"]]
    night.agent(
        {
            "First": [[[["edit", "left"], *writes("README", "first\n")]]],
            "Clashes": [[[after, *writes("README", "second\n")]], [merge + writes("README", "both\n")]],
            "Breaks": [[[after, *writes("right")]], [[*merge, ["run", "git mv right middle"], ["finish"]]]],
        }
    )
    night.add("Clashes", "Breaks", "First")
    process = night.start(seats=3)
    eventually(lambda: team.owner.card("3")["landed"])
    landed.touch()
    assert sorted(night.finish(process)["landed"]) == ["1", "2", "3"]
    assert (night.on_main("README"), night.on_main("middle")) == ("both", "new")
    assert night.outcomes("1") == night.outcomes("2") == ["submitted", "submitted"]
    assert "> README" in night.prompts("Clashes")[1]
    assert "`git merge main`" in night.prompts("Breaks")[1]


def test_a_question_parks_its_card_until_the_answer_and_mail_reaches_a_turn(team, night):
    night.configure(run={"attempts": 1})
    asks = [["edit", "half"], team_says("ask to owner question 'Which currency?' --wait")]
    go = team.folder / "go"
    night.agent({"Asks": [[asks], [ANY_CARD]], "Second": [[[["tool"], ["wait_for", str(go)]], ANY_CARD]]})
    night.add("Asks", "Second")
    process = night.start("--watch")
    eventually(lambda: night.prompts("Second"))
    team.owner.send("seat-1", text="Mind the schema")
    go.touch()
    eventually(lambda: team.owner.card("2")["landed"])
    assert "Mind the schema" in night.prompts()[2]
    assert list(night.rows()) == ["question"]
    eventually(lambda: not night.running())
    team.owner.answer(night.rows()["question"]["mail"], text="Euros")
    eventually(lambda: team.owner.card("1")["landed"])
    process.terminate()
    assert night.finish(process)["landed"] == ["2", "1"]
    assert "> Euros\n> (in answer to seat-1: Which currency?)" in night.prompts("Asks")[1]
    assert night.on_main("half") == "new"
    assert night.outcomes("1") == ["asked", "submitted"]


def test_a_gated_card_gets_its_contract_and_waits_for_each_signature(team, night):
    night.configure(board={"gates": "always"})
    terms = " ".join(f"{name} '{text}'" for name, text in CONTRACT.items())
    night.agent({"Gated": [[[team_says(f"contract 1 {terms}")]], [ANY_CARD], [writes("more")]]})
    night.add("Gated")
    first = night.run()
    assert "team approve 1" in first["left"]["1"]
    assert "will need a signature: #1" in first["warnings"][0]
    team.owner.approve("1", rev=team.owner.card("1")["rev"])
    assert "team review 1" in night.run()["left"]["1"]
    team.owner.reject("1", reason="Too terse")
    assert "team review 1" in night.run()["left"]["1"]
    assert "> Too terse" in night.prompts("its review sent it back")[0]
    assert team.shell("review", 1, id="owner").code == 0
    assert night.run()["landed"] == ["1"]
    assert night.outcomes("1") == ["contracted", "submitted", "submitted"]


def test_a_card_that_is_split_or_waits_frees_its_seat_and_comes_back(team, night):
    night.configure(run={"attempts": 1})
    merged = [["run", "git merge main"], *ANY_CARD]
    night.agent(
        {
            "A part": [[ANY_CARD]],
            "Big": [[[team_says("add 'A part' parent 1")]], [[merged[0], team_says("done 1 --empty")]]],
            "Waits": [[[team_says("block 2 on 3")]], [merged]],
        }
    )
    night.add("Big", "Waits", "Needed")
    landed = night.run()["landed"]
    assert landed.index("4") < landed.index("1") and landed.index("3") < landed.index("2")
    assert night.outcomes("1") == night.outcomes("2") == ["waits", "submitted"]
    assert "It is a part of #1" in night.prompts("A part")[0]
    [told] = [each["output"] for each in night.log("ran") if "is split" in each["output"]]
    assert "end your turn" in told and "team next" not in told


def test_an_agent_has_one_card_and_is_nobody_afterwards(team, night):
    tries = [team_says(each) for each in ("next", "claim 2", "pause 2h", "done 1 --empty", "next", "wait")]
    night.agent({"Mine": [[tries]]})
    night.configure(seats=[{"name": "somebody"}])
    night.add("Mine")
    night.add("Not for it", assignee="somebody")
    assert "no seat of this run may take it" in night.run()["left"]["2"]
    renewed, claimed, paused, _, second, waited = night.log("ran")
    assert (renewed["code"], claimed["code"], paused["code"]) == (0, 1, 1)
    assert "Mine" in renewed["output"] and "end your turn" in second["output"] and "end your turn" in waited["output"]
    left_over = night.log("session")[0]["environ"]["TEAM_ID"]
    for words in (["claim", 2], ["note", 1, "text", "x"], ["add", "More"]):
        assert team.shell(*words, "--json", id=left_over).json["error"]["id"] == "attempt.over"


def test_the_team_files_seats_run_but_not_the_leads_or_one_that_is_running(team, night):
    seats = [{"name": name, "agent": night.command, "role": f"be {name}"} for name in ("lead", "busy", "free")]
    seats[2]["cwd"] = "web"
    night.configure(seats=seats, rules=["Keep it small"])
    team.connect(team.owner.seat(["busy"])["seats"][0]["identity"]).listen("on")
    night.add("One", "Two")
    unapproved = team.shell("run", "--json", id="owner").json["error"]
    assert unapproved["id"] == "run.unconfirmed" and "agents" in unapproved["message"]
    result = night.run(seats=0)
    assert result["warnings"] == ["busy is left alone, since it is running already"]
    assert list(result["usage"]["seats"]) == ["free"]
    assert len(night.prompts("- Your role: You work mainly in the folder web. be free\n- Keep it small")) == 2
    night.add("Three")
    assert list(night.run()["usage"]["seats"]) == ["seat-1"]


def test_what_is_refused_gets_one_row_and_a_held_path_stays_its_holders(team, night):
    team.member("peer").hold(["theirs"])
    night.agent(turns=[[["edit", "theirs"], ["run", "make all"], ["run", "touch made"]], ANY_CARD])
    night.configure(run={"allow": ["true"]})
    night.add("One")
    assert night.run()["landed"] == ["1"]
    assert team.git("ls-tree", "--name-only", "main").split() == ["README", "card-1"]
    assert "peer holds theirs" in night.prompts()[1]
    row = night.rows()["refused"]
    assert row["reason"].endswith('"make all", "touch made"') and "add `make` to run.allow" in row["command"]
    night.configure(run={"allow": ["make", "touch"]})
    assert night.rows() == {}


def test_no_card_is_begun_past_a_limit(night):
    night.agent({"Metered": [[[["usage", 600], *ANY_CARD]]]})
    night.add("Metered", "Metered", "Silent on tokens", "Never")
    assert set(night.run("--for", "0")["left"].values()) == {"the time of --for was up"}
    assert night.run("--budget", "1k")["left"] == dict.fromkeys("34", "the budget of 1,000 tokens was spent")
    assert "reports no tokens" in night.run("--budget", "5M")["left"]["4"]


def test_notify_hears_of_a_new_row_and_of_the_end(team, night):
    night.configure(seats=[{"name": "somebody"}])
    night.agent(turns=[[team_says("add Unheld assignee somebody"), team_says("block 1 kind decision note 'Which?'")]])
    night.add("One")
    night.run("--notify", f"cat >> {team.folder}/heard")
    row, end = map(json.loads, (team.folder / "heard").read_text().splitlines())
    assert row["row"]["cause"] == "blocked"
    assert end["result"]["left"][0] == {"card": "1", "reason": "blocked: Which?"}
    assert "unheld" in night.rows()


def test_it_refuses_before_any_agent_starts(team, night):
    night.add("One")
    assert team.shell("run", "--json", id="lead").json["error"]["id"] == "run.caller"
    assert night.refused(seats=0)["id"] == "run.seats"
    assert night.refused("--budget", "lots")["id"] == "run.invocation"
    assert night.refused("--agent", "no-such-agent", seats=0)["id"] == "run.agent"
    for keys, id in (
        ({"verify": None}, "run.unchecked"),
        ({"verify": "echo why; false"}, "run.red-base"),
        ({"workspace": {"setup": ["false"]}}, "run.setup"),
        ({"workspace": {"setup": ["mkdir .venv && touch .venv/python"]}}, "run.litter"),
        ({"workspace": {"base": "unborn"}}, "run.base"),
    ):
        night.configure(**keys)
        assert night.refused()["id"] == id
    assert night.log("session") == []
    night.configure(verify="test -e card-1")
    plain = team.shell(*night.words("--red-base"), id="owner")
    assert plain.code == 0 and "landed     #1 on main" in plain.out and "\x1b" not in plain.out


@pytest.mark.sqlite  # A database finds the team by its file.
def test_it_needs_no_team_file_and_works_through_a_server(team, night):
    (team.root / ".agents/team.yaml").unlink()
    team.shell_env["TEAM_SERVER"] = SERVER
    night.add("One")
    assert night.run("--unchecked")["landed"] == ["1"]


def test_merging_the_base_before_done_makes_none_of_its_commits_the_cards_own(team, night):
    moved = team.folder / "moved"
    steps = [
        ["wait_for", str(moved)],
        ["run", "git merge main"],
        ["run", "team done 1"],
        ["run", "team done 1 --empty"],
    ]
    night.agent(turns=[steps])
    night.add("Needs no change")
    process = night.start()
    eventually(night.prompts)
    tip = team.commit("meanwhile", "")
    moved.touch()
    assert night.finish(process)["landed"] == ["1"]
    assert [each["code"] for each in night.log("ran")] == [0, 1, 0]
    assert team.git("rev-parse", "main") == tip
