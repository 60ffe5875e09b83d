import random
import shlex
import shutil

import pytest

from harness import SERVER
from teamrpc.protocol import frames


def marks(diagnostics):
    return [(each["code"], *each["range"]["start"].values(), each["range"]["end"]["character"]) for each in diagnostics]


@pytest.mark.parametrize(
    ("text", "marked", "said"),
    [
        ("- id: 1\n  title: A\n  priorty: high\n", [("form", 2, 2, 9)], "did you mean priority?"),
        ("- id: 1\n  title: A\n- id: 1\n  title: B\n", [("form", 2, 6, 7)], "the id is repeated"),
        ("- id: 1\n  priority: 2\n", [("form", 0, 2, 7)], "title is required"),
        ("- id: 1\n  title: A: b\n", [("form", 1, 10, 13)], "put the text in quotes"),
        ("- id: 1\n  title: 'A", [("form", 1, 9, 11)], "end of stream"),
        ("id: 1\n", [("form", 0, 0, 5)], "each record starts with"),
        (
            "- id: 1\r\n  title: A\r\n  blocked-by: 1x, 77\r\n- {id: 1x, title: B}",
            [("unknown-blocker", 2, 18, 20)],
            "#77",
        ),
        (
            "- {id: a, title: A, blocked-by: b}\n- id: b\n  title: B\n  blocked-by:\n    - a\n",
            [("cycle", 0, 32, 33), ("cycle", 4, 6, 7)],
            "#a → #b → #a",
        ),
        ("- {id: a, title: A, blocked-by: b}\n- {id: b, title: B, blocked-by: a, status: done}\n", [], ""),
        ("- {id: a, title: A, parent: epic}\n", [("unknown-parent", 0, 28, 32)], "a part of #epic"),
        ("- {id: a, title: A, parent: a}\n", [("cycle", 0, 28, 29)], "#a → #a"),
        ("- {id: a, title: A, parent: b, blocked-by: c}\n- {id: b, title: B}\n- {id: c, title: C, parent: b}", [], ""),
        (
            "- {id: a, title: A, parent: b}\n- {id: b, title: B, blocked-by: c}\n- {id: c, title: C, blocked-by: a}",
            [("cycle", 0, 28, 29), ("cycle", 1, 32, 33), ("cycle", 2, 32, 33)],
            "#a → #c → #a",
        ),
        ("- {id: a, title: A, blocked-by: b}\n- {id: b}\n", [("form", 1, 2, 9)], "title is required"),
        ("\ufeff- {id: a, titel: A}\n", [("form", 0, 11, 16)], "titel"),
        (
            '- {id: a, title: A, description: "x\u2028y", z: 1}\n- {id: b, w: 1}',
            [("form", 0, 40, 41), ("form", 1, 10, 11)],
            '"z"',
        ),
    ],
)
def test_an_unsaved_task_file_is_checked(tasks, editor, text, marked, said):
    found = editor().open(tasks).type(text).diagnostics()
    assert marks(found) == marked
    assert said in "".join(each["message"] for each in found[:1])


@pytest.mark.parametrize(("encoding", "start"), [("utf-8", 28), ("utf-16", 23), ("utf-32", 22)])
def test_positions_count_in_the_agreed_units(tasks, editor, encoding, start):
    client = editor(capabilities={"general": {"positionEncodings": [encoding]}})
    assert client.initialized["capabilities"]["positionEncoding"] == encoding
    client.open(tasks, "- {id: 1, title: é漢😀, titel: x}\n")
    assert marks(client.diagnostics()) == [("form", 0, start, start + 5)]
    assert client.type("needs", (0, start), (0, start + 5)).diagnostics() == []


