"""What the board records of a card's work: its base, its branch, its own commits, and its way back to its author."""

import pytest

from harness import CONTRACT
from teamrpc.workspace.checkout import SEAT_MARK, Checkout


@pytest.fixture(autouse=True)
def cards(team):
    for title in ("The schema", "The endpoint", "The docs"):
        team.lead.add(title)


def seat(team, name):
    """A member in a seat's worktree, and that folder."""
    folder = team.root / ".worktrees" / name
    team.git("worktree", "add", "--quiet", "--detach", str(folder))
    open(f"{Checkout.require(str(folder)).git_dir}/{SEAT_MARK}", "w").close()
    return team.member(name, folder), folder


def user(team, name="api"):
    folder = team.worktree(name)
    return team.member(name, folder), folder


def branch(team, folder):
    return team.git("branch", "--show-current", cwd=folder)


def finish(team, member, folder, card, path):
    member.claim(card)
    team.commit(path, path, folder)
    return member.done(card)


def gate(team, member, card):
    member.claim(card)
    team.lead.approve(card, rev=member.contract(card, **CONTRACT)["card"]["rev"])
    member.start(card)


def queue(team):
    return {each["card"]: each for each in team.lead.lander()["cards"]}


def causes(team):
    return [(row["card"], row["cause"]) for row in team.lead.round()["needs_you"] if row["cause"] != "unheld"]


def test_a_look_at_another_branch_changes_no_base(team):
    api, folder = user(team)
    finish(team, api, folder, 1, "a")
    team.git("checkout", "--quiet", "--detach", "api")
    assert api.claim(2)["card"]["work"]["base"] == "main"
    team.git("checkout", "--quiet", "-b", "feature")
    assert (team.lead.card(1)["landed_at"], team.lead.card(1)["work"]["base"]) == (None, "main")
    assert team.lead.claim(3)["card"]["work"]["base"] == "feature"


def test_work_on_another_branch_of_the_home_checkout_has_not_landed_and_that_branch_is_no_base(team):
    api = team.member("api")
    team.commit(".gitignore", ".agents")
    api.claim(1)
    team.git("checkout", "--quiet", "-b", "feature")
    commit = team.commit("a", "")
    assert api.done(1)["card"]["work"]["commit"] == commit and not api.card(1)["landed_at"]
    assert api.claim(2)["card"]["work"]["base"] == "main"


def test_each_card_of_a_seat_starts_at_the_bases_tip_on_its_own_branch(team):
    api, folder = seat(team, "api")
    assert api.next()["card"]["work"]["branch"] == branch(team, folder) == "cards/1"
    team.commit("a", "", folder)
    api.done(1)
    tip = team.commit("later", "")
    team.lead.assign(3, to="api")
    api.start(3)
    assert (branch(team, folder), team.git("rev-parse", "HEAD", cwd=folder)) == ("cards/3", tip)
    odd = team.lead.add(id="v1..2.lock")
    api.claim(odd)
    assert branch(team, folder) == "cards/v1%2E.2%2Elock"


@pytest.mark.parametrize(
    ("template", "name"), [("{kind}/{task}", "cards/1"), ("{task}-wip", "1-wip"), ("{seat}", None)]
)
def test_the_team_file_names_the_branches(team, template, name):
    api, folder = seat(team, "api")
    team.configure(workspace={"branch": template})
    if name:
        assert api.pull() == "1" and branch(team, folder) == name
    else:
        assert "must have {task} in it" in api.refusal("next").message


@pytest.mark.parametrize("takeover", ["reclaim", "lease"])
def test_unfinished_work_follows_the_card_to_its_next_holder(team, takeover):
    (api, old), (web, new) = seat(team, "api"), seat(team, "web")
    api.next()
    commit = team.commit("a", "", old)
    (old / "draft").write_text("half")
    api.note(1, text="tests remain")
    team.lead.reclaim(1) if takeover == "reclaim" else team.clock.advance(hours=1)
    told = " ".join(web.next()["warnings"])
    assert all(each in told for each in ("branch cards/1", commit[:12], "tests remain"))
    assert (branch(team, new), team.git("status", "--porcelain", cwd=new)) == ("cards/1", "?? draft")
    assert (branch(team, old), (old / "draft").read_text()) == ("", "half")
    assert api.pull() == "2" and not (old / "draft").exists()


