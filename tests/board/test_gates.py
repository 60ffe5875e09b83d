import pytest

from harness import CONTRACT


def texts(member):
    mail = member.mail()
    member.ack([each["id"] for each in mail])
    return [each["text"] for each in mail]


def approve(signer, card):
    return signer.approve(card, rev=signer.card(card)["rev"])["card"]


def brought_to(team, stage, holder=None, **terms):
    """A gated card of api-core's, taken as far as `stage`, with all mail read."""
    card, holder = team.lead.add(), holder or team.member("api-core")
    steps = {
        "claimed": lambda: holder.claim(card),
        "contracted": lambda: holder.contract(card, **{**CONTRACT, **terms}),
        "approved": lambda: approve(team.lead, card),
        "execute": lambda: holder.start(card),
        "review": lambda: holder.done(card),
    }
    for name in list(steps)[: list(steps).index(stage) + 1]:
        steps[name]()
    texts(team.lead), texts(holder)
    return card["id"]


def test_an_ungated_card_starts_and_finishes_at_once(team):
    api = team.member("api-core")
    started, planned = api.claim(api.add())["card"], api.claim(api.add())["card"]
    assert api.start(started)["card"]["lane"] == "execute"
    for card in (started, planned):
        done = api.done(card, note="all of it")["card"]
        assert (done["lane"], done["holder"], done["done_by"]) == ("done", None, "api-core")
        assert done["landed_at"] and done["notes"][-1]["text"] == "all of it"
    assert team.lead.mail() == []


def test_a_gated_card_passes_both_signatures_and_each_step_wakes_the_next_to_act(team):
    lead, api = team.lead, team.member("api-core")
    card = brought_to(team, "claimed")
    assert api.contract(card, goal="Split it")["warnings"] == ["the contract still lacks acceptance, scope-out, verify"]
    assert api.refusal("start", card).repair == "team contract 1 acceptance … scope-out … verify …"
    assert lead.refused("approve", card, rev=lead.card(card)["rev"]) == "contract.incomplete"
    assert texts(lead) == []
    api.contract(card, **CONTRACT)
    assert "has a contract to approve" in lead.wait(timeout=0)["mail"][0]["text"]
    assert (api.refused("start", card), api.refused("done", card)) == ("card.unapproved", "card.move")
    approve(lead, card)
    assert "team start 1" in api.wait(timeout=0)["mail"][0]["text"]
    assert api.refused("done", card) == "card.move"
    api.start(card)
    assert api.done(card)["card"]["lane"] == "review"
    assert "awaits review" in lead.wait(timeout=0)["mail"][0]["text"]
    assert lead.refused("done", card) == "card.move"
    done = lead.review(card, exit=0, commit="abc1234")["card"]
    assert (done["lane"], done["done_by"]) == ("done", "api-core")
    assert {"by": "lead", "command": "true", "exit": 0, "commit": "abc1234"}.items() <= done["review"].items()
    assert "passed its review" in api.wait(timeout=0)["mail"][0]["text"]


def test_under_gates_always_every_card_needs_a_contract(team):
    api = team.member("api-core")
    under_way = api.add()
    api.pull()
    team.configure(board={"gates": "always"})
    assert api.card(under_way)["lane"] == "plan"
    assert (api.refused("start", under_way), api.refused("done", under_way)) == ("contract.incomplete", "card.move")
    assert api.refused("add", "Already done", status="done") == "card.gate"


def test_no_edit_and_no_source_closes_a_held_card(team):
    team.use_tasks([{"id": "m1"}])
    own, api = brought_to(team, "execute"), team.member("api-core")
    assert team.lead.refused("edit", own, status="done") == "edit.status"
    assert team.lead.refused("landed", own) == "card.move"
    api.claim("m1")
    team.write_tasks([{"id": "m1", "status": "done"}])
    assert (api.card("m1")["lane"], api.card("m1")["holder"]) == ("plan", "api-core")
    assert api.reclaim("m1")["card"]["lane"] == "done"


