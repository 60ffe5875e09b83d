"""A record is known by more than its id."""

import json

import pytest

from harness import CONTRACT

README = {"id": 1, "title": "Write the README"}
NEXT_SPRINT = [{"id": 1, "title": "Back up the database"}, {"id": 2, "title": "Drop the tables", "blocked-by": [1]}]


def problems(team):
    return team.owner.records()["problems"]


@pytest.mark.parametrize("cleared", [True, False])
def test_a_new_task_under_a_finished_ones_id_is_not_done_and_frees_nothing(team, cleared):
    team.use_tasks([README])
    member = team.member("web")
    member.done(member.pull())
    if cleared:
        team.write_tasks("")
        member.list()
    team.write_tasks(NEXT_SPRINT)
    assert 'belongs to "Write the README"' in member.refusal("next").message
    assert team.owner.card("1")["title"] == "Write the README"
    team.owner.reopen("1")
    assert (member.next()["card"]["title"], team.owner.card("2")["waits_on"]) == ("Back up the database", ["1"])
    assert problems(team) == []


@pytest.mark.parametrize("title", ["write the readme!", "Write the README file", "Wriite the README"])
def test_a_finished_task_may_be_reworded(team, title):
    team.use_tasks([README])
    team.lead.done(team.lead.claim("1")["card"])
    team.write_tasks([{**README, "title": title}])
    assert (problems(team), team.owner.card("1")["title"], team.owner.card("1")["lane"]) == ([], title, "done")


def test_a_finished_task_that_has_left_the_file_may_recur_under_a_new_id(team):
    team.use_tasks([README])
    member = team.member("web")
    member.done(member.pull())
    team.write_tasks("")
    member.list()
    team.write_tasks([{**README, "id": 2}])
    assert member.pull() == "2"


@pytest.mark.parametrize("state", ["held", "blocked", "gated", "done"])
@pytest.mark.parametrize("others", [[], [{"id": 1, "title": "Put in above"}]])
def test_a_new_id_does_not_free_a_task_from_its_history(team, state, others):
    team.use_tasks([README])
    {
        "held": lambda: team.lead.claim("1"),
        "blocked": lambda: team.lead.block("1", kind="decision", note="Not yet"),
        "gated": lambda: team.lead.contract("1", **CONTRACT),
        "done": lambda: team.lead.done(team.lead.claim("1")["card"]),
    }[state]()
    before = team.owner.card("1")
    for comment in ("", "# saved again\n"):
        team.write_tasks(comment + json.dumps([*others, {**README, "id": 2}]))
        assert "2 is not a task: it is #1" in problems(team)[0]
        assert team.owner.refused("show", "2") == "card.unknown"
    team.write_tasks([README])
    assert (problems(team), {**team.owner.card("1"), "rev": before["rev"]}) == ([], before)


def test_a_finished_task_under_a_new_id_stays_refused_after_a_save_that_empties_the_file_first(team):
    team.use_tasks([{"id": "old"}])
    api = team.member("api-core")
    api.done(api.pull())
    for tasks in ([{"id": "new"}], "", [{"id": "new"}]):
        team.write_tasks(tasks)
        assert api.list(ready=True)["cards"] == []
    assert "it is #old (done) under another id" in api.refusal("next").message


def test_a_renamed_task_is_served_once_its_holder_has_let_go(team):
    team.use_tasks([README])
    first, second = team.member("first"), team.member("second")
    first.pull()
    team.write_tasks([{**README, "id": "readme"}])
    assert second.refused("next") == "next.shape"
    first.next(release=True)
    assert (second.pull(), first.pull()) == ("readme", None)


def test_add_leaves_the_numbers_to_a_file_that_uses_them(team):
    team.use_tasks([README])
    assert team.lead.add()["id"] == "a1"
    team.write_tasks("")
    assert team.lead.add()["id"] == "a2"


def test_a_blocker_that_both_add_and_the_file_have_named_frees_nothing(team):
    team.use_tasks("")
    team.lead.done(team.lead.claim(team.lead.add("An aside"))["card"])
    team.write_tasks(NEXT_SPRINT)
    assert "2 is not a task: it waits on 1" in team.member("web").refusal("next").message


def test_a_held_card_that_gains_a_blocker_is_not_finished_until_that_lands(team):
    team.use_tasks([{"id": "a"}])
    member = team.member("web")
    member.pull()
    team.write_tasks([{"id": "a", "blocked-by": ["b"]}, {"id": "b"}])
    assert "blocked-by" in member.mail()[0]["text"]
    assert member.refused("done", "a") == "card.waits"
    team.lead.done(team.lead.claim("b")["card"])
    assert member.done("a")["card"]["lane"] == "done"


@pytest.mark.parametrize("change", [{"blocked-by": ["b"]}, {"status": "done"}, {"id": "z", "title": "Z", "needs": "x"}])
def test_an_abandoned_card_is_not_retaken_while_it_waits_is_closed_or_is_gone(team, change):
    team.use_tasks([{"id": "a"}])
    team.member("first").pull()
    team.write_tasks([{"id": "a", **change}])
    team.clock.advance(hours=1)
    second = team.member("second")
    assert second.pull() is None
    team.write_tasks([{"id": "a"}])
    assert second.pull() == "a"


@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize("indent", [None, 2, "\t"])
def test_json_may_escape_an_emoji(team, start, indent):
    titles = ["Ship it 🚀🚀", "\\ud83d\\ude80 is how", "\\🚀"]
    records = [{"id": number, "title": title} for number, title in enumerate(titles)]
    team.use_tasks(f"{start}# café 🚀\n{json.dumps(records, indent=indent)}")
    assert [card["title"] for card in team.owner.records()["cards"]] == titles


def test_an_escape_outside_double_quotes_stays_as_typed(team):
    team.use_tasks("- {id: a, title: '\\ud83d\\ude80'}\n- id: b\n  title: say \"\\ud83d\\ude80\"\n")
    assert [card["title"] for card in team.owner.records()["cards"]] == ["\\ud83d\\ude80", 'say "\\ud83d\\ude80"']
