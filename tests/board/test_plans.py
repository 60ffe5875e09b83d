"""Parents, splitting, and waiting on another card."""

import pytest

from harness import CONTRACT


def test_whoever_takes_a_card_sees_what_it_is_a_part_of(team):
    team.use_tasks([{"id": "job", "parent": "epic", "labels": ["db", "é"]}, {"id": "epic", "description": "No\nORM"}])
    team.lead.add("Step", id="step", parent="#job", labels=["a, b"], priority="high")
    lines = team.shell("next", id="api-core").lines
    assert lines[1:-1] == [
        *("step  Step", "  priority: high", "  parent: job", "  labels: a, b"),
        *("  part of: #job A task", "  part of: #epic A task", "    No", "    ORM"),
    ]
    assert team.lead.show("job")["ancestors"] == [{"id": "epic", "title": "A task", "description": "No\nORM"}]
    assert team.lead.card("job")["labels"] == ["db", "é"]
    assert team.lead.edit("step", parent="")["card"]["parent"] is None
    assert team.lead.refused("edit", "step", parent="two words") == "record.parent"


def lanes(team, *ids):
    return [team.lead.card(id)["lane"] for id in ids]


def finish(member, *ids):
    for id in ids:
        member.claim(id)
        member.done(id)


def test_a_landing_climbs_the_tree_and_frees_what_waited_for_its_top(team):
    tasks = [{"id": "epic"}, {"id": "story", "parent": "epic"}, {"id": "after", "blocked-by": "epic"}]
    team.use_tasks([*tasks, {"id": "a", "parent": "story"}])
    lead, api, idler = team.lead, team.member("api-core"), team.connect("idler")
    lead.drop(lead.add(parent="story"))
    assert (api.refused("claim", "epic"), lead.refused("assign", "story", to="api-core")) == ("card.waits",) * 2
    assert api.refused("done", "epic") == "card.waits"
    assert (api.pull(), idler.pull()) == ("a", None)
    api.done("a")
    assert [lead.card(id)["landed"] for id in ("story", "epic", "after")] == [True, True, False]
    assert [mail["card"] for mail in idler.mail()] == ["after"]

    assert lead.refused("reopen", "epic") == "card.move"
    lead.reopen("a")
    assert (lanes(team, "story", "epic"), lead.card("after")["waits_on"]) == (["backlog"] * 2, ["epic"])
    finish(api, "a")
    late = lead.add(parent="story")
    assert lead.card("epic")["children"] == {"total": 1, "landed": 0}
    lead.drop(late)
    assert lead.card("after")["waits_on"] == []


def test_a_parent_lands_by_itself_only_if_that_claims_nothing_false(team):
    lead, api = team.lead, team.member("api-core")
    for id in ("emptied", "gated", "begun", "blocked"):
        lead.add(id=id)
    lead.contract("gated", **CONTRACT)
    api.claim("begun")
    api.reclaim("begun")
    lead.drop(lead.add(parent="emptied"))
    children = [lead.add(parent=id)["id"] for id in ("gated", "begun", "blocked")]
    finish(api, *children[:2])
    lead.edit("blocked", blocked_by=["emptied"])
    lead.edit(lead.add(status="done"), parent="blocked")
    lead.drop(children[2])
    assert [card["id"] for card in lead.list(ready=True)["cards"]] == ["emptied", "gated", "begun"]
    assert lanes(team, "blocked") == ["backlog"]
    finish(api, "emptied")
    assert lead.card("blocked")["landed"]


def test_a_parent_opens_again_when_the_base_loses_a_childs_work(team):
    lead, folder = team.lead, team.worktree("api")
    api, start = team.member("api-core", folder), team.git("rev-parse", "HEAD")
    lead.add(id="epic")
    lead.add(id="a", parent="epic")
    api.pull()
    team.commit("a.py", "a", folder)
    api.done("a")
    assert lanes(team, "epic") == ["backlog"]
    team.git("merge", "--quiet", "api")
    assert lead.card("epic")["landed"]
    team.git("reset", "--quiet", "--hard", start)
    assert (lanes(team, "epic"), api.pull()) == (["backlog"], None)


def test_what_blocks_a_parent_blocks_all_below_it(team):
    team.use_tasks([{"id": "leaf", "parent": "story"}, {"id": "story", "parent": "epic"}, {"id": "epic"}])
    lead, api = team.lead, team.member("api-core")
    lead.add(id="first", assignee="somebody")
    lead.block("epic", on="first")
    assert (lead.card("leaf")["waits_on"], api.pull()) == (["first"], None)
    assert lead.add(parent="story", assignee="somebody")["waits_on"] == ["first"]
    lead.block("epic", kind="decision", note="Is it wanted?")
    finish(lead, "first")
    assert "part of #epic, which is blocked" in api.refusal("claim", "leaf").message
    lead.unblock("epic")
    assert api.pull() == "leaf"


