"""Only issues that the team has written or accepted reach its agents."""

import pytest

from trackers.brokered import only_github, only_linear
from trackers.loopback import Reply, timestamp


def on_the_board(team):
    return [card["title"] for card in team.owner.list()["cards"]]


@only_github
@pytest.mark.parametrize("labels", [[], ["agents"]])
def test_an_issue_needs_an_author_or_a_label_from_somebody_who_may_write(team, tracker, broker, labels):
    broker.configure(settings={"repo": "acme/beacon", "labels": labels})
    accepted = ("writer", "labeled", "agents")
    tracker.add(1, "By the owner")
    tracker.add(2, "By a writer", author="writer")
    tracker.add(3, "Accepted", author="stranger", history=[accepted])
    tracker.add(4, "Unlabelled", author="stranger", ours=False)
    tracker.add(5, "By a member who may only read", author="reader")
    tracker.add(6, "Labelled by a template", author="stranger", history=[("stranger", "labeled", "agents")])
    tracker.add(7, "Labelled by a bot", author="stranger", history=[("robot[bot]", "labeled", "agents")])
    tracker.add(8, "Retitled since", author="stranger", history=[accepted, ("stranger", "renamed", "Retitled since")])
    tracker.add(9, "Label since removed", author="stranger", ours=False, history=[accepted])
    tracker.add(10, "Closed", author="stranger", closed=True)
    broker.start()
    assert on_the_board(team) == ["By the owner", "By a writer", "Accepted"]
    assert f"left out {4 if labels else 6} open issues" in broker.says("outsiders")
    assert b"template" not in broker.stored()
    tracker.change(6, history=[accepted])
    broker.becomes(6, lane="backlog")


@only_github
def test_a_token_that_may_not_ask_about_access_still_keeps_strangers_out(team, tracker, broker):
    tracker.meddle = lambda request, _: "/permission" in request.path and Reply(403, {"message": "No push access"})
    tracker.add(1, "By a writer", author="writer")
    tracker.add(2, "Accepted", author="stranger", history=[("writer", "labeled", "agents")])
    tracker.add(3, "Labelled by a template", author="stranger", history=[("stranger", "labeled", "agents")])
    assert broker.once().code == 0
    assert on_the_board(team) == ["By a writer", "Accepted"]


@only_linear
def test_an_issue_filed_for_an_outsider_waits_until_it_is_accepted_or_assigned(team, tracker, broker):
    tracker.add(1, "By a member")
    tracker.add(2, "Accepted", author="stranger", particular={"triagedAt": timestamp()})
    tracker.add(3, "Assigned", author="stranger", assignees=["pat"])
    tracker.add(4, "Just filed", author="stranger")
    tracker.add(5, "In triage", author="stranger", assignees=["pat"], particular={"state": {"type": "triage"}})
    assert broker.once().code == 0
    assert on_the_board(team) == ["By a member", "Accepted", "Assigned"]
