"""However the task file changes, the board ends equal to it and keeps its own part."""

import os

from hypothesis import example, given, settings
from hypothesis import strategies as st

from fuzz.properties import FRAGMENTS, rereading_agrees
from teamrpc.sources.files.rereading import reread

TASKS = "- id: a\n  title: First\n- id: b\n  title: Second\n- id: c\n  title: Third\n"


def titles(team):
    return {card["id"]: card["title"] for card in team.owner.records()["cards"]}


def test_two_saves_at_the_same_size_and_moment_are_both_seen(team):
    team.use_tasks(TASKS)
    path = team.root / ".agents/tasks.yaml"
    moment = path.stat().st_mtime_ns
    for number in range(100):
        target = path if number % 3 else path.with_suffix(".new")
        target.write_text(TASKS.replace("First", f"{number:05}"))
        os.utime(target, ns=(moment, moment))
        target.rename(path)
        assert titles(team)["a"] == f"{number:05}"


def test_nothing_is_lost_to_a_half_written_file_or_another_branch(team):
    team.use_tasks(TASKS)
    team.git("add", ".agents")
    team.commit("README", "with tasks\n")
    member = team.member("web")
    member.done(member.pull())
    member.note(member.pull(), text="Half way")
    member.note("c", text="Later")

    def check():
        assert titles(team) == {"a": "First", "b": "Second", "c": "Third"}
        cards = [team.owner.card(id) for id in "abc"]
        assert [(card["lane"], card["holder"], card["note_count"], card["missing"]) for card in cards] == [
            ("done", None, 0, False),
            ("execute", "web", 1, False),
            ("backlog", None, 1, False),
        ]

    for length in range(len(TASKS)):
        team.write_tasks(TASKS[:length])
        team.owner.list()
    team.write_tasks(TASKS)
    check()
    team.git("switch", "--quiet", "--create", "other")
    team.commit(".agents/tasks.yaml", "- {id: z, title: Other}\n")
    assert titles(team) == {"a": "First", "b": "Second", "c": "Third", "z": "Other"}
    assert team.owner.card("b")["holder"] == "web"
    team.git("switch", "--quiet", "main")
    check()


def test_an_edit_changes_only_its_own_card(team):
    team.use_tasks(TASKS)
    titles(team)
    team.write_tasks("- {id: new, title: New}\n" + TASKS.replace("Second", "2nd").replace("Third", "Third # soon"))
    cards = team.owner.records()["cards"]
    assert [(card["id"], card["title"], card["rev"]) for card in cards] == [
        ("new", "New", 1),
        ("a", "First", 1),
        ("b", "2nd", 2),
        ("c", "Third", 1),
    ]
    team.write_tasks("- id: a\n  title: First\n- {id: new, title: New}\n- title: No id\n")
    result = team.owner.records()
    assert [card["id"] for card in result["cards"]] == ["a", "new"]
    assert result["problems"] == ["record 3 is not a task: id is required (.agents/tasks.yaml, line 4)"]


def test_only_the_edited_record_is_parsed_again():
    for text in (TASKS, "\ufeff" + TASKS.replace("\n", "\r\n"), "---\n  " + TASKS.replace("\n", "\n  ")):
        known = {record["digest"]: id for id, record in reread(text.encode(), {}).records.items()}
        again = reread(text.replace("Second", "2nd").encode(), known)
        assert {id: record.get("title") for id, record in again.records.items()} == {"a": None, "b": "2nd", "c": None}


lines = st.lists(st.sampled_from(FRAGMENTS), max_size=10)


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(lines, lines, st.integers(0, 10), st.integers(0, 3))
@example([b'- {id: q, title: "x\n', FRAGMENTS[0], b'- y"}\n'], [], 0, 1)
@example([*FRAGMENTS[:3], b'- y"}\n'], [b'- {id: q, title: "x\n'], 0, 0)
def test_reading_again_gives_what_a_first_reading_would(before, inserted, place, removed):
    after = [*before[:place], *inserted, *before[place + removed :]]
    rereading_agrees(b"".join(before), b"".join(after))
    rereading_agrees(b"".join(after), b"".join(before))