def test_a_cycle_through_parents_and_blockers_is_refused(team):
    lead = team.lead
    for id, fields in {"epic": {}, "story": {"parent": "epic"}, "leaf": {"parent": "story"}}.items():
        lead.add(id=id, **fields)
    lead.add(id="later", blocked_by=["leaf"])
    for action, card, fields in [
        ("edit", "epic", {"parent": "leaf"}),
        ("edit", "epic", {"parent": "epic"}),
        ("edit", "leaf", {"blocked_by": ["epic"]}),
        ("edit", "epic", {"blocked_by": ["later"]}),
        ("edit", "leaf", {"parent": "later"}),
        ("block", "epic", {"on": "leaf"}),
        ("block", "leaf", {"on": "later"}),
        ("add", "New", {"parent": "leaf", "blocked_by": ["later"]}),
    ]:
        assert lead.refused(action, card, **fields) == "card.cycle"
    assert lead.refused("add", "New", parent="nowhere") == "card.unknown"
    assert [card["id"] for card in lead.list(ready=True)["cards"]] == ["leaf"]


def test_a_sources_cycle_and_unknown_parent_are_reported(team):
    def rows():
        return [(row["card"], row["cause"]) for row in team.lead.round()["needs_you"] if row["band"] == "stalled"]

    team.use_tasks([{"id": "a", "parent": "b"}, {"id": "b", "parent": "a"}, {"id": "c", "parent": "epic"}])
    assert rows() == [("c", "unknown-parent"), ("a", "cycle")]
    assert [each["id"] for each in team.lead.show("a")["ancestors"]] == ["b"]
    assert [card["id"] for card in team.lead.list(ready=True)["cards"]] == ["c"]
    assert team.lead.add(id="epic")["children"] == {"total": 1, "landed": 0}
    team.write_tasks([{"id": "a", "parent": "b"}, {"id": "b"}, {"id": "c", "parent": "epic"}])
    assert rows() == []


def test_a_slip_in_a_childs_record_does_not_land_its_parent(team):
    tasks = [{"id": "epic"}, {"id": "a", "parent": "epic", "status": "done"}, {"id": "b", "parent": "epic"}]
    team.use_tasks(tasks)
    assert lanes(team, "epic") == ["backlog"]
    team.write_tasks([*tasks[:2], {**tasks[2], "priorty": "high"}])
    assert (lanes(team, "epic"), team.lead.list(ready=True)["cards"]) == (["backlog"], [])
    team.write_tasks(tasks[:2])
    assert lanes(team, "epic") == ["done"]


@pytest.mark.parametrize("stops", [False, True])
def test_a_split_frees_its_holder_and_the_card_comes_back(team, stops):
    team.configure(board={"wip": {"execute": 1}})
    lead, api, peer = team.lead, team.member("api-core"), team.member("peer")
    lead.add(id="big")
    api.pull()
    api.hold(["src"])
    assert [api.add(id=id, parent="big")["found_in"] for id in "ab"] == ["big", "big"]
    assert (api.holds()["paths"], lead.mail()) == ([], [])
    assert [api.refused(action, "big") for action in ("done", "claim", "unblock")] == ["card.waits"] * 3
    assert api.pull() == "a"
    assert api.add(id="bug", assignee="somebody")["found_in"] == "a"
    api.done("a")
    team.clock.advance(hours=3 if stops else 0)
    assert "big" not in [row["card"] for row in lead.round()["needs_you"]]
    assert peer.pull() == "b"
    peer.done("b")
    assert [(mail["to"], mail["card"]) for mail in lead.round()["waiting"]] == [("api-core", "big")]
    assert peer.pull() == ("big" if stops else None)
    assert api.pull() == (None if stops else "big")
    assert (peer if stops else api).done("big")["card"]["landed"]


def test_a_card_blocked_on_another_needs_nobody_and_comes_back(team):
    team.use_tasks([{"id": "a"}, {"id": "b"}, {"id": "c"}])
    lead, api, peer = team.lead, team.member("api-core"), team.member("peer")
    api.pull()
    assert team.shell("block", "a", "on", "b", id="api-core").lines == ["blocked #a on #b"]
    assert api.block("a", on="c")["card"]["block"]["on"] == ["b", "c"]
    team.write_tasks([{"id": "a", "priority": "high"}, {"id": "b"}, {"id": "c"}])
    assert (lead.card("a")["blocked_by"], lead.card("a")["waits_on"], lead.mail()) == ([], ["b", "c"], [])
    assert "a" not in [row["card"] for row in lead.round()["needs_you"]]
    assert any(line.endswith("waits for #b, #c") for line in team.shell("round", id="lead").lines)
    assert api.pull() == "b"
    api.done("b")
    finish(peer, "c")
    assert "waits no longer" in api.mail()[-1]["text"]
    assert api.pull() == "a"
    assert "landed already" in api.block("a", on="b")["warnings"][0]
    assert api.refused("block", "a", kind="decision") == "block.invocation"
    assert team.shell("block", "a", "decision", "Which one?", id="api-core").lines == ["blocked #a"]


