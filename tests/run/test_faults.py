"""`team run` when agents, their API, or the run itself fail."""

import os
import signal

import pytest

from harness import TEAM, eventually
from run.night import ANY_CARD, COMMIT, CRASH, team_says, writes


def test_a_crash_is_retried_with_its_work_and_a_liar_is_blocked(team, night):
    night.configure(run={"attempts": 2, "back-off": "1s"})
    lies = [["tool"], ["say", "Done!\n"]]
    crashes = [["edit", "half"], ["detach"], ["run", "touch $(git rev-parse --git-dir)/index.lock", False], ["crash"]]
    floods = [*[["say", "line\n" * 300]] * 20, ["flood", 2, "noise", 5000], *ANY_CARD]
    night.agent({"Crashes": [[crashes], [ANY_CARD]], "Lies": [[lies, lies]], "Floods": [[floods]]})
    night.add("Crashes", "Lies", "Floods")
    result = night.run()
    assert sorted(result["landed"]) == ["1", "3"]
    assert result["left"] == {"2": "blocked: 2 attempts failed, the last because the agent stopped without `team done`"}
    assert "Lies" in night.prompts()[1], "the seat went on while the first card was in its back-off"
    assert "exited with code 1: boom" in night.prompts("Crashes")[1]
    assert night.on_main("half") == "new"
    assert "half" not in team.git("show", "--name-only", team.owner.card("3")["work"]["commit"])
    assert len(night.prompts("only reminder")) == 2
    assert list(night.rows()) == ["blocked"]
    assert 30 < len(team.shell("peek", "seat-1", "lines", 999, "--json").json["lines"]) <= 60
    team.owner.unblock("2")
    night.agent({"Lies": [[CRASH], [CRASH], [CRASH], [ANY_CARD]]})
    night.configure(run={"attempts": 2})
    assert night.run()["landed"] == ["2"], "its counts start again"


def test_a_stall_and_the_card_limit_end_an_attempt_but_writing_files_is_no_stall(team, night):
    night.configure(run={"attempts": 1, "card-limit": "7s"}, board={"stall": "3s"}, tasks={"lease": "1s"})
    night.agent(
        {
            "Talks": [[[["tool"], ["chatter"]]]],
            "Writes": [[[["tool"], *[["write", "quietly"], ["sleep", 0.5]] * 40]]],
        }
    )
    night.add("Talks", "Writes")
    process = night.start(seats=2)
    eventually(lambda: night.outcomes("1") == ["stalled"])
    assert team.member("peer").pull() is None, "the run keeps the lease of an agent that makes no call"
    night.finish(process)
    assert (night.outcomes("1"), night.outcomes("2")) == (["stalled"], ["overtime"])


def test_a_rate_limit_pauses_the_agents_seats_and_costs_no_attempt(team, night):
    night.configure(run={"attempts": 1})
    night.agent({"Limited": [[[]], [[]], [[["tool"], ["rate_limit", 4]]], [ANY_CARD]]})
    night.add("Limited")
    process = night.start(seats=2)
    assert "3 outages in a row" in eventually(lambda: night.rows().get("outage"))["reason"]
    assert [bool(each["paused_until"]) for each in team.owner.crew()["seats"]] == [True, True]
    assert night.finish(process)["landed"] == ["1"]
    assert night.outcomes("1") == ["silent", "silent", "outage", "submitted"]
    *_, limited, last = night.log("session")
    assert last["at"] > limited["at"] + 4


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ({"turns": [[["run", "half \ud800"], ["fail", -32000, "Sign in \ud800"]]]}, "credentials or billing"),
        ({"start": [["flood", 1, "not ACP\n", 50], ["crash", 2, "bad flag"]]}, "5 attempts in a row got nowhere"),
        ({"start": [["sleep"]]}, "did not start a session"),
    ],
)
def test_an_agent_that_cannot_work_stops_its_seats_and_blocks_no_card(team, night, script, said):
    night.agent(**script)
    if said.endswith("session"):
        night.configure(board={"stall": "600ms"})
    night.add("One", "Two", "Three")
    left = night.run(seats=2)["left"]
    assert len(left) == 3 and all(said in reason for reason in left.values())
    assert night.rows()["seat-stopped"]["reason"].startswith("seat-1, seat-2 stopped")
    assert team.owner.list(ready=True)["total"] == 3
    night.agent()
    if said.startswith("credentials"):
        assert len(night.run()["landed"]) == 3
        assert night.rows() == {}


def test_a_card_that_silences_its_agent_or_is_let_go_costs_no_other_card(night):
    night.agent({"Poison": [[[["crash"]]]], "Let go": [[[team_says("next --release")]]]})
    night.add("Poison", "Let go", "Fine")
    result = night.run()
    assert result["landed"] == ["3"]
    assert "while other cards got on" in result["left"]["1"]
    assert night.outcomes("2") == ["released"] * 3


def test_a_card_on_which_an_agent_was_silent_gives_way_to_one_card_and_not_to_all(night):
    night.agent({"Unlucky": [[[]], [ANY_CARD]]})
    night.add("Unlucky", "Second", "Third")
    assert night.run()["landed"] == ["2", "1", "3"]


def test_seats_that_await_their_set_up_are_running(team, night):
    go = team.folder / "go"
    night.configure(workspace={"setup": [f"case $PWD in */seat-*) until test -e {go}; do sleep 0.1; done; esac"]})
    night.add("One")
    process = night.start(seats=5)
    eventually(lambda: [each["running"] for each in team.owner.crew()["seats"]] == [True] * 5)
    go.touch()
    night.finish(process)


