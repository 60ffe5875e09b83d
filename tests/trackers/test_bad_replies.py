"""Each bad reply gives one line with the cause and the repair, removes nothing, and passes when the tracker mends."""

import socket
import time
from dataclasses import replace

import pytest

from harness import eventually
from trackers.brokered import only_github, only_linear
from trackers.fake_linear import error
from trackers.loopback import Reply


def status(code, message, **headers):
    return lambda *_: Reply(code, {"message": message}, headers)


def test_each_bad_reply_is_explained_and_survived(team, tracker, broker):
    tracker.add(1)
    broker.start()
    member = team.member("api-core")
    replies = [
        (status(401, "Bad credentials"), "does not accept the token", "make a new token"),
        (status(403, "Resource not accessible"), "forbids it", "give the "),
        (status(404, "Not Found"), "(404", "check "),
        (lambda *_: Reply(502, b"<html>Bad gateway</html>"), "has a fault of its own (502)", "tries again"),
        (lambda request, answer: Reply(200, b"[1, 2, 3]", cut=True), "was cut short: ", "tries again"),
        (lambda *_: Reply(200, b""), "is not JSON", "TEAM_TRACKER_URL"),
        (lambda *_: Reply(200, {"data": None}), "does not have the documented form", "TEAM_TRACKER_URL"),
        (status(429, "Slow down", **{"Retry-After": 1}), "rate limit is reached", "waits that long"),
    ]
    for reply, cause, repair in replies:
        tracker.meddle = reply
        assert repair in broker.says(cause)
        refusal = member.refusal("next")
        assert refusal.id == "next.read"
        assert refusal.message.startswith("the broker failed this read: ")
        assert not broker.card(1)["missing"]
        reads = broker.log.count(" changed\n")
        tracker.meddle = None
        eventually(lambda reads=reads: broker.log.count(" changed\n") > reads)
    assert member.pull() == tracker.id(1)


@only_github
def test_a_lasting_fault_is_logged_once(tracker, broker):
    tracker.meddle = status(404, "Not Found")
    broker.spawn()
    broker.after_reads(4)
    assert broker.log.count("Not Found") == 1


@only_github
def test_a_time_out_and_a_closed_port(tracker, broker):
    tracker.meddle = lambda *_: tracker.ended.wait() and Reply(500)
    run = broker.once("--patience", "0.1s")
    assert run.code == 1
    assert "GitHub timed out after 0.1s" in run.err
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        run = broker.once(TEAM_TRACKER_URL=f"http://127.0.0.1:{deaf.getsockname()[1]}")
    assert "GitHub cannot be reached at 127.0.0.1" in run.err


@pytest.mark.parametrize("how", ["an error", "an empty later page", "an empty first page"])
def test_a_read_that_fails_halfway_changes_nothing(team, tracker, broker, how):
    for number in range(1, 102):
        tracker.add(number)
    assert broker.once().code == 0
    tracker.change(1, title="Renamed")

    def fail(request, answer):
        if tracker.is_later_page(request) or (tracker.is_listing(request) and "first" in how):
            return Reply(403, {}) if how == "an error" else tracker.empty_page(request)
        return None

    tracker.meddle = fail
    run = broker.once()
    assert run.code == 1
    assert ("forbids" if how == "an error" else "sent an empty page") in run.err
    assert (team.owner.list()["total"], broker.card(1)["title"]) == (101, "A task")


@only_github
def test_a_tracker_that_stays_empty_is_believed(tracker, broker):
    tracker.add(1)
    broker.start()
    tracker.delete(1)
    broker.becomes(1, missing=True)


def test_one_transient_fault_does_not_fail_a_read(tracker, broker):
    tracker.add(1)
    tracker.meddle = lambda request, answer: not tracker.requests and replace(answer(), cut=True)
    assert broker.once("--json").json["issues"] == 1


@only_linear
def test_graphql_errors_count_under_any_status_and_beside_data(tracker, broker):
    def beside_data(request, answer):
        return Reply(200, {**answer().body, **error(200, "graphql error", "Query too complex").body})

    tracker.add(1)
    assert "does not accept the token in LINEAR_API_KEY" in broker.once(LINEAR_API_KEY="another").err
    tracker.meddle = beside_data
    assert 'Linear answered with an error (200 "Query too complex")' in broker.once().err
    assert broker.card(1) is None
    tracker.meddle = None
    broker.configure(settings={"project": "Bacon"})
    assert 'Linear shows this key no project "Bacon"' in broker.once().err


def limit(tracker, seconds):
    """Each service's own way of saying that its budget is spent."""
    if tracker.source == "github":
        headers = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time() + seconds)}
        return Reply(403, {"message": "API rate limit exceeded"}, headers)
    headers = {
        "X-RateLimit-Requests-Remaining": 0,
        "X-RateLimit-Requests-Reset": int((time.time() + seconds) * 1000),
        "X-RateLimit-Complexity-Remaining": 5000,
        "X-RateLimit-Complexity-Reset": int((time.time() + 3000) * 1000),
    }
    return replace(error(400, "ratelimited", "Rate limit exceeded", code="RATELIMITED"), headers=headers)


def test_a_rate_limit_is_waited_out_and_the_read_goes_on_where_it_was(tracker, broker):
    for number in range(1, 102):
        tracker.add(number)
    asked = []

    def limited(request, answer):
        if tracker.is_listing(request):
            asked.append((tracker.is_later_page(request), time.time()))
            return len(asked) == 2 and limit(tracker, 2)
        return None

    tracker.meddle = limited
    broker.start()
    assert "rate limit is reached" in broker.log
    assert [later for later, _ in asked[:3]] == [False, True, True]
    assert asked[2][1] >= int(asked[1][1] + 2)


@only_github
def test_a_secondary_limit_that_names_no_time_is_given_a_minute(tracker, broker):
    tracker.meddle = status(403, "You have exceeded a secondary rate limit")
    assert "rate limit is reached for 1m" in broker.once().err
    assert len(tracker.requests) == 1


@only_github
def test_no_request_is_made_once_the_budget_is_known_to_be_spent(tracker, broker):
    tracker.add(1)
    tracker.add(2, blockers=[1])
    tracker.meddle = lambda request, answer: replace(answer(), headers=limit(tracker, 1830).headers)
    assert "rate limit is reached for 30m" in broker.once().err
    assert len(tracker.requests) == 1
