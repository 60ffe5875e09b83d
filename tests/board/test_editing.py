import pytest

from harness import CONTRACT


def test_edit_changes_and_clears_fields_and_the_order_follows(team):
    lead = team.lead
    lead.add("First", priority="low", milestone="v1", description="Why")
    lead.add("Second", priority="medium")
    edited = lead.edit(1, title="Renamed", priority="high", milestone="")["card"]
    assert (edited["title"], edited["milestone"], edited["description"]) == ("Renamed", None, "Why")
    assert [card["id"] for card in lead.list()["cards"]] == ["1", "2"]
    assert [lead.refused("edit", 1, **fields) for fields in ({}, {"title": " "}, {"title": "x" * 501})] == [
        "edit.invocation",
        "record.title",
        "record.title",
    ]
    assert lead.card(1) == edited


def test_what_a_source_owns_is_changed_at_the_source(team):
    team.use_tasks([{"id": "m1"}, {"id": "m2", "status": "done"}])
    lead = team.lead
    for refusal in (lead.refusal("edit", "m1", title="x"), lead.refusal("drop", "m1"), lead.refusal("reopen", "m2")):
        assert (refusal.id, ".agents/tasks.yaml" in refusal.message) == ("card.sourced", True)
    assert lead.note("m1", text="the board owns notes")["card"]["note_count"] == 1


def test_a_dropped_card_is_hidden_keeps_its_id_and_can_be_reopened(team):
    lead, api = team.lead, team.member("api-core")
    api.claim(lead.add())
    lead.add(blocked_by=[1])
    assert "#1 is still a blocker of #2" in lead.drop(1, note="not wanted")["warnings"][0]
    assert "Stop working on it" in api.mail()[0]["text"]
    assert (api.refused("done", 1), api.me()["cards"], lead.list()["total"]) == ("card.dropped", [], 1)
    assert (lead.add()["id"], lead.refused("add", "Again", id=1)) == ("3", "add.id")
    assert lead.reopen(1)["card"]["notes"][0]["text"] == "not wanted"
    assert api.pull() == "1"


def test_a_reopened_card_is_in_backlog_and_unsigned(team):
    lead, api = team.lead, team.member("api-core")
    card = api.claim(lead.add())["card"]
    lead.approve(card, rev=api.contract(card, **CONTRACT)["card"]["rev"])
    api.start(card)
    assert lead.refused("reopen", card) == "card.move"
    api.done(card)
    lead.review(card, exit=0)
    again = lead.reopen(card)["card"]
    assert (again["lane"], again["contract"]["goal"]) == ("backlog", "Split it")
    assert [again[key] for key in ("holder", "approval", "review", "landed_at", "done_by")] == [None] * 5


@pytest.mark.parametrize(
    ("action", "params"),
    [
        ("add", {"title": "Once"}),
        ("note", {"card": 1, "text": "once"}),
        ("send", {"to": "api-core", "text": "once"}),
        ("ask", {"to": "api-core"}),
        ("answer", {"re": 1, "text": "once"}),
        ("assign", {"card": 1, "to": "api-core"}),
        ("offer", {"card": 1}),
    ],
)
def test_a_key_makes_a_call_happen_once(team, action, params):
    lead = team.lead
    lead.add()
    team.member("api-core").ask("lead")
    first = lead.call(action, **params, key="k")
    rev = lead.round()["rev"]
    team.clock.advance(minutes=5)
    again = lead.call(action, **params, key="k")
    assert {**again, "warnings": None} == {**first, "warnings": None}
    assert lead.round()["rev"] == rev
    assert lead.refused("add", "Another", key="k") == "key.reused"


def test_a_key_is_its_callers_own_lasts_a_day_and_is_not_spent_by_a_refusal(team):
    lead = team.lead
    assert lead.refused("note", 1, text="early", key="k") == "card.unknown"
    assert [member.add(key="k")["id"] for member in (lead, team.member("api-core"), lead)] == ["1", "2", "1"]
    team.clock.advance(hours=23)
    assert lead.add(key="k")["id"] == "1"
    team.clock.advance(hours=2)
    assert lead.add(key="k")["id"] == "3"
    assert lead.refused("add", "A task", key="") == "params.key"


def test_after_a_day_only_unread_mail_by_name_and_open_questions_are_left(team):
    lead, api = team.lead, team.member("api-core")
    lead.offer(lead.add())
    lead.send("all", text="broadcast")
    lead.send("api-core", text="unread")
    api.ack([lead.send("api-core", text="read")["mail"]["id"], lead.ask("api-core", question="open")["mail"]["id"]])
    team.clock.advance(hours=23)
    lead.add()
    assert lead.inbox(sent=True)["total"] == 5
    team.clock.advance(hours=2)
    lead.add()
    assert [mail["text"] for mail in lead.inbox(sent=True)["mail"]] == ["unread", "open"]
    assert api.inbox()["total"] == len(api.mail()) == 1


def test_the_log_has_every_change_with_who_and_when(team):
    lead, api = team.lead, team.member("api-core")
    lead.assign(lead.add("First"), to="api-core")
    lead.add("Second")
    team.clock.advance(hours=2)
    api.start(1)
    api.done(1, note="finished")
    events = lead.log("#1")["events"]
    assert [(each["by"], each["kind"], each["detail"]) for each in events] == [
        ("lead", "added", "First"),
        ("lead", "assigned", "to api-core"),
        ("api-core", "started", ""),
        ("api-core", "done", "finished"),
    ]
    assert lead.log(since="1h")["events"] == lead.log(1, since=events[2]["at"][:19] + "Z")["events"] == events[2:]
    newest = lead.log(1, limit=3)
    assert lead.log(1, cursor=newest["cursor"])["events"] + newest["events"] == events
    assert (lead.refused("log", 9), lead.refused("log", since="yesterday")) == ("card.unknown", "params.duration")


def test_me_names_the_next_command_at_every_step(team):
    lead, api = team.lead, team.member("api-core")

    def next_command():
        api.ack([mail["id"] for mail in api.mail()])
        return api.me()["next"]

    assert (next_command(), lead.me()["next"]) == ("team next", "team round")
    lead.assign(lead.add(), to="api-core", note="start with the tests")
    assert api.me()["next"] == "team inbox --ack"
    assert next_command() == "team done 1"
    api.contract(1, goal="Split it", acceptance="Three jobs")
    assert next_command() == "team contract 1 scope-out … verify …"
    rev = api.contract(1, **CONTRACT)["card"]["rev"]
    assert next_command() == "team next"
    lead.approve(1, rev=rev)
    assert next_command() == "team start 1"
    (card,) = api.me()["cards"]
    assert (card["contract"]["verify"], card["notes"][0]["text"]) == ("true", "start with the tests")