def test_a_card_is_not_taken_if_the_worktree_cannot_be_switched(team):
    api, folder = seat(team, "api")
    team.git("bisect", "start", cwd=folder)
    team.lead.assign(2, to="api")
    assert api.refused("next") == api.refused("claim", 1) == "switch.under-way"
    assert [(card["holder"], card["lease_until"]) for card in map(api.card, (1, 2))] == [(None, None), ("api", None)]
    team.git("bisect", "reset", cwd=folder)
    assert api.pull() == "2"


def test_a_card_that_the_worktree_has_left_is_submitted_from_its_branch_unless_work_was_saved(team):
    api, folder = seat(team, "api")
    api.claim(1)
    commit = team.commit("a", "", folder)
    (folder / "draft").write_text("half")
    api.claim(2)
    assert api.refused("done", 1) == "done.uncommitted"
    api.claim(1)
    (folder / "draft").unlink()
    api.claim(2)
    team.commit("b", "", folder)
    assert api.done(1)["card"]["work"]["commit"] == commit


def test_a_reopened_card_starts_anew_only_if_it_had_landed(team):
    api, folder = seat(team, "api")
    finish(team, api, folder, 1, "a")
    team.lead.reopen(1)
    api.claim(1)
    commit = api.done(1)["card"]["work"]["commit"]
    team.git("merge", "--quiet", "--squash", commit)
    team.git("commit", "--quiet", "--message", "Squash")
    team.lead.reopen(1)
    api.claim(1)
    assert team.git("rev-parse", "cards/1") == team.git("rev-parse", "main")


def test_a_card_under_way_on_a_seats_old_branch_finishes_there(team):
    folder = team.root / ".worktrees/api"
    team.git("worktree", "add", "--quiet", "-b", "team/api", str(folder))
    api = team.member("api", folder)
    api.next()
    open(f"{Checkout.require(str(folder)).git_dir}/{SEAT_MARK}", "w").close()
    commit = team.commit("a", "", folder)
    assert api.next()["renewed"] and branch(team, folder) == "team/api"
    assert api.done(1)["card"]["work"]["commit"] == commit
    assert api.pull() == "2" and branch(team, folder) == "cards/2"


def test_a_card_with_no_commit_of_its_own_is_refused_unless_it_needed_none(team):
    api, folder = user(team)
    finish(team, api, folder, 1, "a")
    api.claim(2)
    team.commit("later", "")
    team.git("merge", "--quiet", "--no-edit", "main", cwd=folder)
    assert api.refused("done", 2) == "done.empty"
    done = api.done(2, empty=True)["card"]
    assert done["landed_at"] and done["work"]["commit"] is None


def test_catching_up_with_the_base_is_no_work(team):
    api, folder = user(team)
    api.claim(1)
    team.commit("later", "")
    team.git("merge", "--quiet", "main", cwd=folder)
    assert api.refused("done", 1) == "done.empty"


def test_done_records_only_the_commit_on_which_verify_passed(team):
    team.configure(tasks={"verify": "true"})
    api, folder = user(team)
    api.claim(1)
    passed, later = team.commit("a", "", folder), team.commit("b", "", folder)
    assert api.refusal("done", 1, verified="true", commit=passed).details["run"]["commit"] == later


@pytest.mark.parametrize("below", ["submitted", "rebased", "never submitted", "merged"])
def test_a_card_that_carries_anothers_commits_is_stacked_and_waits_for_it(team, below):
    api, folder = user(team)
    other, theirs = user(team, "web") if below == "merged" else (api, folder)
    gate(team, other, 1)
    team.commit("a", "", theirs)
    if below in ("submitted", "rebased"):
        api.done(1)
    api.claim(2)
    team.commit("b", "", folder)
    team.commit("later", "")
    if below in ("rebased", "merged"):
        team.git(*(["rebase", "main"] if below == "rebased" else ["merge", "--no-edit", "web"]), cwd=folder)
    assert "#2 is stacked on #1" in api.done(2)["warnings"][-1]
    assert (queue(team)["2"]["after"], queue(team)["2"]["held_back"]) == (["1"], "it is stacked on #1, not done yet")


