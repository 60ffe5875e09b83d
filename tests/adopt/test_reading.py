"""Each kind of backlog, read for the first time."""

import pytest


def test_beads(team, adopt, both_transports):
    result = adopt("issues.jsonl")
    assert result["added"] == ["bk-1", "bk-2", "bk-3", "bk-4", "bk-6"]
    assert adopt.reasons(result).splitlines() == [
        'issues.jsonl:2: #bk-2 waits on "bk-404", which is not there; the link is left out',
        "issues.jsonl:4: #bk-4 waits on bk-5, which is deleted; the link is left out",
        "issues.jsonl:5: bk-5 is deleted, so it gets no card",
        "issues.jsonl:7: bk-7 is ephemeral, so it gets no card",
    ]
    card = team.lead.card("bk-2")
    assert (card["priority"], card["parent"], card["blocked_by"]) == ("P0", "bk-1", ["bk-3"])
    assert card["labels"] == ["billing", "jobs"]
    assert all(text in card["description"] for text in ("It calls the three.", "Three jobs run", "night-crew"))
    assert card["notes"] == [
        {"by": "night-crew (beads)", "at": "2025-03-01T09:30:00.000Z", "text": "The café region is the slow one"}
    ]
    assert "Discovered from: bk-6" in adopt.card("bk-4", "description")
    assert [adopt.card(id, "lane") for id in ("bk-3", "bk-6")] == ["done", "blocked"]
    assert adopt.ready() == ["bk-2"]
    assert team.member("api-core").pull() == "bk-2"


def test_task_master(adopt):
    result = adopt("tasks.json")
    assert result["added"] == ["1", "2", "2.1", "2.2", "2.2-1", "4", "4.1", "reports-1", "reports-2"]
    assert [each["where"].removeprefix("tasks.json, tag master, ") for each in result["skipped"]] == [
        *("task 2, entry 3", "task 3", "task 3.1")
    ]
    assert adopt.card("2.2", "parent", "blocked_by", "priority") == ("2", ["2.1"], "high")
    assert adopt.card("reports-2", "blocked_by") == ["reports-1"]
    assert (
        adopt.card("2", "description") == "From the shop.\n\nDetails: Read them in pages.\nTest strategy: Import twice"
    )
    assert adopt.ready() == ["2.1", "reports-1"]


def test_backlog_md(team, adopt):
    result = adopt("backlog")
    assert result["added"] == ["BACK-2", "back-2.9", "back-2.10", "back-3", "back-1", "draft-1"]
    assert [each["where"] for each in result["skipped"]] == [
        "backlog/tasks/readme.md",
        "backlog/archive/tasks/back-2.md",
    ]
    assert adopt.card("BACK-2", "blocked_by", "labels", "priority") == (["back-1"], ["search", "ui"], "high")
    assert adopt.card("BACK-2", "description") == (
        "By name, and by price.\n\n## Acceptance Criteria\n- [ ] #1 An empty search lists all\n\n"
        "Assignee: @night-crew\nStatus: Doing"
    )
    assert [note["text"] for note in adopt.card("BACK-2", "notes")] == ["Prices are in cents."]
    assert [adopt.card(id, "lane") for id in ("back-3", "back-1", "draft-1")] == ["done", "done", "blocked"]
    assert adopt.ready() == ["back-2.9", "back-2.10"]


def test_spec_kit_is_worked_phase_by_phase(team, adopt):
    assert adopt("specs")["skipped"] == []
    assert adopt.card("T006", "title", "labels", "priority") == ("Pay a refund in src/refunds/pay.py", ["US1"], "P1")
    waves, worker = [], team.member("api-core")
    while ready := adopt.ready():
        waves.append(ready)
        for _ in ready:
            worker.done(worker.pull())
    assert waves == [["T002", "T003"], ["T004", "T005"], ["T006", "T007"], ["T008"], ["T009"]]
    assert adopt.card("phase-4", "lane") == "done"


def test_spec_kit_tasks_as_headings_and_a_second_feature(team, adopt):
    (team.root / "specs/002-tips").mkdir()
    (team.root / "specs/002-tips/tasks.md").write_text(
        "## Phase 1: All\n### T001: Add tips\n**Status**: ✅ COMPLETE\n- [ ] Shown\n"
        "### T002: Split tips\n### T003: Pay tips\n**Dependencies**: T001-T002\n## Release\n- [ ] Announced\n"
    )
    result = adopt("specs")
    assert result["added"][-4:] == ["002-phase-1", "002-T001", "002-T002", "002-T003"]
    assert adopt.card("002-T003", "parent", "blocked_by") == ("002-phase-1", ["002-T001", "002-T002"])
    assert adopt.card("002-T001", "lane", "description") == ("done", "**Status**: ✅ COMPLETE\n- [ ] Shown")
    assert [each["where"] for each in result["skipped"]] == ["specs/002-tips/tasks.md:9"]


