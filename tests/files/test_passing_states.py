"""A state that the task file only passes through finishes, reopens, unblocks and releases nothing."""

import os
import subprocess

import pytest

FILE = ".agents/tasks.yaml"
OLD = "- {id: migrate, title: Migrate}\n- {id: drop, title: Drop}\n- {id: cancelled, title: Cancelled}\n"
NOW = "- {id: migrate, title: Migrate, status: done}\n- {id: drop, title: Drop, blocked-by: [backup]}\n"


def board(team):
    return {card["id"]: (card["lane"], *card["waits_on"]) for card in team.owner.list()["cards"]}


def kinds(team, id):
    return [event["kind"] for event in team.owner.log(id)["events"]]


def warnings(team):
    return " ".join(team.owner.list().get("warnings", ()))


@pytest.fixture
def history(team):
    """The board as main's file has it. The branch `old` has an earlier file."""
    team.use_tasks(OLD)
    team.git("add", ".agents")
    team.commit(FILE, OLD)
    team.git("branch", "old")
    board(team)
    team.commit(FILE, NOW)
    assert board(team) == {"migrate": ("done",), "drop": ("backlog", "backup")}
    return board(team)


@pytest.mark.parametrize(
    ("there", "back"),
    [
        (["switch old"], "switch main"),
        (["switch --detach old"], "switch main"),
        (["bisect start", "checkout old~0"], "bisect reset"),
        (["revert --no-commit HEAD"], "revert --abort"),
    ],
)
def test_an_earlier_file_that_git_brings_changes_nothing(team, history, there, back):
    for command in there:
        team.git(*command.split())
    assert (board(team), team.member("web").pull()) == (history, None)
    assert "keeps as before" in warnings(team)
    team.git(*back.split())
    assert (board(team), warnings(team)) == (history, "")


def test_a_rebase_that_stops_changes_nothing(team, history):
    subprocess.run(["git", "rebase", "--root", "--exec", "test ! -e .agents"], cwd=team.root, env=team.env, check=False)
    assert (team.root / FILE).read_text() == OLD
    assert board(team) == history


def test_what_another_branch_has_finished_counts_once_it_is_merged(team, history):
    team.owner.block("drop", kind="decision", note="Legal must sign")
    team.git("switch", "--create", "newer")
    team.commit(FILE, NOW.replace("blocked-by: [backup]", "status: done") + "- {id: new, title: New}\n")
    assert board(team) == {**history, "drop": ("blocked", "backup"), "new": ("backlog",)}
    team.git("switch", "main")
    team.git("merge", "newer")
    assert (board(team)["drop"], warnings(team), kinds(team, "drop")[-1]) == (("done",), "", "closed")
    team.write_tasks(NOW)
    block = {"kind": "decision", "note": "Legal must sign", "by": "owner", "on": [], "parked": False}
    assert team.owner.card("drop")["block"] == block
    assert kinds(team, "drop")[-2:] == ["reopened", "blocked again"]


def test_an_edit_counts_on_any_branch_and_going_back_does_not_undo_it(team, history):
    team.git("switch", "--create", "feature")
    team.write_tasks(NOW.replace("blocked-by: [backup]", "status: done"))
    assert board(team)["drop"] == ("done",)
    team.git("commit", "--all", "--message", "Done")
    team.git("switch", "main")
    assert (board(team)["drop"], "only on feature" in warnings(team)) == (("done",), True)
    team.git("branch", "-D", "feature")
    assert board(team) == history


def test_the_file_of_a_branch_counts_once_it_is_the_base(team, history):
    team.git("switch", "old")
    assert board(team) == history
    team.configure(tasks={"path": FILE}, workspace={"base": "old"})
    assert board(team) == dict.fromkeys(("migrate", "drop", "cancelled"), ("backlog",))


