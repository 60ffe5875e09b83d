import re

import pytest

from harness import CONTRACT
from teamclient import Client


def agent(team, name):
    return next(each for each in team.owner.round()["agents"] if each["name"] == name)


@pytest.mark.parametrize("identity", ["0b0e7c52-9f5c-4a0e-8a55-0e4d0e3f7f11", "not a name!", "all", "x" * 41])
def test_an_identity_that_is_no_name_joins_under_a_made_up_one(team, identity):
    holder = team.connect(identity).claim(team.lead.add())["card"]["holder"]
    assert re.fullmatch("team-agent-[0-9a-f]{6}", holder)


def test_reading_does_not_join(team):
    team.connect("reader").list()
    assert team.owner.round()["agents"] == []


def test_a_rename_keeps_cards_and_mail_and_an_answer_finds_the_asker(team):
    member, card, lead = team.member("old-name"), team.lead.add(), team.lead
    member.claim(card)
    question = member.ask("lead", question="which?")["mail"]
    lead.send("old-name", text="before")
    member.join("new-name")
    lead.answer(question["id"], text="this one")
    assert [each["name"] for each in lead.round()["agents"]] == ["lead", "new-name"]
    assert lead.card(card)["holder"] == "new-name"
    assert [(mail["to"], mail["re"]) for mail in member.mail()] == [("new-name", None), ("new-name", question["id"])]


def test_me_gives_a_restarted_agent_its_job_back(team):
    first, card = team.connect("api-core"), team.lead.add()
    first.claim(card)
    first.contract(card, **CONTRACT)
    first.note(card, text="half way")
    first.hold(["src"])
    team.lead.approve(card, rev=team.lead.card(card)["rev"])
    first.client.close()
    again = team.connect("api-core")
    me = again.me()
    assert (me["name"], me["role"], me["holds"], me["next"]) == ("api-core", "member", ["src"], "team inbox --ack")
    assert (me["cards"][0]["contract"]["goal"], me["cards"][0]["notes"][0]["text"]) == ("Split it", "half way")
    again.ack([mail["id"] for mail in me["mail"]])
    assert again.me()["next"] == "team start 1"


def test_a_name_in_use_is_refused_in_any_case_and_its_card_is_not_shared(team):
    held, free = team.lead.add(), team.lead.add()
    team.member("api-core").claim(held)
    second = team.connect("API-Core")
    assert "api-core belongs to another member, who is live" in second.refusal("join", "Api-Core").message
    assert second.refused("claim", held) == "card.held"
    assert second.refused("inbox") == second.refused("me") == "name.taken"
    for action, params in (("send", {"text": "hi"}), ("ask", {}), ("assign", {"card": free})):
        assert second.refused(action, to="lead", **params) == "name.taken"
    assert team.lead.mail() == []

    claimed = second.claim(free)
    assert claimed["warnings"][0].startswith("Not on the team: ")
    assert agent(team, claimed["card"]["holder"])["state"] == "absent"
    second.join("api-two")
    assert team.lead.card(free)["holder"] == "api-two"


def test_the_leads_name_says_that_another_cannot_sign(team):
    team.lead.add()
    assert "another name cannot sign" in team.connect("other").refusal("join", "LEAD").message


def test_join_inherits_from_a_gone_member_and_the_old_identity_is_out(team):
    old, card, own = team.connect("old-identity"), team.lead.add(), team.lead.add()
    old.join("api-core")
    old.claim(card)
    team.lead.send("api-core", text="for the name")
    old.client.close()
    assert team.connect("api-core").refused("send", "lead", text="an automatic join") == "name.taken"

    heir = team.member("heir")
    heir.claim(own)
    team.lead.send("heir", text="for the heir")
    heir.join("api-core")
    me = heir.me()
    assert ([each["id"] for each in me["cards"]], me["unread"]) == (["1", "2"], 2)
    assert team.member("old-identity").refused("done", card) == "card.held"


def test_takeover_needs_a_member_that_has_stopped(team):
    team.member("api-core")
    heir = team.member("heir")
    assert heir.refused("join", "api-core", takeover=True) == "name.taken"
    team.clock.advance(minutes=11)
    assert "--takeover" in heir.refusal("join", "api-core").repair
    assert heir.join("api-core", takeover=True)["member"]["name"] == "api-core"


@pytest.mark.parametrize(("name", "id"), [("Owner", "name.reserved"), ("all", "name.reserved"), ("-x", "name.invalid")])
def test_bad_names_are_refused(team, name, id):
    assert team.connect("someone").refused("join", name) == id


def test_states_follow_calls_connections_and_time(team):
    first, second = team.connect("api-core"), team.connect("api-core")
    first.join()
    second.listen("on")
    assert (agent(team, "api-core")["state"], agent(team, "api-core")["listening"]) == ("live", "on")
    second.client.close()
    assert (agent(team, "api-core")["state"], agent(team, "api-core")["listening"]) == ("live", "off")
    team.clock.advance(minutes=11)
    assert agent(team, "api-core")["state"] == "quiet"
    first.client.close()
    assert agent(team, "api-core")["state"] == "gone"
    team.connect("api-core", transient=True).list()
    assert agent(team, "api-core")["state"] == "live"
    team.member("api-core").leave()
    assert agent(team, "api-core")["state"] == "gone"


def test_a_seat_is_only_its_pane_and_keeps_its_card_when_started_again(team):
    team.use_tasks([{"id": "m1"}], seats=["web"])
    pane = team.connect("web")
    assert pane.pull() == "m1"
    [seat] = team.owner.seat()["seats"]
    assert (seat["name"], seat["identity"], seat["running"]) == ("web", team.seats["web"], True)
    assert team.member("other").refused("join", "web") == "name.seat"
    assert pane.refused("join", "renamed") == "join.seat"
    assert team.lead.refused("seat") == "up.caller"
    pane.client.close()
    [restarted] = team.owner.seat()["seats"]
    assert team.connect(restarted["identity"]).next()["renewed"]
    assert team.connect("web").refusal("next").message.startswith("the state records pane")


def test_plan_mode_refuses_each_action_by_name_and_lets_the_rest_work(team):
    team.lead.add()
    team.member("planner")
    team.lead.send("planner", text="hello")
    planner = team.connect("planner", mode="plan")
    assert planner.refusal("claim", 1).message.startswith("claim ")
    assert planner.refused("next") == planner.refused("add", "x") == planner.refused("join", "y") == "mode.plan"
    planner.listen("on")
    planner.ack([planner.mail()[0]["id"]])
    assert planner.mail() == []
    assert planner.card(1)["holder"] is None


def test_nobody_may_read_and_add_and_nothing_else(team):
    with Client(team.root, anonymous=True, environ=team.env) as client:
        assert client.add(title="From a script")["card"]["id"] == "1"
        assert client.list()["total"] == 1
    nobody = team.connect(None, anonymous=True)
    for action, first in (("claim", 1), ("inbox", None), ("me", None), ("join", "x"), ("listen", "on"), ("next", None)):
        assert "TEAM_ID" in nobody.refusal(action, first).message


def test_a_broken_team_file_stops_only_what_needs_it(team):
    team.configure(board={"lead": "keeper"})
    card = team.member("keeper").add()
    (team.root / ".agents/team.yaml").write_text("format: 1\nproject: beacon\nbaord: {}\n")
    refusal = team.member("api-core").refusal("next")
    assert refusal.id == "next.file"
    assert refusal.message == 'unknown key "baord"; the nearest known key is board (.agents/team.yaml, line 3)'
    assert "last good settings" in team.member("keeper").drop(card)["warnings"][0]