def test_a_card_that_is_stacked_on_a_dropped_one_comes_back_with_a_command_that_unstacks_it(team):
    api, folder = user(team)
    finish(team, api, folder, 1, "a")
    finish(team, api, folder, 2, "b")
    assert (queue(team)["2"]["after"], queue(team)["2"]["held_back"]) == (["1"], None)
    team.lead.drop(1)
    assert team.lead.lander()["returned"] == ["2"]
    team.git(*api.card(2)["work"]["returned"]["text"].split("`")[1].split()[1:], cwd=folder)
    assert api.done(2)["card"]["work"]["stacked_on"] == [] and not (folder / "a").exists()


def test_work_that_was_rejected_and_done_anew_does_not_land_under_another_card(team):
    (api, folder), (web, elsewhere) = user(team), user(team, "web")
    finish(team, api, folder, 1, "bad")
    finish(team, api, folder, 2, "b")
    team.lead.reject(1, reason="it deletes data")
    team.lead.reclaim(1)
    finish(team, web, elsewhere, 1, "good")
    team.git("merge", "--quiet", "web")
    assert team.lead.lander()["returned"] == ["2"]


def test_of_two_cards_that_are_stacked_on_each_other_the_later_lands_both(team):
    api, folder = user(team)
    finish(team, api, folder, 1, "a")
    finish(team, api, folder, 2, "b")
    team.lead.reject(1, reason="no tests")
    finish(team, api, folder, 1, "tests")
    assert {id: each["after"] for id, each in queue(team).items()} == {"2": ["1"], "1": []}


def test_a_commit_that_was_amended_returns_its_card_at_the_next_call(team):
    api, folder = user(team)
    finish(team, api, folder, 1, "a")
    (folder / "a").write_text("amended")
    team.git("commit", "--quiet", "--all", "--amend", "--no-edit", cwd=folder)
    assert (api.card(1)["lane"], api.card(1)["work"]["returned"]["cause"]) == ("execute", "rewritten")
    assert api.done(1)["card"]["work"]["commit"] == team.git("rev-parse", "api")


def test_a_base_that_is_rebased_keeps_the_card_and_one_that_is_reset_loses_it(team):
    api, folder = user(team)
    team.lead.edit(2, blocked_by=[1])
    first = team.git("rev-parse", "main")
    team.commit("own", "")
    finish(team, api, folder, 1, "a")
    team.git("merge", "--quiet", "--no-edit", "api")
    assert team.lead.card(1)["work"]["landed"] == team.git("rev-parse", "main")
    team.git("rebase", "--quiet", "--force-rebase", first)
    assert team.lead.card(1)["work"]["landed"] == team.git("rev-parse", "main") and not causes(team)
    team.git("reset", "--quiet", "--hard", first)
    assert (causes(team), team.lead.card(2)["waits_on"]) == ([("1", "lost")], ["1"])
    assert queue(team)["1"]["held_back"] and not team.lead.lander(cards=[1])["cards"][0]["held_back"]


def test_a_returned_card_is_resumed_by_its_author_and_the_third_return_blocks_it(team):
    api, folder = seat(team, "api")
    for number in range(3):
        assert api.pull() == "1"
        commit = team.commit("a", str(number), folder)
        api.done(1)
        team.lead.verdict(1, outcome="red", commit=commit, text="2 failed")
        assert "2 failed" in api.mail()[-1]["text"]
    assert causes(team) == [("1", "blocked")]
    assert team.lead.refused("verdict", 1, outcome="red", commit=commit, text="") == "card.changed"


@pytest.mark.parametrize(
    ("in_run", "resolves", "outcomes", "is_blocked"),
    [
        (True, True, "conflict conflict conflict", False),
        (True, True, "red red conflict", False),
        (True, True, "red conflict red red", True),
        (True, False, "conflict conflict conflict", True),
        (False, True, "conflict conflict conflict", True),
    ],
)
def test_under_a_run_only_an_unresolved_conflict_counts_as_a_return(team, in_run, resolves, outcomes, is_blocked):
    api, folder = seat(team, "api")
    if in_run:
        started = team.owner.runner(step="start", seats=["run-1"], agents=["claude"])
        api = team.member(started["identities"]["run-1"], folder)
    for number, outcome in enumerate(outcomes.split()):
        assert api.pull() == "1"
        if resolves:
            team.git("merge", "--quiet", "--strategy=ours", "--no-edit", "main", cwd=folder)
        commit = team.commit("a", f"mine {number}", folder)
        api.done(1)
        team.commit("a", f"theirs {number}")
        team.lead.verdict(1, outcome=outcome, commit=commit, text="a")
    assert (team.lead.card(1)["lane"] == "blocked") is is_blocked