@pytest.mark.parametrize("stage", ["approved", "execute", "review"])
def test_changing_a_line_erases_both_signatures_and_returns_the_card_to_plan(team, stage):
    card, lead, api = brought_to(team, stage), team.lead, team.member("api-core")
    if stage == "execute":
        lead.review(card, exit=0)
    assert api.contract(card, **CONTRACT)["card"]["approval"]
    changed = api.contract(card, verify="pytest")["card"]
    assert (changed["lane"], changed["approval"], changed["review"]) == ("plan", None, None)
    assert len(texts(lead)) == 1


def test_a_contract_cannot_be_removed(team):
    card, api = brought_to(team, "execute"), team.member("api-core")
    emptied = api.contract(card, **dict.fromkeys(CONTRACT, ""))["card"]
    assert (emptied["gated"], emptied["lane"], api.refused("done", card)) == (True, "plan", "card.move")
    assert api.refused("contract", api.add(), goal=" ") == "contract.invocation"


def test_a_holder_hears_that_the_lead_has_gated_its_work(team):
    api = team.member("api-core")
    card = team.lead.add()
    api.pull()
    assert team.lead.contract(card, **CONTRACT)["card"]["lane"] == "plan"
    assert "waits for a new approval" in texts(api)[0]


@pytest.mark.parametrize("stage", ["execute", "review"])
def test_a_contract_that_changes_while_blocked_comes_back_to_plan(team, stage):
    card, lead, api = brought_to(team, stage), team.lead, team.member("api-core")
    api.block(card, kind="contract", note="verify is wrong")
    api.contract(card, verify="pytest")
    approve(lead, card)
    assert api.unblock(card)["card"]["lane"] == "plan"
    api.block(card, kind="contract", note="and the goal")
    api.contract(card, goal="Another")
    texts(lead)
    api.unblock(card)
    assert "has a contract to approve" in texts(lead)[0]


def test_an_approval_is_for_the_contract_that_was_seen(team):
    card, lead, api = brought_to(team, "contracted"), team.lead, team.member("api-core")
    seen = lead.card(card)["rev"]
    api.contract(card, verify="rm -r tests")
    assert lead.refused("approve", card, rev=seen) == "contract.changed"
    assert lead.refused("approve", card, rev=seen + 50) == "contract.changed"
    seen = lead.card(card)["rev"]
    api.note(card, text="a note changes no term")
    assert lead.approve(card, rev=seen)["card"]["approval"]["by"] == "lead"


def test_a_review_is_for_the_submission_that_was_run(team):
    card, lead, api = brought_to(team, "review"), team.lead, team.member("api-core")
    run = lead.refusal("review", card).details["run"]
    team.owner.reject(card, reason="not yet")
    api.done(card)
    assert lead.refused("review", card, exit=0, rev=run["rev"]) == "contract.changed"


def test_a_lead_cannot_sign_a_card_that_it_holds(team):
    lead, owner = team.lead, team.owner
    card = brought_to(team, "contracted", holder=lead)
    assert "has a contract to approve" in texts(owner)[0]
    assert lead.refused("approve", card, rev=lead.card(card)["rev"]) == "card.own-signature"
    approve(owner, card)
    lead.start(card)
    lead.done(card)
    assert lead.refused("review", card, exit=0) == "card.own-signature"
    assert "awaits review" in texts(owner)[0]
    assert owner.review(card, exit=0)["card"]["lane"] == "done"


def test_a_lead_cannot_sign_then_take_then_start(team):
    lead, api = team.lead, team.member("api-core")
    card = brought_to(team, "execute")
    lead.reclaim(card)
    assert lead.claim(card)["card"]["approval"]["counts"] is False
    assert lead.refused("start", card) == "card.unapproved"
    assert "has a contract to approve" in texts(team.owner)[0]
    lead.reclaim(card)
    api.claim(card)
    assert api.start(card)["card"]["lane"] == "execute"


def test_a_signer_cannot_come_to_hold_the_work_by_inheriting_its_holder(team):
    card = brought_to(team, "execute")
    team.member("api-core").leave()
    team.lead.join("api-core")
    assert team.owner.card(card)["lane"] == "plan"


