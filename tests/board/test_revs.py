"""An action with a rev is refused after a change that matters to it, and after no other."""

import pytest

from teamrpc.protocol.methods import ACTIONS
from teamrpc.protocol.params import fields

TERMS = {"goal": "Split it", "acceptance": "Three jobs", "scope_out": "The UI", "verify": "true"}


def rev(team, card):
    return team.lead.card(card)["rev"]


def test_every_action_on_a_card_takes_a_rev_and_says_what_it_minds():
    for name, method in ACTIONS.items():
        known = fields(method.params)
        if method.access == "acts" and "card" in known and known["card"].required:
            assert "rev" in known, name
            assert (method.minds is None) == (name in ("approve", "review")), name


@pytest.mark.parametrize(("action", "field", "other"), [("edit", "title", "priority"), ("contract", "goal", "verify")])
def test_a_text_is_refused_only_over_another_text_in_the_same_field(team, action, field, other):
    card, agent = team.lead.add(), team.member("api-core")
    seen = rev(team, card)
    agent.call(action, card, **{other: "high"})
    team.lead.call(action, card, rev=seen, **{field: "First"})
    seen = rev(team, card)
    agent.call(action, card, **{field: "Theirs"})
    refusal = team.lead.refusal(action, card, rev=seen, **{field: "Mine"})
    assert refusal.id == "card.changed"
    assert refusal.details["changes"] == [{"part": field, "now": "Theirs", "yours": "Mine"}]
    team.lead.call(action, card, rev=seen, **{field: "Theirs "})
    written = team.lead.call(action, card, rev=refusal.details["rev"], **{field: "Mine"})["card"]
    assert (written["contract"] or written)[field] == "Mine"


def test_a_new_holder_spoils_a_reclaim_and_a_note_or_a_lease_does_not(team):
    card, first, second = team.lead.add(), team.member("api-core"), team.member("billing-core")
    first.claim(card)
    first.start(card)
    seen = rev(team, card)
    first.note(card, text="half done")
    first.next()
    team.lead.reclaim(card, rev=seen)
    second.next()
    refusal = team.lead.refusal("reclaim", card, rev=seen)
    assert (refusal.id, "billing-core holds it now" in refusal.message) == ("card.changed", True)
    assert team.lead.refused("note", card, text="x", rev=99) == "card.changed"


def test_a_failed_review_or_a_new_submission_spoils_a_reject(team):
    card, agent = team.lead.add(), team.member("api-core")
    agent.claim(card)
    team.lead.approve(card, rev=agent.contract(card, **TERMS)["card"]["rev"])
    agent.start(card)
    seen = agent.done(card)["card"]["rev"]
    team.lead.review(card, exit=1)
    assert team.lead.refused("reject", card, reason="no", rev=seen) == "card.changed"
    agent.done(card)
    assert team.lead.refused("reject", card, reason="no", rev=seen) == "card.changed"
    assert team.lead.card(card)["approval"]


def test_a_repeated_key_gives_its_first_result_whatever_the_rev(team):
    card = team.lead.add()
    first = team.lead.drop(card, rev=1, key="k")
    assert team.lead.drop(card, rev=1, key="k") == team.lead.drop(card, rev=2, key="k") == first


def test_a_long_question_is_unescaped_in_its_row_and_whole_by_its_id(team):
    question = '<b>"Which?"</b>\n' * 200 + "end"
    team.member("api-core").ask(to="owner", question=question)
    [row] = team.owner.round()["needs_you"]
    assert row["text"] == question[:1999] + "…"
    assert team.owner.message(id=row["mail"])["mail"]["text"] == question
