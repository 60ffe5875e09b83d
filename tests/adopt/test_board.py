"""What the board makes of records: who may adopt, ids, cycles, and runs after the first."""

import random
from graphlib import CycleError, TopologicalSorter

from harness import CONTRACT
from teamrpc.board.adoption.links import Link, closing_cycles


def test_a_dry_run_tells_what_the_run_does_and_only_the_lead_may_run(team, adopt):
    before = team.git("status", "--porcelain"), (team.root / "plan.md").read_bytes()
    told = team.shell("adopt", "plan.md", "--dry-run", "--json", id="api-core").json
    assert team.shell("adopt", "plan.md", "--json", id="api-core").json["error"]["id"] == "adopt.caller"
    assert team.lead.list()["cards"] == []
    assert adopt("plan.md") == {**told, "dry_run": False}
    assert (team.git("status", "--porcelain"), (team.root / "plan.md").read_bytes()) == before
    assert team.lead.refused("adopt", '[{"kind": "beads"}]') == "adopt.text"


def test_numbers_are_left_to_a_task_file_that_uses_them(team, adopt):
    team.use_tasks([{"id": 1}])
    assert adopt("tasks.json")["added"][:3] == ["master-1", "master-2", "master-2.1"]
    assert adopt.card("master-2", "blocked_by") == ["master-1"]


def test_cycles_are_broken_at_a_blocker_and_never_at_a_link_made_here(team, adopt):
    issues = [{"id": "epic", "blocks": "a"}, {"id": "a", "child_of": "epic"}, {"id": "b"}, {"id": "c"}]
    assert "#epic waits on #a, which closes a cycle" in adopt.reasons(adopt.issues(*issues))
    team.lead.edit("c", blocked_by=["epic"])
    team.lead.block("b", on="c")
    issues[1]["blocks"] = "b"
    result = adopt.issues(*issues)
    assert result["updated"] == [] and "#a waits on #b, which closes a cycle" in adopt.reasons(result)
    assert adopt.ready() == ["a"]


def test_no_cycle_is_left_in_any_graph():
    def is_stuck(links):
        waits = TopologicalSorter({("end", id): [("start", id)] for id in "abcdefg"})
        for card, field, other in links:
            waits.add(("start", card), ("start" if field == "parent" else "end", other))
            if field == "parent":
                waits.add(("end", other), ("end", card))
        try:
            waits.prepare()
        except CycleError:
            return True
        return False

    dice = random.Random(1)
    for _ in range(500):
        links = [Link(card, "parent", dice.choice("abcdefg")) for card in dice.sample("abcdefg", dice.randrange(4))]
        links += [Link(dice.choice("abcdefg"), "blocked_by", dice.choice("abcdefg")) for _ in range(dice.randrange(7))]
        broken = closing_cycles(links, set(links))
        assert bool(broken) == is_stuck(links)
        assert not is_stuck([link for link in links if link not in broken])


def test_a_second_run_changes_nothing_even_after_an_export_and_import(team, adopt):
    first = adopt(".")
    assert len(first["added"]) == 33
    export = team.shell("export").out
    assert team.shell("import", "--replace", id="lead", stdin=export).code == 0
    rev = team.lead.overview()["rev"]
    assert adopt(".")["cards"] == []
    assert team.lead.overview()["rev"] == rev


def test_changes_are_merged_field_by_field(team, adopt):
    said = {"author": "night-crew", "text": "Again"}
    adopt.issues({"id": "a", "priority": 2, "labels": ["x", "y", "z"], "comments": [said]}, {"id": "b"})
    team.lead.edit("a", title="Ours", description="Ours", labels=["x", "y", "here"])
    team.member("api-core").claim("a")
    changed = {"id": "a", "priority": 0, "description": "Theirs", "labels": ["y", "z", "new"], "comments": [said] * 2}
    result = adopt.issues(changed | {"blocks": "c"}, {"id": "c"}, {"id": "b"})
    assert (result["added"], result["updated"]) == (["c"], ["a"])
    assert "keeps its description" in adopt.reasons(result)
    assert adopt.card("a", "title", "description", "priority", "holder") == ("Ours", "Ours", "P0", "api-core")
    assert adopt.card("a", "labels", "waits_on") == (["y", "here", "new"], ["c"])
    assert len(adopt.card("a", "notes")) == 2
    assert adopt.ready() == ["c", "b"]
    assert "has changed in its source" in team.member("api-core").mail()[0]["text"]