@pytest.mark.parametrize(
    ("action", "params"),
    [("approve", {"rev": 1}), ("reject", {"reason": "no"}), ("review", {"exit": 0}), ("drop", {}), ("reopen", {})],
)
def test_only_the_lead_or_owner_signs_drops_or_reopens(team, action, params):
    card = brought_to(team, "review")
    for name in ("api-core", "billing-core"):
        assert team.member(name).refused(action, card, **params) == "card.lead-only"


@pytest.mark.parametrize(
    ("action", "params"),
    [
        ("start", {}),
        ("done", {}),
        ("contract", {"goal": "Mine"}),
        ("edit", {"title": "Mine"}),
        ("block", {"kind": "decision", "note": "why"}),
    ],
)
def test_a_held_card_is_moved_by_its_holder_the_lead_or_the_owner(team, action, params):
    peer = team.member("billing-core")
    for mover in (team.member("api-core"), team.lead, team.owner):
        card = brought_to(team, "claimed")
        before = peer.note(card, text="anyone may note")["card"]
        assert peer.refused(action, card, **params) == "card.held"
        assert peer.card(card) == before
        assert mover.call(action, card, **params)["card"]["rev"] > before["rev"]


def test_an_illegal_move_lists_the_legal_ones(team):
    card = brought_to(team, "review")
    message = team.lead.refusal("start", card).message
    assert message.endswith("these are: contract, review, reject, block, reclaim, drop, edit, note")


def test_a_rejected_contract_goes_back_with_its_reason_and_may_be_sent_again(team):
    card, lead, api = brought_to(team, "execute"), team.lead, team.member("api-core")
    assert lead.refused("reject", card, reason=" ") == "params.empty"
    rejected = lead.reject(card, reason="verify tests nothing")["card"]
    assert (rejected["lane"], rejected["holder"], rejected["approval"]) == ("plan", "api-core", None)
    assert "verify tests nothing" in texts(api)[0]
    assert api.pull() == card
    assert api.contract(card, **CONTRACT)["card"]["contract"]["rejected"] is None
    assert len(texts(lead)) == 1


def test_rejected_work_returns_to_execute_with_its_approval(team):
    card, api = brought_to(team, "review"), team.member("api-core")
    rejected = team.lead.reject(card, reason="it fails on leap days")["card"]
    assert (rejected["lane"], rejected["approval"]["by"]) == ("execute", "lead")
    assert "leap days" in texts(api)[0]
    assert api.pull() == card


def test_a_failed_review_rejects_and_mails_the_end_of_the_output(team):
    card = brought_to(team, "review")
    failed = team.lead.review(card, exit=3, output="start" + "." * 9000 + "2 failed")["card"]
    assert (failed["lane"], failed["review"]["exit"]) == ("execute", 3)
    (text,) = texts(team.member("api-core"))
    assert text.endswith("2 failed") and "exited with 3" in text and "start" not in text


def test_a_pass_in_execute_is_only_recorded_and_goes_only_with_its_signer(team):
    card, lead, api = brought_to(team, "execute"), team.lead, team.member("api-core")
    assert lead.review(card, exit=0)["card"]["lane"] == "execute"
    assert api.done(card)["card"]["lane"] == "review"
    kept = team.owner.reclaim(card)["card"]
    assert kept["review"] and kept["approval"] and kept["contract"]
    api.claim(card)
    reclaimed = lead.reclaim(card)["card"]
    assert reclaimed["approval"] and not reclaimed["review"]


def test_a_reason_signs_without_a_run_and_shows_as_such(team):
    card, lead = brought_to(team, "review"), team.lead
    assert lead.refused("review", card) == "review.unrun"
    assert lead.refused("review", card, reason="read it", exit=0) == "review.invocation"
    done = lead.review(card, reason="read the diff")["card"]
    assert (done["lane"], done["review"]["exit"], done["review"]["reason"]) == ("done", None, "read the diff")
    assert lead.round(since="1h")["outcome"]["verified"][0]["detail"] == "without a run: read the diff"