def test_a_plan(adopt):
    result = adopt("plan.md")
    assert [(each["id"], each["title"], each["parent"], each["blocked_by"]) for each in result["cards"]] == [
        ("plan-1", "Phase 1: Prepare", None, []),
        ("plan-1.1", "Count the stock", "plan-1", []),
        ("plan-1.2", "Export the prices", "plan-1", []),
        ("plan-1.3", "Check the export against the menu, line by line", "plan-1", ["plan-1.2"]),
        ("plan-1.3.1", "Drinks", "plan-1.3", []),
        ("plan-1.3.2", "Food", "plan-1.3", []),
        ("plan-2", "Phase 2: Switch", None, ["plan-1"]),
        ("plan-2.1", "Import the prices", "plan-2", []),
        ("plan-2.2", "Train the staff", "plan-2", ["plan-2.1"]),
    ]
    assert [each["where"] for each in result["skipped"]] == ["plan.md:29", "plan.md:31"]
    assert adopt.card("plan-1.2", "priority") == "P1"
    for id, text in {"1": "old till stays", "1.2": "till export", "1.3.2": "No dish", "2.1": "till import"}.items():
        assert text in adopt.card(f"plan-{id}", "description")
    assert adopt.ready() == ["plan-1.2"]


@pytest.mark.parametrize(
    ("text", "cards"),
    [
        ("1. Dig\n   - deep\n2. Fill (after 1)\n", [("Dig", []), ("Fill", ["todo-1"])]),
        ("# YARD-7: A pond\n1. Dig\n2. Fill\n", [("Dig", []), ("Fill", [])]),
        ("# Task 7: Dig\nDeep.\n", [("Task 7: Dig", [])]),
        ("## Step 1: Dig\n1. deep\n## Step 2: Fill\n", [("Step 1: Dig", []), ("Step 2: Fill", ["todo-1"])]),
        ("* [ ] Dig (requires a spade)\n<!--\n- [ ] Hide\n-->\n- [x](x.md)\n", [("Dig (requires a spade)", [])]),
        ("- [ ] A-1: Dig\n- [ ] Fill, blocked by A-1\n", [("A-1: Dig", []), ("Fill, blocked by A-1", ["todo-1"])]),
    ],
)
def test_other_ways_to_write_a_plan(adopt, text, cards):
    result = adopt.text(text)
    assert [(each["title"], each["blocked_by"]) for each in result["cards"]] == cards
    assert result["skipped"] == []


@pytest.mark.parametrize(
    "text",
    [
        "## 1. Dig\n1. Mark\n2. Cut\n## 2. Fill\n**Depends on:** Task 1\n## 3. Risks\n1. Rain\n",
        "## 1. Design\n## 2. Tasks\n1. Dig\n   1. Mark\n2. Fill (after 1)\n## 3. Questions\n1. Where?\n",
        "**Task 1: Dig**\n- deep\n**Task 2: Fill**\n- Depends on: Task 1\n",
        "### Task 1: Dig\n- [ ] **Step 1: Mark**\n#### Step 2: Cut\n"
        "### Task 2: Fill\n#### Dependencies\n- Task 1\n- sand\n",
        "## T1: Dig\n## T2 — Fill\nDepends on: T1\n",
        "### US-1: Dig\n- [ ] Deep\n### US-2: Fill\nRequires: US-1, a spade\n",
        "### 1. Dig\n**Acceptance criteria:**\n- [ ] Deep\n### 2. Fill\n## Order\nStep 2 depends on step 1.\n",
        "- [ ] **Dig**: a deep hole\n- [ ] Fill\n  - Depends on:\n    - Dig\n  - Files: sand.py\n",
    ],
)
def test_a_plan_as_a_model_writes_it_has_two_tasks_in_order(adopt, text):
    result = adopt.text(f"# Plan\n\n{text}")
    dig, fill = result["cards"]
    assert "Dig" in dig["title"] and "Fill" in fill["title"]
    assert (dig["blocked_by"], fill["blocked_by"], fill["parent"], result["skipped"]) == ([], [dig["id"]], None, [])


def test_a_number_means_a_place_in_a_flat_list_that_has_no_numbers(adopt):
    cards = adopt.text("- [ ] Dig\n- [ ] Pour\n- [ ] Build (depends on 1, 2)\n")["cards"]
    assert (cards[2]["title"], cards[2]["blocked_by"]) == ("Build", ["todo-1", "todo-2"])


def test_the_ways_to_name_blockers(adopt):
    ways = {
        "Depends on: #1 (the hole), #3 (the sand)": [1, 3],
        "*Depends\xa0on*: Task 2 — it needs the hole": [2],
        "**Files:** a.py | **Depends on:** [Task 2](#task-2) | **Size:** S": [2],
        "> Depends on: Task 1 through Task 3 (can run beside Task 4)": [1, 2, 3],
        "**Blocked by:**\n- Task 1\n- Task 3": [1, 3],
        "Dependencies: None — it can start at once": [],
        "Depends on: all previous tasks": list(range(1, 10)),
    }
    result = adopt.text("".join(f"## Task {n}: Part {n}\n{way}\n" for n, way in enumerate(["", "", "", *ways], 1)))
    assert result["skipped"] == []
    for card, numbers in zip(result["cards"][3:], ways.values(), strict=True):
        assert card["blocked_by"] == [f"todo-{number}" for number in numbers]