def test_a_wait_outlasts_a_reclaim_and_one_for_a_dropped_card_gets_a_row(team):
    lead, api = team.lead, team.member("api-core")
    lead.add(id="a")
    lead.add(id="b")
    api.block(api.pull(), on="b")
    assert lead.reclaim("a")["card"]["lane"] == "blocked"
    lead.drop("b")
    [row] = lead.round()["needs_you"]
    assert (row["cause"], row["command"]) == ("unknown-blocker", "team unblock a")
    assert lead.unblock("a")["card"]["waits_on"] == []
    assert api.pull() == "a"


def test_a_tree_stays_readable_at_a_thousand_children(team):
    steps = [{"id": f"s{n}", "parent": "epic", "status": "done" if n >= 600 else "open"} for n in range(1000)]
    team.use_tasks([{"id": "epic"}, *steps, {"id": "x", "parent": "s0", "title": "Deep"}])
    lines = team.shell("show", "epic").lines
    assert "  children: 400 of 1,000 landed" in lines and len(lines) < 40
    assert lines[4:6] == ["  ├─ #s0  backlog  A task  (0 of 1 landed)", "  │  └─ #x  backlog  Deep"]
    assert lines[-1] == "  └─ … and 970 more: team list parent epic"
    assert team.lead.list(parent="epic", lane="done")["total"] == 400


def test_list_finds_labels_and_any_text_in_any_script_and_case(team):
    def found(**filters):
        return [card["id"] for card in lead.list(**filters)["cards"]]

    lead = team.lead
    lead.add("Straße", id="t", labels=["Größe", 'a"b'])
    lead.add(id="d", description="ΟΔΟΣ in İstanbul, 50%", labels=["DB"], parent="t")
    lead.note(lead.add(id="n", labels=["db2"]), text="Счёт for the cafe\N{COMBINING ACUTE ACCENT}, STRASSE")
    lead.contract(lead.add(id="c"), goal='請求書 "Quoted"')
    expected = {"straße": "tn", "οδος": "d", "istanbul": "d", "СЧЁТ": "n", "CAFÉ": "n", "請求": "c", '"quoted"': "c"}
    expected |= {"goal": "", "%": "d", "_": ""}
    assert {text: "".join(found(text=text)) for text in expected} == expected
    assert [found(label=label) for label in ("GRÖSSE", 'A"B', "db", "d")] == [["t"], ["t"], ["d"], []]
    assert (found(parent="t", label="db"), found(parent="t", text="straße")) == (["d"], [])


def test_blocking_a_large_plan_stops_every_card_in_it_and_withdraws_their_offers(team):
    team.use_tasks([{"id": "epic"}, {"id": "first"}, *({"id": f"s{n}", "parent": "epic"} for n in range(250))])
    lead, api = team.lead, team.member("api-core")
    seen = lead.offer("s7")["card"]["rev"]
    lead.block("epic", on="first")
    assert ([card["id"] for card in lead.list(ready=True)["cards"]], api.mail()) == (["first"], [])
    lead.unblock("epic")
    assert lead.list(ready=True)["total"] == 251
    assert api.claim("s7", rev=seen)["card"]["holder"] == "api-core"


def pull_order(team):
    return " ".join(card["id"] for card in team.lead.list(ready=True)["cards"])


def test_the_parts_of_a_split_go_before_other_work_of_its_priority(team):
    team.use_tasks([{"id": "big", "priority": "high"}, {"id": "high", "priority": "high"}, {"id": "plain"}])
    lead, api = team.lead, team.member("api-core")
    assert api.pull() == "big"
    for id in ("one", "two"):
        api.add(id=id, parent="big")
    lead.add(id="urgent", priority="urgent")
    assert pull_order(team) == "urgent one two high plain"
    lead.add(id="step", parent="one")
    lead.edit("two", parent="")
    assert pull_order(team) == "urgent step high plain two"
    team.owner.restore(team.owner.snapshot()["text"], replace=True)
    assert [team.member(name).pull() for name in ("peer", "api-core")] == ["urgent", "step"]


def test_a_blocker_that_begun_work_has_inherited_goes_first_even_if_it_is_added_later(team):
    team.lead.add(id="epic")
    team.member("api-core").claim(team.lead.add(parent="epic"))
    team.lead.edit("epic", blocked_by=["late"])
    team.lead.add(id="other")
    team.lead.add(id="late")
    assert pull_order(team) == "late other"


def test_what_a_begun_card_waits_for_goes_first_for_as_long_as_it_waits(team):
    team.use_tasks([{"id": "a"}, {"id": "b"}])
    lead, api = team.lead, team.member("api-core")
    api.pull()
    lead.add(id="cause")
    lead.add(id="bug", blocked_by=["cause", "later"])
    lead.block("b", on="bug")
    lead.add(id="c", priority="low")
    lead.unblock("b")
    assert pull_order(team) == "c b cause"
    api.block("a", on="bug")
    lead.add(id="later")
    assert pull_order(team) == "c cause later b"
    team.write_tasks([{"id": "a", "priority": "high"}, {"id": "b"}])
    assert pull_order(team) == "cause later c b"
    api.unblock("a")
    assert pull_order(team) == "c b cause later"