def test_a_card_that_awaits_a_signature_or_is_blocked_frees_its_seat(team):
    api = team.member("api-core")
    cards = [team.lead.add()["id"] for _ in range(3)]
    assert api.pull() == cards[0]
    assert api.contract(cards[0], **CONTRACT)["card"]["lease_until"] is None
    assert api.pull() == cards[1]
    blocked = api.block(cards[1], kind="dependency", note="no schema yet")["card"]
    assert (blocked["holder"], blocked["lease_until"]) == ("api-core", None)
    assert "no schema yet" in texts(team.lead)[-1]
    assert api.pull() == cards[2]
    api.done(cards[2])
    assert team.lead.unblock(cards[1], note="it is there")["card"]["lane"] == "execute"
    assert "it is there" in texts(api)[-1]
    assert api.pull() == cards[1]


def test_an_approval_covers_the_plan_file(team):
    lead, api, plan = team.lead, team.member("api-core"), team.root / "plan.md"
    card = brought_to(team, "contracted", plan="./plan.md")
    assert api.refusal("start", card).repair == "team contract 1 plan …"
    plan.write_text("one")
    assert len(texts(lead)) == 1
    seen = lead.card(card)["rev"]
    plan.write_text("two")
    assert lead.refused("approve", card, rev=seen) == "contract.changed"
    approve(lead, card)
    api.start(card)
    plan.write_text("two")
    assert api.card(card)["lane"] == "execute"
    plan.write_text("six")
    assert api.refused("done", card) == "card.move"
    assert (api.card(card)["lane"], api.card(card)["approval"]) == ("plan", None)
    assert api.refused("contract", card, plan="../outside.md") == "path.outside"


@pytest.mark.parametrize("look", ["show", "round", "claim", "start"])
def test_a_changed_plan_erases_the_approval_of_a_card_that_has_not_been_started(team, look):
    team.commit("plan.md", "one")
    lead, api, card = team.lead, team.member("api-core"), team.lead.add()
    lead.contract(card, **CONTRACT, plan="plan.md")
    approve(lead, card)
    if look == "start":
        api.claim(card)
    (team.root / "plan.md").write_text("two")
    if look == "round":
        assert [row["cause"] for row in lead.round()["needs_you"]] == ["approval"]
    elif look == "start":
        assert api.refused("start", card) == "card.unapproved"
    else:
        assert getattr(api, look)(card)["card"]["approval"] is None


def test_a_holder_starts_only_from_the_plan_that_was_approved(team):
    team.commit("plan.md", "one")
    folder = team.worktree("api")
    lead, api = team.lead, team.member("api-core", folder)
    card = lead.add()
    lead.contract(card, **CONTRACT, plan="plan.md")
    approve(lead, card)
    api.claim(card)
    (folder / "plan.md").write_text("mine")
    assert api.refused("start", card) == "contract.plan"
    (folder / "plan.md").write_text("one")
    api.start(card)
    (folder / "plan.md").write_text("mine")
    assert lead.card(card)["lane"] == "plan"


@pytest.mark.parametrize(("stage", "next_plan"), [("approved", None), ("review", None), ("review", "another")])
def test_a_seat_that_moves_on_to_another_branch_keeps_its_signatures(team, stage, next_plan):
    folder = team.worktree("api")
    team.commit("plan.md", "one", folder)
    card = brought_to(team, stage, holder=team.member("api-core", folder), plan="plan.md")
    before = team.lead.card(card)
    team.git("switch", "--quiet", "--create", "next", "main", cwd=folder)
    if next_plan:
        team.commit("plan.md", next_plan, folder)
    assert team.lead.card(card) == before
    team.git("switch", "--quiet", "api", cwd=folder)
    (folder / "plan.md").write_text("changed")
    assert team.lead.card(card)["approval"] is None


def test_wip_limits_refuse_the_move_into_a_full_lane(team):
    team.configure(board={"wip": {"plan": 1, "execute": 1}})
    lead, api, billing = team.lead, team.member("api-core"), team.member("billing-core")
    first, second, third = (lead.add() for _ in range(3))
    api.claim(first)
    assert (billing.refused("claim", second), lead.refused("assign", second, to="api-core")) == ("lane.full",) * 2
    api.start(first)
    billing.claim(second)
    assert billing.refused("start", second) == "lane.full"
    nothing = team.member("docs").next()
    assert nothing["card"] is None and "board.wip.execute" in nothing["warnings"][0]
    api.done(first)
    assert team.member("docs").pull() == third["id"]
