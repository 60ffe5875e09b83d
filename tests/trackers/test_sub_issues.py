"""Parents and labels from a tracker."""

from harness import eventually


def ready(team):
    return [card["id"] for card in team.owner.list(ready=True)["cards"]]


def test_a_parent_lands_with_its_children_and_its_issue_is_closed(team, tracker, broker):
    names = ["Größe", "a, b", *"cdefg"]
    tracker.add(1)
    tracker.add(2, parent=1, labels=names)
    tracker.add(3, ours=False)
    tracker.add(4, parent=3)
    broker.start("--write-back")
    assert broker.card(2)["labels"][-7:] == ["Größe", "a b", *"cdefg"]
    assert [broker.card(number)["parent"] for number in (2, 4)] == [tracker.id(1), None]
    assert ready(team) == [tracker.id(2), tracker.id(4)]
    api = team.member("api-core")
    api.done(api.pull())
    eventually(lambda: tracker.issues[1].closed and tracker.comments(1))
    broker.after_reads()

    tracker.change(2, closed=False)
    eventually(lambda: "reopen" in team.owner.show(tracker.id(2))["moves"])
    team.owner.reopen(tracker.id(2))
    assert not broker.card(1)["landed"], "its issue is closed only because it had landed"
    team.owner.restore(team.owner.snapshot()["text"], replace=True)
    assert not broker.card(1)["landed"]
    broker.after_reads()
    api.done(
        eventually(lambda: team.owner.card(tracker.id(2))["lane"] == "backlog" and api.claim(tracker.id(2)))["card"]
    )
    assert broker.card(1)["landed"]


def test_a_parent_with_an_open_sub_issue_elsewhere_does_not_land_by_itself(team, tracker, broker):
    tracker.add(1)
    tracker.add(2, parent=1, closed=True)
    tracker.add(3, parent=1, ours=False)
    broker.start()
    assert broker.card(1)["lane"] == "backlog"
    tracker.change(3, closed=True)
    broker.becomes(1, landed=True)


def test_withholding_the_parent_makes_nothing_takeable(team, tracker, broker):
    broker.configure(policy={"omit": ["parent", "labels"]})
    tracker.add(1)
    tracker.add(2, blockers=[1])
    tracker.add(3, parent=2, labels=["hush-hush"])
    broker.start()
    assert (broker.card(3)["parent"], b"hush-hush" in broker.stored()) == (None, False)
    assert ready(team) == [tracker.id(1)]
    tracker.change(1, closed=True)
    eventually(lambda: ready(team) == [tracker.id(3)])
