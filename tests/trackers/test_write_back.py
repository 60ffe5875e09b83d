"""Claims, blocks, done and landings, posted to the tracker."""

import re
import signal

import pytest

from harness import eventually
from trackers.brokered import only_github
from trackers.fake_github import ROUTES, conform, operation
from trackers.fake_linear import error
from trackers.loopback import Reply


def headings(tracker, number):
    return [comment.splitlines()[0] for comment in tracker.comments(number)]


def test_a_claim_a_block_and_done_are_posted_in_order(team, tracker, broker):
    tracker.add(1)
    broker.start("--write-back")
    member = team.member("api-core")
    id = member.pull()
    broker.says("posted the claim")
    assert tracker.issues[1].started == (tracker.source == "linear")
    member.block(id, kind="decision", note="Ask @octo\n```\n/close <img src=x>\x1b[2J")
    member.unblock(id)
    member.done(id)
    member.done(member.claim(member.add("The board's own"))["card"])
    broker.says("posted the done")
    assert headings(tracker, 1) == [
        "Claimed by `api-core`.",
        "Blocked by `api-core`:",
        "Done by `api-core`, and landed.",
    ]
    assert tracker.comments(1)[1].split("\n")[1:8] == [
        "",
        "````text",
        "> decision",
        "> Ask @\u2060octo",
        "> ```",
        "> /close <img src=x>\\u001b[2J",
        "````",
    ]
    assert tracker.issues[1].closed
    broker.after_reads()
    assert "gave up" not in broker.log


@only_github
def test_what_happens_while_it_is_off_is_never_posted_and_what_was_owed_still_is(team, tracker, broker):
    for number in (1, 2, 3, 4):
        tracker.add(number)
    broker.once()
    team.lead.claim("1")
    broker.once("--write-back")
    team.lead.claim("2")
    broker.once()
    team.lead.claim("3")
    assert not any(map(tracker.is_write, tracker.requests))
    broker.once("--write-back")
    team.lead.claim("4")
    broker.once("--write-back")
    assert [len(tracker.comments(number)) for number in (1, 2, 3, 4)] == [0, 1, 0, 1]


@pytest.mark.parametrize("mishap", ["killed before", "killed after", "the reply is lost"])
def test_a_comment_is_posted_exactly_once(team, tracker, broker, mishap):
    tracker.add(1)
    broker.start("--write-back")

    def strike(request, answer):
        if not tracker.is_comment(request):
            return None
        tracker.meddle = None
        if mishap != "killed before":
            answer()
        if mishap.startswith("killed"):
            broker.process.send_signal(signal.SIGKILL)
        return Reply(502)

    tracker.meddle = strike
    team.member("api-core").pull()
    if mishap.startswith("killed"):
        broker.process.wait(30)
        broker.start("--write-back")
    broker.says("posted the claim")
    assert len(tracker.comments(1)) == 1


@only_github
def test_a_token_that_may_not_write_stops_no_seat_and_loses_nothing(team, tracker, broker):
    tracker.add(1)
    tracker.add(2)
    tracker.meddle = lambda request, _: tracker.is_write(request) and Reply(403, {"message": "Not accessible"})
    broker.start("--write-back")
    team.member("api-core").pull()
    assert "write for --write-back" in broker.says("write-back waits")
    assert team.member("billing-core").pull() == "2"
    tracker.meddle = None
    eventually(lambda: tracker.comments(1) and tracker.comments(2))


def test_a_deleted_issue_holds_up_no_other(team, tracker, broker):
    tracker.add(1)
    tracker.add(2)
    broker.configure(cadence="1h")
    broker.start("--write-back")
    tracker.delete(1)
    team.member("api-core").pull()
    team.member("billing-core").pull()
    broker.says(f"posted the claim of #{tracker.id(2)}")
    assert f"gave up posting the claim of #{tracker.id(1)}" in broker.log
    assert "unposted" in [event["kind"] for event in team.owner.log(tracker.id(1))["events"]]


@only_github
def test_a_card_that_has_been_reopened_closes_no_issue(team, tracker, broker):
    tracker.add(1)
    broker.once("--write-back")
    team.lead.done(team.lead.claim("1")["card"])
    team.lead.reopen("1")
    assert broker.once("--write-back").code == 0
    assert (len(tracker.comments(1)), tracker.issues[1].closed) == (2, False)


@only_github
def test_the_broker_works_on_a_shared_database_and_outlives_its_restart(team, tracker, broker, postgres, database):
    team.env["TEAM_STORE"] = database
    tracker.add(1)
    broker.start("--write-back")
    assert broker.once("--json").json["error"]["id"] == "broker.running"
    postgres.stop()
    try:
        broker.says("cannot be reached")
    finally:
        postgres.start()
    tracker.add(2)
    broker.says("2 issues")
    team.member("api-core").block(team.member("api-core").pull(), kind="decision", note="Which schema?")
    broker.says("posted the block")
    assert "> Which schema?" in tracker.comments(1)[1]
    broker.stop(signal.SIGKILL)
    eventually(lambda: "the broker is not running" in team.shell("next", id="api-core").err)


@only_github
def test_an_imported_history_is_not_posted(team, tracker, broker):
    tracker.add(1)
    broker.once()
    team.lead.claim("1")
    exported = team.shell("export", id="owner").out
    team.env["TEAM_STORE"] = str(team.folder / "another store")
    broker.once("--write-back")
    assert team.shell("import", "-", id="owner", stdin=exported).code == 0
    assert broker.once("--write-back").code == 0
    assert tracker.comments(1) == []


def test_an_issue_that_refuses_posts_holds_up_no_other_and_gets_its_own_later_in_order(team, tracker, broker):
    tracker.add(1)
    tracker.add(2)
    broker.once("--write-back")
    for number in (1, 2):
        team.lead.done(team.lead.claim(tracker.id(number))["card"])
    forbidden = Reply(403, {"message": "Blocked"}) if tracker.source == "github" else error(200, "forbidden", "No")

    def forbid_the_first(request, _):
        return (
            tracker.is_write(request) and re.search("/issues/1|-0{11}1", f"{request.path} {request.body}") and forbidden
        )

    tracker.meddle = forbid_the_first
    assert broker.once("--write-back").code == 1
    assert (headings(tracker, 1), len(tracker.comments(2)), tracker.issues[2].closed) == ([], 2, True)
    broker.once()
    tracker.meddle = None
    assert broker.once("--write-back").code == 0
    assert headings(tracker, 1) == headings(tracker, 2) == ["Claimed by `lead`.", "Done by `lead`, and landed."]


@only_github
def test_a_post_that_is_throttled_with_422_is_tried_again(team, tracker, broker):
    body = {"message": "Validation Failed", "documentation_url": "", "errors": [{"code": "abuse"}]}
    conform(body, operation(ROUTES["/N/comments"], "POST")["responses"]["422"])
    tracker.add(1)
    tracker.meddle = lambda request, _: tracker.is_write(request) and Reply(422, body)
    broker.start("--write-back")
    team.member("api-core").pull()
    broker.says("write-back waits")
    tracker.meddle = None
    broker.says("posted the claim")
    assert (len(tracker.comments(1)), "gave up" in broker.log) == (1, False)