def test_a_stash_undoes_nothing_until_it_is_dropped(team, history):
    team.write_tasks(NOW.replace("blocked-by: [backup]", "status: done"))
    edited = board(team)
    team.git("stash")
    assert (board(team), "git stash pop" in warnings(team)) == (edited, True)
    team.git("stash", "drop")
    assert board(team) == history != edited


@pytest.mark.parametrize("emptied_first", [False, True])
def test_no_part_of_a_save_frees_a_card(team, emptied_first):
    text = (
        "- id: one\n  title: Once\n  status: done\n"
        "- id: two\n  title: Waits\n  blocked-by:\n    - one\n    - one2\n"
        "- id: three\n  title: Pat's\n  assignee: webster\n"
        "- id: four\n  title: Last\n  blocked-by: one2\n"
    )
    team.use_tasks(text)
    whole, member = board(team), team.member("web")
    for length in range(len(text)):
        team.write_tasks("" if emptied_first else text)
        board(team)
        team.write_tasks(text[:length])
        assert board(team).items() <= whole.items(), text[:length]
        assert all(card["assignee"] == "webster" for card in member.list(ready=True)["cards"]), text[:length]
    assert "reopened" not in kinds(team, "one")


def test_a_last_line_that_stays_deleted_counts(team):
    team.use_tasks("- id: a\n  title: Waits\n  blocked-by: b\n")
    board(team)
    team.write_tasks("- id: a\n  title: Waits\n")
    assert (board(team), "cut short" in warnings(team)) == ({"a": ("backlog", "b")}, True)
    os.utime(team.root / FILE, (1, 1))
    assert board(team) == {"a": ("backlog",)}
    assert team.owner.log("a")["events"][-1]["detail"] == "in the source: blocked-by"


def test_a_file_cut_in_the_middle_is_not_believed_however_long_it_stands(team):
    team.use_tasks("- id: a\n  title: Waits\n  blocked-by: c\n- id: b\n  title: Too\n  blocked-by: c\n")
    whole = board(team)
    team.write_tasks("- id: a\n  title: Waits\n")
    os.utime(team.root / FILE, (1, 1))
    assert board(team) == whole
    team.write_tasks("- id: a\n  title: Waits\n\n")
    os.utime(team.root / FILE, (1, 1))
    assert board(team) == {"a": ("backlog",)}


def test_each_card_that_a_large_save_finishes_is_logged(team):
    team.use_tasks([{"id": number} for number in range(30)])
    board(team)
    team.write_tasks([{"id": number, "status": "done"} for number in range(30)])
    assert kinds(team, "29") == ["edited", "closed"]


def test_an_edit_of_a_worktrees_copy_is_said_not_to_count(team, history):
    folder = team.worktree("web")
    member = team.member("web", folder)
    team.write_tasks(NOW + "# moved on\n")
    assert "warnings" not in member.list()
    assert member.refusal("edit", "drop", title="x").repair == f"edit it in {team.root / FILE}"
    (folder / FILE).write_text(OLD)
    for result in (member.list(), member.next()):
        assert str(team.root / FILE) in result["warnings"][0]


@pytest.mark.parametrize("there", ["switch old", "switch --detach old", "switch before-the-team"])
def test_an_old_branchs_team_file_changes_no_setting(team, there):
    team.git("branch", "before-the-team")
    team.configure(board={"gates": "always"})
    team.git("add", ".agents")
    team.git("commit", "--quiet", "--message", "Gate everything")
    team.git("branch", "old")
    team.configure(tasks={"verify": "make test"})
    team.git("commit", "--quiet", "--all", "--message", "Verify instead")
    docs = team.member("docs")
    docs.add()
    docs.pull()
    team.git(*there.split())
    assert (docs.next()["card"]["lane"], docs.refused("done", 1)) == ("execute", "done.unverified")
    (team.root / ".agents").mkdir(exist_ok=True)
    team.configure(board={"lead": "docs"})
    assert docs.me()["role"] == "lead"