def test_a_task_is_done_with_its_steps_or_its_phase(adopt):
    text = "## Phase 1 ✅\n### Task 1\n## Phase 2\n### Task 2\n- [x] Mark\n### Task 3\n- [x] Mark\n- [ ] Cut\n"
    lanes = [each["lane"] for each in adopt.text(text)["cards"]]
    assert lanes == ["done", "done", "backlog", "done", "backlog"]


def test_fields_may_share_a_line(adopt):
    adopt.text("## Task 1: Dig\n**Priority:** High | **Labels:** yard | **Size:** S\n")
    priority, labels = adopt.card("todo-1", "priority", "labels")
    assert (priority.lower(), labels) == ("high", ["yard"])


def test_an_order_that_only_a_table_gives_is_reported(adopt):
    result = adopt.text("## Task 1: Dig\n## Task 2: Fill\n## Summary\n| Task | Depends on |\n|-|-|\n| 2 | 1 |\n")
    assert adopt.reasons(result).startswith("todo.md:3: no blocker is read from a table")


def test_a_file_as_windows_saves_it(team, adopt):
    clean = adopt("plan.md", "--dry-run")
    text = (team.root / "plan.md").read_text()
    for encoding in ("utf-8-sig", "utf-16"):
        (team.root / "plan.md").write_text(text, encoding=encoding, newline="\r\n")
        assert adopt("plan.md", "--dry-run") == clean


def test_a_bad_record_costs_no_other(team, adopt):
    (team.root / "b.jsonl").write_bytes(
        b'{"id":"a","title":"Old","updated_at":"2025-01-01T00:00:00Z"}\n=======\n{"id":"b","tit\n[]\n{"id":"c"}\n'
        b'{"id":"d e","title":"Caf\xe9"}\n{"id":"a","title":"New","updated_at":"2025-01-02T00:00:00Z"}\n'
    )
    result = adopt("b.jsonl")
    assert [(each["id"], each["title"]) for each in result["cards"]] == [("a", "New"), ("d-e", "Caf\ufffd")]
    assert sorted(each["where"] for each in result["skipped"]) == [f"b.jsonl:{line}" for line in range(1, 7)]
    assert "todo.md:3: Markdown reads no list item" in adopt.reasons(adopt.text("- [ ] Dig\n\n-[ ] Fill\n"))


def test_nothing_is_lost_to_a_limit(adopt, both_transports):
    title, text = "word " * 200 + "end", "é" * 200_000
    adopt.issues({"id": "a", "title": title}, {"id": "b", "description": text})
    assert adopt.card("a", "description") == title
    description, notes = adopt.card("b", "description", "notes")
    assert description + "".join(note["text"] for note in notes) == text


@pytest.mark.parametrize(
    ("content", "looks"),
    [
        (b"id,title\n1,Dig\n", "CSV"),
        (b'{"name": "beacon"}', "looks like JSON"),
        (b'{"tasks": [\n{"id": 1,]}', "line 2"),
        (b"# Beacon\n\n- fast\n- small\n", "no checkbox"),
        (b"- id: a\n  title: Dig\n", "task file"),
        (b"SQLite format 3\0\x10\xff", "bd export"),
        (b"- [ ] Dig\n<<<<<<< HEAD\n- [ ] A\n=======\n- [ ] B\n>>>>>>> b\n", "merge conflict at line 2"),
    ],
)
def test_another_file_says_what_it_looks_like(team, content, looks):
    (team.root / "file").write_bytes(content)
    run = team.shell("adopt", "file", id="lead")
    assert run.code == 1 and looks in run.err and "spec-kit" in run.err
    assert team.lead.list()["cards"] == []


def test_with_no_path_it_lists_the_backlogs(team, adopt):
    (team.root / "docs").mkdir()
    (team.root / "pull_request_template.md").write_text("- [ ] Tests pass\n")
    (team.root / "docs/next.md").write_text("## Task 1: Dig\n## Task 2: Fill\n")
    found = team.shell("adopt", "--json", cwd=team.root / "docs").json["found"]
    assert {each["path"]: (each["kind"], each["records"]) for each in found} == {
        "../issues.jsonl": ("beads", 7),
        "../tasks.json": ("task-master", 11),
        "../specs/001-refunds/tasks.md": ("spec-kit", 13),
        "../backlog": ("Backlog.md", 7),
        "../plan.md": ("checklist", 10),
        "next.md": ("checklist", 2),
    }
