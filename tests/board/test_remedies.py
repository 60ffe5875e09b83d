"""What the board offers a caller, as moves or as remedies, is what it then lets that caller do."""

import pytest

from harness import CONTRACT


def moves(member, card):
    return set(member.show(card)["moves"])


def test_a_card_offers_each_caller_only_what_would_not_be_refused(team):
    team.use_tasks([{"id": "a"}, {"id": "b", "blocked-by": "a"}], board={"wip": {"plan": 1}})
    api, billing, lead = team.member("api-core"), team.member("billing-core"), team.lead
    assert moves(api, "a") == {"claim", "assign", "offer", "contract", "block", "note"}
    assert moves(api, "b") == {"contract", "block", "note"}
    own = lead.add()
    assert moves(lead, own) - moves(lead, "a") == {"edit", "drop"}

    api.claim("a")
    assert moves(api, own) == {"offer", "contract", "block", "edit", "note"}
    assert moves(api, "a") == {"contract", "start", "done", "block", "reclaim", "note"}
    assert moves(billing, "a") == {"note"}
    api.contract("a", goal="Split it")
    assert moves(lead, "a") == {"contract", "reject", "block", "reclaim", "note"}
    api.contract("a", **CONTRACT)
    assert "approve" in moves(lead, "a") - moves(api, "a")


@pytest.mark.parametrize("options", [{"mode": "plan"}, {"anonymous": True}])
def test_a_caller_that_cannot_act_is_offered_nothing(team, options):
    assert moves(team.connect("api-core", **options), team.lead.add()) == set()


def test_a_refusals_remedy_is_a_call_that_clears_it(team):
    card = team.lead.add()
    team.member("api-core").claim(card)
    refusal = team.lead.refusal("claim", card)
    [remedy] = refusal.remedies
    assert (remedy, refusal.repair) == ({"method": "reclaim", "params": {"card": "1"}}, "team reclaim 1")
    team.lead.call(remedy["method"], **remedy["params"])
    assert team.lead.claim(card)["card"]["holder"] == "lead"


def test_a_row_and_a_warning_carry_their_remedies(team):
    team.lead.join()
    team.member("api-core").ask("lead", question="Which currency?")
    [row] = team.lead.round()["needs_you"]
    assert row["remedies"] == [{"method": "answer", "params": {"re": 1}, "fill": ["text"]}]
    assert row["command"] == "team answer 1 text …"
    listed = team.lead.list()
    [advice] = listed["advice"]
    assert listed["warnings"] == [advice["warning"]] == ["you have 1 unread message: team inbox --ack"]
    assert (advice["message"], advice["remedies"][0]["method"]) == ("you have 1 unread message", "inbox")