def test_edits_one_by_one_come_to_the_same_as_the_whole_text(tasks, editor):
    client, choose = editor().open(tasks, "#"), random.Random(6)
    lines = ["#"]
    for _ in range(300):
        line = choose.randrange(len(lines))
        column = choose.randint(1, len(lines[line]))
        typed = choose.choice(["é", "😀", "x", "\u2028#", "\n#", "\r\n#"])
        if lines[line][column - 1] != "\u2028":
            client.type(typed, (line, len(lines[line][:column].encode("utf-16-le")) // 2))
            edited = lines[line][:column] + typed + lines[line][column:]
            lines[line : line + 1] = edited.replace("\r", "").split("\n")
    found = client.type("\n- {id: 1, typo: x}", (len(lines) - 1, 10_000)).diagnostics()
    assert marks(found) == [("form", len(lines), 10, 14)]


def test_the_editor_and_the_shell_say_the_same(team, tasks, editor):
    team.write_tasks("- id: 1\n  title: A\n  priorty: high\n")
    [found] = editor().open(tasks).diagnostics()
    run = team.shell("issues")
    assert found["message"] in run.out + run.err


def test_the_boards_own_cards_count(team, tasks, editor):
    own = team.owner.add("Made by hand", blocked_by=["2"])["id"]
    client = editor().open(tasks)
    text = f"- {{id: 2, title: A, blocked-by: {own}}}\n"
    assert [each["code"] for each in client.type(text).diagnostics()] == ["cycle"]
    assert [each["code"] for each in client.type(f"- {{id: {own}, title: A}}").diagnostics()] == ["id-used"]


def test_an_unknown_blocker_is_unmarked_when_the_board_gains_it(team, tasks, editor):
    client = editor().open(tasks, "- {id: 1, title: A, blocked-by: later}\n")
    assert len(client.diagnostics()) == 1
    team.owner.add(id="later")
    assert client.diagnostics() == []


def test_an_unsaved_buffer_changes_no_card(team, tasks, editor):
    before = team.owner.list()["cards"]
    assert editor().open(tasks).type("- {id: 9, title: Unsaved}\n").diagnostics() == []
    assert team.owner.list()["cards"] == before


def test_the_team_file_is_checked(team, editor):
    client = editor().open(team.root / ".agents/team.yaml")
    assert client.diagnostics() == []
    found = client.type("board:\n  quiet: soon\n  gatse: always\n", (2, 0)).diagnostics()
    assert marks(found) == [("form", 3, 9, 13), ("form", 4, 2, 7)]


def test_a_hold_warns_until_it_goes(team, editor):
    client = editor().open(team.root / "src/billing/jobs.py", "import os\n")
    team.member("api-core").hold(["src/billing"])
    assert [each["message"] for each in client.diagnostics()] == ["api-core holds src/billing, and so this file"]
    team.member("api-core").unhold()
    assert client.diagnostics() == []


def test_a_hold_stops_warning_when_its_holder_has_stopped(team, editor):
    team.configure(board={"grace": "1s"})
    holder = team.server("api-core")
    holder.call("hold", paths=["README"])
    client = editor(cwd=(other := team.worktree("other"))).open(other / "README")
    assert [each["message"] for each in client.diagnostics()] == ["api-core holds this file"]
    holder.kill()
    assert client.diagnostics() == []


def test_ones_own_hold_is_no_warning(team, tasks, editor):
    team.member("api-core").hold([".agents"])
    assert editor(identity="api-core").open(tasks).diagnostics() == []


def test_a_clone_behind_another_server_gets_the_same(team, tasks, editor):
    team.git("add", ".agents")
    team.git("commit", "--quiet", "--message", "Add the team")
    team.git("clone", "--quiet", ".", str(clone := team.folder / "clone"))
    client = editor(cwd=clone, env={"TEAM_SERVER": shlex.join([SERVER, "--root", str(team.root)])})
    team.member("api-core").send("owner", text="hello")
    assert "hello" in client.shown()
    assert client.call("me")["name"] == "owner"
    client.open(clone / ".agents/tasks.yaml", "- {id: 1, titel: A}")
    assert [each["code"] for each in client.diagnostics()] == ["form"]
    team.member("api-core").hold([".agents"])
    assert [each["code"] for each in client.diagnostics()] == ["form", "held"]
    assert not (clone / ".git/team").exists()


def test_a_folder_with_no_team_gets_no_store_and_no_noise(team, editor):
    shutil.rmtree(team.root / ".agents")
    client = editor().open(team.root / "README").type("x", (0, 0))
    assert client.feature("hover", 0) is None
    # A first team file is checked before it is saved. Its answer comes after any noise would have.
    assert "project" in client.open(team.root / ".agents/team.yaml", "format: 1\n").diagnostics()[0]["message"]
    assert client.notifications == []
    assert not team.store.exists()


def test_a_team_that_appears_later_is_followed(team, editor):
    shutil.rmtree(team.root / ".agents")
    client = editor().open(team.root / "README")
    assert client.feature("hover", 0) is None
    team.member("api-core").hold(["README"])
    assert len(client.diagnostics()) == 1


def test_a_request_that_waits_for_a_long_files_check_can_be_cancelled(tasks, editor):
    client = editor().open(tasks)
    client.diagnostics()
    client.type("".join(f"- id: t{number}\n  title: A task\n" for number in range(5000)) + "- oops\n")
    symbols = {"id": "s", "method": "textDocument/documentSymbol", "params": {"textDocument": {"uri": client.uri}}}
    cancel = {"method": "$/cancelRequest", "params": {"id": "s"}}
    client.write(b"".join(frames.encode({"jsonrpc": "2.0", **message}) for message in (symbols, cancel)))
    assert client.response("s")["error"]["code"] == -32800
    assert marks(client.diagnostics()) == [("form", 10_000, 2, 6)]