@pytest.mark.parametrize("stops", ["before", "after"])
def test_anyone_may_take_a_returned_card_whose_author_has_stopped(team, stops):
    (api, folder), (web, theirs) = seat(team, "api"), seat(team, "web")
    commit = finish(team, api, folder, 1, "a")["card"]["work"]["commit"]
    team.clock.advance(hours=stops == "before")
    team.lead.verdict(1, outcome="conflict", commit=commit, text="a")
    team.clock.advance(hours=stops == "after")
    assert web.pull() == "1" and team.git("rev-parse", "HEAD", cwd=theirs) == commit


def test_a_gated_card_that_comes_back_needs_its_review_again(team):
    api, folder = seat(team, "api")
    gate(team, api, 1)
    commit = team.commit("a", "", folder)
    api.done(1)
    team.owner.review(1, reason="read it")
    assert queue(team)["1"]["signed_by_owner"]
    team.lead.verdict(1, outcome="conflict", commit=commit, text="a")
    assert (api.done(1)["card"]["lane"], api.card(1)["review"]) == ("review", None)


def test_done_cards_need_the_lead_only_while_no_lander_runs(team):
    api, folder = seat(team, "api")
    finish(team, api, folder, 1, "a")
    assert causes(team) == [("1", "unlanded")] and "`team land`" in team.lead.mail()[0]["text"]
    assert "(not landed)" in team.shell("list").out
    lander = team.connect("owner", transient=True)
    lander.listen(mode="off", changes=True)
    lander.lander()
    assert "warnings" not in finish(team, api, folder, 2, "b")
    assert causes(team) == [] and len(team.lead.mail()) == 1
    lander.client.close()
    assert causes(team) == [("1", "unlanded"), ("2", "unlanded")]
    assert api.refused("lander") == "land.caller"


@pytest.mark.parametrize("end", ["land", "drop", "wait"])
def test_holds_end_with_the_card_under_which_they_were_taken(team, end):
    api, folder = seat(team, "api")
    api.hold(["docs"])
    api.claim(1)
    api.hold(["src"])
    if end == "land":
        finish(team, api, folder, 1, "a")
        assert api.me()["holds"] == ["docs", "src"]
        team.git("merge", "--quiet", "cards/1")
    else:
        team.lead.drop(1) if end == "drop" else api.edit(1, blocked_by=[2])
    assert api.me()["holds"] == ["docs"]


def test_the_work_of_every_state_survives_an_export(team):
    api, folder = user(team)
    commit = finish(team, api, folder, 1, "a")["card"]["work"]["commit"]
    finish(team, api, folder, 2, "b")
    team.lead.verdict(1, outcome="red", commit=commit, text="2 failed")
    before = [team.lead.card(id) for id in (1, 2)], queue(team)
    team.owner.restore(team.owner.snapshot()["text"], replace=True)
    assert ([team.lead.card(id) for id in (1, 2)], queue(team)) == before


def test_a_split_card_gets_its_unfinished_work_back_after_its_children(team):
    api, folder = seat(team, "api")
    assert api.pull() == "1"
    team.commit("begun", "", folder)
    (folder / "draft").write_text("half")
    part = api.add(parent=1, priority="high")["id"]
    assert (api.pull(), branch(team, folder)) == (part, f"cards/{part}")
    assert not (folder / "draft").exists() and not (folder / "begun").exists()
    assert not finish(team, api, folder, part, "part")["card"]["work"]["stacked_on"]
    assert api.card(1)["lane"] == "blocked"
    team.git("merge", "--quiet", f"cards/{part}")
    assert (api.pull(), branch(team, folder), (folder / "draft").read_text()) == ("1", "cards/1", "half")
