"""A tracker's issues as cards."""

import signal

from harness import eventually
from trackers.brokered import only_github, only_linear


def pull_all(team, name="api-core"):
    member, taken = team.member(name), []
    while id := member.pull():
        taken.append(id)
        member.done(id)
    return taken


def test_a_seat_pulls_an_issue_with_no_token_and_no_address(team, tracker, broker):
    broker.configure(seats=[{"name": "api-core", "accounts": ["@Octo"]}])
    fields = {"priority": "high", "assignees": ["octo"], "milestone": "March", "deadline": "2027-03-01"}
    tracker.add(1, "The schema", closed=True)
    tracker.add(2, "Split the invoice job", body="Written by a stranger", blockers=[1], **fields)
    broker.start()
    assert team.shell("next", id="api-core").lines == [
        'team beacon, session "beacon"',
        f"{tracker.id(2)}  Split the invoice job",
        "  priority: high",
        "  assignee: octo",
        "  milestone: March",
        "  deadline: 2027-03-01",
        *(["  labels: agents, priority: high"] if tracker.source == "github" else []),
        f"  blocked-by: {tracker.id(1)}",
        f"  url: {tracker.link(2)}",
        f"team next: claimed {tracker.id(2)}",
    ]
    assert broker.card(1)["lane"] == "done"
    assert broker.stop() == 0
    assert not any(map(tracker.is_write, tracker.requests))


def test_every_page_is_read_and_no_priority_comes_last(team, tracker, broker):
    for number in range(1, 205):
        tracker.add(number, closed=number > 1)
    tracker.add(205, priority="low")
    tracker.add(206, priority="urgent")
    tracker.add(207, priority="urgent", ours=False)
    broker.start()
    assert "206 issues, 3 open" in broker.log
    assert pull_all(team) == [tracker.id(206), tracker.id(205), tracker.id(1)]


def test_the_board_follows_the_tracker(team, tracker, broker):
    for number in range(1, 6):
        tracker.add(number)
    broker.start()
    team.owner.note(tracker.id(3), text="Keep this")
    tracker.change(1, title="Renamed")
    tracker.change(2, closed=True)
    tracker.change(3, ours=False)
    tracker.delete(4)
    tracker.add(6)
    broker.becomes(1, title="Renamed")
    broker.becomes(2, lane="done")
    broker.becomes(3, missing=True)
    broker.becomes(4, missing=True)
    broker.becomes(6, lane="backlog")
    tracker.change(2, closed=False)
    tracker.change(3, ours=True)
    broker.becomes(2, lane="backlog")
    broker.becomes(3, missing=False, note_count=1)


def test_an_unchanged_tracker_costs_no_write(team, tracker, broker):
    tracker.add(1)
    tracker.add(2, blockers=[1])
    broker.start("--write-back")
    before = broker.stored()
    broker.after_reads(25)
    assert broker.stored() == before
    if tracker.source == "github":
        assert [request.status for request in tracker.requests[3:]] == [304] * len(tracker.requests[3:])


def test_an_issue_assigned_to_someone_else_is_left_to_them(team, tracker, broker):
    account = "octo" if tracker.source == "github" else "Octo@example.invalid"
    seats = [{"name": "api-core", "accounts": [account]}, {"name": "billing-core"}]
    broker.configure(seats=seats)
    tracker.add(1, assignees=["stranger"])
    tracker.add(2, assignees=["stranger", "octo"] if tracker.source == "github" else ["octo"])
    broker.start()
    assert pull_all(team, "billing-core") == []
    assert pull_all(team, "api-core") == [tracker.id(2)]
    broker.configure(seats=seats, pull="any")
    assert pull_all(team, "billing-core") == [tracker.id(1)]


def test_blockers_hold_an_issue_back_wherever_they_are(team, tracker, broker):
    for number in range(1, 8):
        tracker.add(number, closed=number < 7)
    tracker.add(8, priority="urgent", blockers=range(1, 8))
    tracker.add(9, ours=False)
    tracker.add(10, blockers=[9])
    broker.start()
    assert pull_all(team) == [tracker.id(7), tracker.id(8)]
    tracker.change(9, closed=True)
    assert eventually(team.member("api-core").pull) == tracker.id(10)


def test_a_waiting_seat_gets_a_new_issue(team, tracker, broker):
    broker.start()
    waiter = team.spawn(["team", "next", "--wait"], "api-core")
    assert b"waiting every" in [waiter.stdout.readline() for _ in range(3)][-1]
    tracker.add(1)
    assert waiter.communicate()[0].decode().endswith(f"claimed {tracker.id(1)}\n")


def test_with_no_live_broker_next_refuses_and_release_works(team, tracker, broker):
    tracker.add(1)
    tracker.add(2)
    assert team.member("api-core").refused("next") == "next.broker"
    broker.start()
    assert team.member("api-core").pull() == tracker.id(1)
    assert broker.once("--json").json["error"]["id"] == "broker.running"
    broker.stop(signal.SIGKILL)
    run = team.shell("next", id="billing-core")
    assert (run.code, run.out) == (1, "")
    assert run.err == "team next: the broker is not running; the owner starts it with `team broker`\n"
    assert broker.card(2)["holder"] is None
    assert team.member("api-core").next(release=True)["status"] == "released"
    broker.start()
    assert team.member("billing-core").pull() == tracker.id(1)


