"""An issue is closed when its card lands, and closing one lands nothing."""

import signal

import pytest

from harness import eventually
from trackers.brokered import only_github
from trackers.loopback import Reply


@pytest.fixture
def card(team, tracker, broker):
    """The id of a card that is done on the branch `work`, and has not landed."""
    tracker.add(1)
    broker.once("--write-back")
    folder = team.worktree("work")
    member = team.member("api-core", cwd=folder)
    id = member.claim(tracker.id(1))["card"]["id"]
    member.start(id)
    team.commit("invoice.py", "total = 1\n", cwd=folder)
    member.done(id)
    return id


def merge(team):
    team.git("merge", "--quiet", "--no-ff", "work")
    return team.git("rev-parse", "HEAD")


def headings(tracker):
    return [comment.splitlines()[0].rstrip(":.") for comment in tracker.comments(1)]


def test_an_issue_stays_open_until_its_card_lands(team, tracker, broker, card):
    broker.start("--write-back")
    broker.says("posted the done")
    assert not tracker.issues[1].closed
    commit = merge(team)
    broker.says("posted the landing")
    assert headings(tracker) == ["Claimed by `api-core`", "Done by `api-core`", f"Landed in {commit}"]
    assert tracker.issues[1].closed


@pytest.mark.parametrize("writes", [1, 2], ids=["killed after closing", "killed after the comment"])
def test_a_landing_is_posted_exactly_once(team, tracker, broker, card, writes):
    broker.start("--write-back")
    broker.says("posted the done")
    written = []

    def strike(request, answer):
        if tracker.is_write(request):
            written.append(request)
            if len(written) == writes:
                answer()
                broker.process.send_signal(signal.SIGKILL)
                return Reply(502)
        return None

    tracker.meddle = strike
    commit = merge(team)
    broker.process.wait(30)
    assert broker.once("--write-back").code == 0
    assert (headings(tracker)[2:], tracker.issues[1].closed, len(written)) == ([f"Landed in {commit}"], True, 2)


def test_an_issue_that_was_closed_does_not_keep_a_lost_card_landed(team, tracker, broker, card):
    broker.start("--write-back")
    merge(team)
    broker.says("posted the landing")
    broker.after_reads()
    team.git("reset", "--quiet", "--hard", "HEAD~1")
    broker.says("posted the loss")
    broker.after_reads()
    assert (team.owner.card(card)["landed"], headings(tracker)[-1]) == (False, "No longer landed")
    team.commit("other.py", "")
    again = merge(team)
    eventually(lambda: headings(tracker)[-1] == f"Landed in {again}")


@only_github
def test_a_landing_that_was_lost_before_it_was_posted_closes_nothing(team, tracker, broker, card):
    merge(team)
    assert team.owner.card(card)["landed"]
    team.git("reset", "--quiet", "--hard", "HEAD~1")
    assert broker.once("--write-back").code == 0
    assert (headings(tracker)[2:], tracker.issues[1].closed) == (["Landed", "No longer landed"], False)


@only_github
def test_closing_the_issue_of_a_finished_card_does_not_land_it(team, tracker, broker, card):
    tracker.change(1, closed=True)
    broker.once()
    assert not team.owner.card(card)["landed"]
    team.owner.reject(card, reason="The total is wrong")
    team.member("api-core").reclaim(card)
    assert not team.owner.card(card)["landed"]
    assert f"team landed {card}" in team.shell(id="owner").out
    tracker.change(1, closed=False)
    broker.once()
    assert team.owner.card(card)["lane"] == "backlog"