def test_a_status_is_followed_unless_the_card_was_finished_here(team, adopt):
    def statuses(*words):
        return adopt.issues(*({"id": id, "status": word} for id, word in zip("abcdef", words, strict=True)))

    def lanes():
        return [card["lane"] for card in sorted(team.lead.states()["cards"], key=lambda card: card["id"])]

    statuses("open", "open", "open", "open", "open", "closed")
    team.lead.drop("d")
    team.lead.claim("e")
    team.lead.done("e")
    team.lead.reopen("f")
    assert statuses("closed", "deferred", "tombstone", "closed", "closed", "closed")["updated"] == ["a", "b", "c"]
    assert lanes() == ["done", "blocked", "dropped", "dropped", "done", "backlog"]
    statuses(*["open"] * 6)
    assert lanes() == ["backlog", "backlog", "backlog", "dropped", "done", "backlog"]


def test_a_done_mark_waits_for_holder_work_and_gate(team, adopt):
    plan = "- [{0}] Top\n  - [{0}] Held\n- [{0}] Begun\n- [{0}] Gated\n"
    adopt.text(plan.format(" "))
    team.member("api-core").claim("todo-1.1")
    elsewhere = team.member("billing-core", folder := team.worktree("billing"))
    elsewhere.claim("todo-2")
    team.commit("work", "", folder)
    elsewhere.reclaim("todo-2")
    team.lead.contract("todo-3", **CONTRACT)
    result = adopt.text(plan.format("x"))
    assert result["updated"] == []
    assert [each["reason"].partition("since ")[2] for each in result["skipped"]] == [
        *("a part of it is under way", "somebody holds it"),
        *("it has work that has not landed", "it is done only through its gate"),
    ]
    team.lead.reclaim("todo-1.1")
    assert adopt("todo.md")["updated"] == ["todo-1", "todo-1.1"]


def test_a_checklist_item_keeps_its_card_and_none_is_born_done(team, adopt):
    adopt.text("- [ ] Test the parser\n- [ ] Write the user guide\n- [ ] API\n  - [ ] Test\n- [ ] Ship\n")
    for id in ("todo-1", "todo-3.1"):
        team.lead.claim(id)
        team.lead.done(id)
    result = adopt.text(
        "- [ ] Test the lexer\n- [ ] Write a short user guide\n- [ ] UI\n  - [ ] Test\n- [ ] API\n  - [ ] Test\n"
    )
    assert (result["added"], result["updated"]) == (["todo-5", "todo-6", "todo-6.1"], ["todo-2"])
    assert "#todo-4 is no longer there" in adopt.reasons(result)
    assert adopt.ready() == ["todo-5", "todo-2", "todo-6.1", "todo-4"]


def test_a_parent_in_other_words_is_known_by_its_children(adopt):
    adopt.text("## Server\n- [ ] Dig\n- [ ] Fill\n## Client\n- [ ] Dig\n")
    result = adopt.text("## Back end\n- [ ] Dig\n- [ ] Fill\n## Client\n- [ ] Dig\n")
    assert (result["added"], result["updated"], result["skipped"]) == ([], ["todo-1"], [])


def test_tasks_that_spec_kit_numbers_anew_keep_their_cards(team, adopt):
    adopt.text("- [x] T001 Dig\n- [ ] T002 Fill\n")
    result = adopt.text("- [ ] T001 Measure\n- [x] T002 Dig\n- [ ] T003 Fill\n")
    assert result["added"] == ["beacon-T001"]
    assert adopt.card("T001", "title", "lane") == ("Dig", "done")


def test_another_worktree_adds_its_news_and_its_older_copy_undoes_nothing(team, adopt):
    other = team.worktree("other")
    adopt.issues({"id": "a"}, {"id": "b"})
    adopt.issues({"id": "a", "title": "Newer", "status": "closed"}, {"id": "b"})
    result = adopt.issues({"id": "a"}, {"id": "b", "priority": 1}, {"id": "c"}, cwd=other)
    assert (result["added"], result["updated"]) == (["c"], ["b"])
    assert adopt.card("a", "title", "lane") == ("Newer", "done")
    assert "this copy is older" in adopt.reasons(result)


def test_a_moved_file_is_the_same_backlog_and_a_copy_is_another(team, adopt, both_transports):
    adopt.text("- [ ] Dig\n- [ ] Fill\n")
    (team.root / "todo.md").rename(team.root / "next.md")
    assert adopt("next.md")["added"] == []
    assert adopt.text("- [ ] Dig\n- [ ] Fill\n", "copy.md")["added"] == ["copy-1", "copy-2"]
    adopt("issues.jsonl")
    assert adopt.text((team.root / "issues.jsonl").read_text(), team.folder / "export.jsonl")["added"] == []