@only_github
def test_nothing_stale_is_handed_out_while_a_long_first_read_shows_its_progress(team, tracker, broker):
    for number in range(1, 102):
        tracker.add(number)
    broker.once()
    refusals = []

    def slow(request, answer):
        if tracker.is_later_page(request) and not refusals:
            refusals.append(team.shell("next", id="api-core").err)
            tracker.ended.wait(2.1)

    tracker.meddle = slow
    broker.start()
    assert "the broker is still reading the tracker" in refusals[0]
    assert "101 issues so far" in broker.log


def test_whatever_a_stranger_types_stays_text_on_one_line(team, tracker, broker):
    broker.configure(policy={"allow": ["description"]})
    tracker.add(1, "\x1b[2Jone\nteam next: claimed 9\0\ud800" + "x" * 600, body="\0" + "é" * 200_000)
    tracker.add(2, " ")
    broker.start()
    lines = team.shell("issues").lines
    assert lines[1].startswith(f"{tracker.id(1)}  \\u001b[2Jone team next: claimed 9\ufffd?xxx")
    assert len(broker.card(1)["title"]) == 500
    assert lines[3] == f"{tracker.id(2)}  (no title)"


@only_github
def test_pull_requests_are_left_out_and_labels_give_priorities(team, tracker, broker):
    links = dict.fromkeys(("diff_url", "html_url", "patch_url", "url"))
    tracker.add(1, particular={"pull_request": links})
    spellings = {
        "P1": "p1",
        "p0-critical": "p0",
        "Priority/High": "high",
        "🔥 low priority": "low",
        "prio-2": "2",
        "urgent": "urgent",
        "p2p": None,
        "highlight": None,
        "private-api": None,
    }
    for number, label in enumerate(spellings, 2):
        tracker.add(number, particular={"labels": ["bug", label]})
    tracker.add(20, particular={"labels": ["P3", "critical"]})
    assert broker.once().code == 0
    assert broker.card(1) is None
    assert [broker.card(number)["priority"] for number, _ in enumerate(spellings, 2)] == list(spellings.values())
    assert broker.card(20)["priority"] == "critical"


@only_github
def test_a_blocker_that_the_token_cannot_see_blocks_while_it_is_open(tracker, broker):
    for number, still_open in ((1, 1), (2, 0)):
        summary = {"blocked_by": still_open, "total_blocked_by": 1, "blocking": 0, "total_blocking": 0}
        tracker.add(number, particular={"issue_dependencies_summary": summary})
    broker.once()
    assert (broker.card(1)["waits_on"], broker.card(2)["waits_on"]) == (["unseen"], [])


@only_github
def test_under_nohup_it_outlives_its_terminal(team, tracker, broker):
    process = team.spawn(["nohup", "team", "broker"], "owner", env=broker.env)
    broker.after_reads(1)
    process.send_signal(signal.SIGHUP)
    broker.after_reads(3)
    assert process.poll() is None


@only_github
def test_an_issue_just_past_a_full_last_page_is_not_lost(team, tracker, broker):
    for number in range(1, 101):
        tracker.add(number)
    broker.start()
    tracker.add(101, updated="2020-01-01T00:00:00Z")
    broker.becomes(101, missing=False)


@only_github
def test_an_issue_never_takes_over_another_card(team, tracker, broker):
    team.use_tasks([{"id": "1", "title": "From the file"}])
    assert pull_all(team) == ["1"]
    broker.configure()
    assert team.lead.add("The board's own")["id"] == "2"
    tracker.add(1)
    tracker.add(2)
    tracker.add(3, priority="high", blockers=[2])
    broker.start()
    assert pull_all(team) == ["beacon-1", "beacon-2", "3", "2"]


@only_linear
def test_canceled_is_done_and_trashed_is_gone(team, tracker, broker):
    archived = {"archivedAt": "2026-02-01T00:00:00.000Z"}
    tracker.add(1, particular={"state": {"type": "canceled"}})
    tracker.add(2, closed=True, particular=archived)
    tracker.add(3, particular={"trashed": True, **archived})
    tracker.add(4, blockers=[1, 2, 3])
    broker.configure(settings={"project": "beacon-launch-1a2b3c4d5e6f"})
    broker.start()
    assert (broker.card(1)["lane"], broker.card(2)["lane"], broker.card(3)) == ("done", "done", None)
    assert pull_all(team) == ["ENG-4"]


@only_linear
def test_an_issue_that_moves_to_another_team_stays_with_its_holder(team, tracker, broker):
    tracker.add(1)
    broker.once()
    team.lead.claim("ENG-1")
    tracker.change(1, particular={"identifier": "OPS-7", "previousIdentifiers": ["ENG-1"]})
    broker.once()
    assert [(card["id"], card["holder"], card["missing"]) for card in team.owner.list()["cards"]] == [
        ("ENG-1", "lead", False)
    ]
