import pytest

from harness import CONTRACT


@pytest.fixture
def folder(team):
    """The worktree in which api-core has taken #1 and committed, with #2 waiting on it."""
    folder = team.worktree("api")
    team.lead.add("The schema")
    team.lead.add("The endpoint", blocked_by=[1])
    team.member("api-core", folder).pull()
    team.commit("schema.sql", "one", folder)
    return folder


def test_done_in_a_worktree_needs_a_commit_and_records_it(team, folder):
    api = team.member("api-core", folder)
    (folder / "new.py").write_text("")
    assert "new.py" in api.refusal("done", 1).message
    assert team.lead.refused("done", 1) == team.member("api-core").refused("done", 1) == "done.uncommitted"
    commit = team.commit("new.py", "", folder)
    result = api.done(1)
    assert (result["card"]["work"]["branch"], result["card"]["work"]["commit"]) == ("api", commit)
    assert result["card"]["landed_at"] is None and "the lead or owner runs `team land`" in result["warnings"][0]


def test_dependents_wait_for_the_merge(team, folder):
    lead, billing = team.lead, team.member("billing-core", team.worktree("billing"))
    team.member("api-core", folder).done(1)
    assert billing.pull() is None
    for refusal in (billing.refusal("claim", 2), lead.refusal("assign", 2, to="api-core"), lead.refusal("offer", 2)):
        assert (refusal.id, "#1" in refusal.message) == ("card.waits", True)
    team.git("merge", "--quiet", "api")
    assert "#2 can be taken" in billing.wait(timeout=0)["mail"][0]["text"]
    taken = billing.next()
    assert taken["card"]["id"] == "2" and "your HEAD lacks the commits of #1" in taken["warnings"][0]
    billing.next(release=True)
    team.git("merge", "--quiet", "main", cwd=team.folder / "billing")
    assert "warnings" not in billing.next()


def test_a_squash_lands_the_card_by_the_commit_that_took_it(team, folder):
    team.member("api-core", folder).done(1)
    team.git("merge", "--quiet", "--squash", "api")
    team.git("commit", "--quiet", "--message", "Squash")
    squash = team.git("rev-parse", "HEAD")
    team.commit("later", "")
    assert team.lead.card(2)["waits_on"] == []
    assert team.lead.landed(1)["card"]["work"]["landed"] == squash


def test_landed_is_refused_while_the_base_lacks_the_work_unless_the_lead_gives_a_reason(team, folder):
    api = team.member("api-core", folder)
    api.done(1)
    own = team.worktree("lead")
    team.git("merge", "--quiet", "api", cwd=own)
    assert team.member("lead", own).refused("landed", 1) == "landed.unproven"
    assert api.refused("landed", 1, reason="trust me") == "card.lead-only"
    assert team.lead.landed(1, reason="merged with changes")["card"]["landed_at"]
    assert "merged with changes" in team.lead.log(1)["events"][-1]["detail"]


def test_work_lands_on_the_base_whichever_branch_home_is_on(team, folder):
    team.git("branch", "release")
    team.configure(workspace={"base": "release"})
    team.member("api-core", folder).done(1)
    team.git("merge", "--quiet", "api")
    team.git("pack-refs", "--all")
    assert team.lead.card(1)["landed_at"] is None
    team.git("branch", "--force", "release", "api")
    team.git("pack-refs", "--all")
    assert team.lead.card(1)["landed_at"]


def test_work_that_is_merged_already_or_done_at_home_has_landed(team, folder):
    team.git("merge", "--quiet", "api")
    assert team.member("api-core", folder).done(1)["card"]["landed_at"]
    (team.root / "README").write_text("uncommitted")
    billing = team.member("billing-core")
    assert billing.done(billing.pull())["card"]["landed_at"]


def test_work_whose_worktree_was_removed_still_waits_for_its_branch(team, folder):
    team.git("worktree", "remove", str(folder))
    done = team.lead.done(1)["card"]
    assert (done["landed_at"], done["work"]["commit"]) == (None, team.git("rev-parse", "api"))
    team.git("merge", "--quiet", "api")
    assert team.lead.card(2)["waits_on"] == []


def test_a_review_must_be_of_the_submitted_commit_and_does_not_land_it(team, folder):
    lead, api = team.lead, team.member("api-core", folder)
    lead.approve(1, rev=api.contract(1, **CONTRACT)["card"]["rev"])
    api.start(1)
    commit = api.done(1)["card"]["work"]["commit"]
    assert lead.refused("review", 1, exit=0) == lead.refused("review", 1, exit=0, commit="0" * 40) == "review.commit"
    lead.approve(1, rev=api.contract(1, goal="Another")["card"]["rev"])
    assert api.start(1)["card"]["work"]["commit"] is None
    api.done(1)
    done = lead.review(1, exit=0, commit=commit[:7])["card"]
    assert (done["lane"], done["landed_at"], done["review"]["commit"]) == ("done", None, commit)


def test_one_idle_member_is_woken_for_each_card_that_lands_free(team, folder):
    team.lead.add("The docs", blocked_by=[1])
    idle = [team.member(f"idle-{number}") for number in range(4)]
    assert [member.pull() for member in idle] == [None] * 4
    team.member("api-core", folder).done(1)
    team.git("merge", "--quiet", "api")
    team.lead.round()
    assert sorted(mail["card"] for member in idle for mail in member.mail()) == ["2", "3"]


def test_reopening_a_blocker_makes_its_dependents_wait_again(team, folder):
    team.member("api-core", folder).done(1)
    team.git("merge", "--quiet", "api")
    assert team.lead.reopen(1)["card"]["landed_at"] is None
    assert team.lead.refused("claim", 2) == "card.waits"


def test_a_cycle_is_refused_and_shown(team):
    lead = team.lead
    lead.add(blocked_by=["later"])
    lead.add(blocked_by=[1])
    assert "#later → #2 → #1 → #later" in lead.refusal("add", "Later", id="later", blocked_by=[2]).message
    assert lead.refused("edit", 1, blocked_by=[2]) == lead.refused("edit", 1, blocked_by=["#1"]) == "card.cycle"
    assert lead.refused("add", "Itself", blocked_by=[3]) == "card.cycle"
    assert lead.card(1)["blocked_by"] == ["later"]


def test_of_two_processes_that_close_a_cycle_at_once_one_is_refused(team):
    servers = [team.server(name) for name in ("api-core", "billing-core")]
    for _ in range(10):
        ids = [team.lead.add()["id"], team.lead.add()["id"]]
        begun = [
            server.begin("team/edit", {"card": id, "blocked_by": [other]})
            for server, id, other in zip(servers, ids, ids[::-1], strict=True)
        ]
        responses = [server.response(id) for server, id in zip(servers, begun, strict=True)]
        (error,) = [response["error"] for response in responses if "error" in response]
        assert error["data"]["id"] == "card.cycle" and f"#{ids[0]} → #{ids[1]}" in error["message"]


def test_whoever_takes_a_child_is_told_if_its_branch_lacks_what_the_parent_waited_for(team, folder):
    billing = team.member("billing-core", team.worktree("billing"))
    team.lead.add("A part of the endpoint", parent="2")
    team.member("api-core", folder).done(1)
    team.git("merge", "--quiet", "api")
    taken = billing.next()
    assert taken["card"]["id"] == "3" and "your HEAD lacks the commits of #1" in taken["warnings"][0]