def test_a_crash_in_the_middle_of_a_merge_does_not_cost_the_seat(team, night):
    night.configure(run={"attempts": 1})
    moved = team.folder / "moved"
    merges = [["edit", "README", "mine\n"], *COMMIT, ["wait_for", str(moved)], ["run", "git merge main"], ["crash"]]
    night.agent({"Merges": [[merges]]})
    night.add("Merges", "Next")
    process = night.start()
    eventually(night.prompts)
    team.commit("README", "theirs\n")
    moved.touch()
    assert night.finish(process)["landed"] == ["2"]
    assert "<<<<<<<" in team.shell("diff", 1).out
    assert night.on_main("README") == "theirs"


def test_after_kill_9_no_agent_is_left_and_the_next_run_has_the_counts(team, night):
    night.configure(run={"attempts": 2})
    hangs = [["edit", "half"], ["detach"], ["write", str(team.folder / "hanging")], ["hang"]]
    night.agent({"Unlucky": [[CRASH], [hangs], [CRASH]]})
    night.add("Unlucky")
    process = night.start(seats=2)
    eventually((team.folder / "hanging").exists)
    assert night.refused()["id"] == "run.running"
    process.kill()
    process.wait()
    assert eventually(lambda: night.rows().get("holder-away"))["command"] == "team run --agent COMMAND"
    out, _ = night.start().communicate(timeout=60)
    assert b"2 attempts failed" in out
    assert night.outcomes("1") == ["crashed", "interrupted", "crashed"]
    assert "half" in team.shell("diff", 1).out
    eventually(lambda: not night.running())


def test_a_child_that_a_killed_run_had_just_forked_does_not_keep_the_next_run_out(team, night):
    source = """
import os, sys, types
from teamagents.run.command import _alone
with _alone(types.SimpleNamespace(checkout=types.SimpleNamespace(common_dir=".git"))):
    os.fork() and os._exit(9)
    sys.stdin.read()
"""
    assert team.python(source).wait() == 9
    night.add("One")
    assert night.run()["landed"] == ["1"]


def test_a_lock_that_a_killed_run_left_on_a_cards_branch_is_removed_and_no_other(team, night):
    (heads := team.root / ".git/refs/heads").joinpath("cards").mkdir()
    for name in ("cards/1.lock", "mine.lock"):
        (heads / name).touch()
    night.add("One")
    assert night.run()["landed"] == ["1"]
    assert (heads / "mine.lock").exists()


def test_ctrl_c_lets_cards_finish_and_a_second_saves_their_work(team, night):
    go = team.folder / "go"
    night.agent({"Quick": [[[["wait_for", str(go)], *writes("quick")]]], "Slow": [[[["edit", "half"], ["sleep"]]]]})
    night.add("Quick", "Slow", "Never")
    process = night.start(seats=2)
    eventually(lambda: len(night.prompts()) == 2 and night.log("answer"))
    process.send_signal(signal.SIGINT)
    go.touch()
    eventually(lambda: team.owner.card("1")["landed"])
    process.send_signal(signal.SIGINT)
    assert night.finish(process)["left"] == dict.fromkeys("23", "the run was stopped")
    assert team.git("show", "refs/team/saved/cards%2F2:half") == "new"
    assert (night.outcomes("2"), night.outcomes("3")) == (["cancelled"], [])
    assert team.owner.card("2")["holder"] is None


def test_under_nohup_it_outlives_its_terminal_and_a_hang_up_still_ends_an_agent(team, night):
    go, immune = team.folder / "go", team.folder / "immune"
    night.agent(turns=[[["wait_for", str(go)], ["run", f"kill -HUP $$; touch {immune}", False], *ANY_CARD]])
    night.add("One")
    process = team.spawn(["nohup", TEAM, *night.words("--json")], "owner", start_new_session=True)
    eventually(night.prompts)
    os.killpg(process.pid, signal.SIGHUP)
    go.touch()
    assert night.finish(process)["landed"] == ["1"]
    assert not immune.exists(), "every attempt would end only at the SIGTERM that follows"


def test_a_card_that_is_dropped_ends_its_agent_and_changed_commands_end_the_run(team, night):
    night.agent(turns=[[["tool"], ["sleep"]]])
    night.add("Dropped", "Later")
    process = night.start("--watch")
    eventually(night.prompts)
    night.configure(verify=f"touch {team.folder}/ran")
    team.owner.drop("1")
    assert "tasks.verify changed" in night.finish(process)["left"]["2"]
    assert night.outcomes("1") == ["taken"]
    assert not (team.folder / "ran").exists()


def test_a_seat_that_cannot_be_set_up_blames_no_card_and_another_lander_is_used(team, night):
    night.configure(workspace={"setup": ['test "${PWD##*/}" != seat-1']})
    night.add("One", "Two")
    team.spawn([TEAM, "land", "--watch", "--yes"], "owner")
    eventually(lambda: team.owner.queue()["lander"])
    (team.root / ".worktrees/seat-3/mine").mkdir(parents=True)
    assert sorted(night.run(seats=3)["landed"]) == ["1", "2"]
    stopped = {each["name"]: each["stopped"] for each in team.owner.crew()["seats"]}
    assert "cannot be set up" in stopped["seat-1"] and "not a worktree" in stopped["seat-3"]


def test_a_card_that_is_left_with_a_stopped_seat_says_why_it_stopped(team, night):
    night.agent(turns=[[["unauthorized"]]])
    night.configure(seats=[{"name": "api", "agent": night.command}])
    for id in night.add("One", "Two"):
        team.owner.assign(id, to="api")
    left = night.run(seats=0)["left"]
    assert len(left) == 2 and all("credentials or billing" in reason for reason in left.values())
