"""One file has many spellings: in another letter case or Unicode form, or through another mount."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from harness import TEAM, program
from teamrpc.store.base import migrations
from teamrpc.store.sqlite.driver import SQLite

COMPOSED, DECOMPOSED = "caf\u00e9.py", "cafe\u0301.py"


def held(team, *paths):
    return [each["path"] for each in team.owner.holds(list(paths) or None)["paths"]]


@pytest.fixture
def case_matters(team):
    if (team.root / "readme").exists():
        pytest.skip("the temporary folder ignores letter case, as it does on macOS")


@pytest.fixture
def fat(team):
    """`src` is a real filesystem that ignores letter case, in a checkout that need not."""
    folder, image = team.root / "src", team.folder / "fat.img"
    folder.mkdir()
    if (team.root / "readme").exists():
        yield folder
        return
    subprocess.run([program("mkfs.vfat"), "-C", image, "16384"], check=True, capture_output=True)
    mounted = subprocess.run([program("fusefat"), "-o", "rw+", image, folder], capture_output=True, text=True)
    if not folder.is_mount():
        pytest.skip(f"FUSE cannot mount here: {mounted.stderr}")
    yield folder
    subprocess.run([program("fusermount"), "-uz", folder], check=True)


@pytest.mark.parametrize("exists", [True, False])
def test_where_the_filesystem_ignores_case_so_does_a_hold(team, fat, exists, both_transports):
    if exists:
        (fat / "Billing.py").write_text("one")
    assert team.shell("hold", "src/Billing.py", id="api-core").code == 0
    run = team.shell("hold", "src/billing.py", id="billing-core")
    assert (run.code, run.err.splitlines()[0]) == (1, "team hold: src/Billing.py is held by api-core")
    event = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(team.root), "tool_name": "Edit"}
    edit = json.dumps({**event, "tool_input": {"file_path": str(fat / "BILLING.PY")}})
    answer = team.shell("hook", "claude", id="billing-core", stdin=edit).json
    assert answer["hookSpecificOutput"]["permissionDecision"] == "deny"


@pytest.mark.parametrize(
    ("first", "second", "clash"),
    [
        ("Src", "src/a.py", True),
        ("SRC/deep/a.py", "src", True),
        ("Ärger/Σ.py", "a\u0308rger/ς.py", True),
        ("Src.py", "src", False),
        ("cafe.py", COMPOSED, False),
    ],
)
def test_where_git_found_that_case_is_ignored_so_does_a_hold(team, first, second, clash):
    team.git("config", "core.ignoreCase", "true")
    team.member("api-core").hold([first])
    assert held(team, second) == [first] * clash


def test_any_spelling_renews_a_hold_and_lets_go_of_it(team):
    team.git("config", "core.ignoreCase", "true")
    api = team.member("api-core")
    api.hold(["src/Billing.py", "Docs/a.md"])
    assert [each["path"] for each in api.hold(["src/billing.py"])["paths"]] == ["src/Billing.py"]
    assert team.member("billing-core").refused("unhold", ["SRC/billing.py"]) == "path.held"
    api.unhold(["SRC/BILLING.py", "docs"])
    assert held(team) == []


def test_where_case_matters_two_spellings_are_two_files(team, case_matters, both_transports):
    for name in ("Makefile", "makefile"):
        (team.root / name).touch()
    assert team.shell("hold", "Makefile", "Src", "New.py", id="api-core").code == 0
    assert team.shell("hold", "makefile", "src/a.py", "new.py", id="billing-core").code == 0
    assert team.shell("unhold", "makefile", "src", id="owner").code == 0
    assert held(team) == ["Makefile", "New.py", "Src", "new.py"]


def test_unicode_forms_are_one_path_unless_they_are_there_as_two_files(team, case_matters):
    team.member("api-core").hold([COMPOSED])
    assert team.member("billing-core").refused("hold", [DECOMPOSED]) == "path.held"
    for name in (COMPOSED, DECOMPOSED):
        (team.root / name).touch()
    assert held(team, DECOMPOSED) == []


def test_a_member_on_a_machine_out_of_sight_may_ignore_case(team, case_matters):
    laptop = team.server("billing-core")
    laptop.write({"method": "team/checkout", "params": {"machine": "laptop", "root": "/Users/kim/beacon"}})
    team.member("api-core").hold(["src/Api.py"])
    assert laptop.request("team/hold", {"paths": ["src/api.py"]})["error"]["data"]["id"] == "path.held"
    laptop.call("hold", paths=["src/billing.py"])
    assert team.member("api-core").refused("hold", ["src/Billing.py"]) == "path.held"
    team.owner.restore(team.owner.snapshot()["text"], replace=True)
    assert (held(team, "src/Billing.py"), held(team, "src/api.py")) == (["src/billing.py"], [])


@pytest.mark.sqlite
def test_a_hold_of_format_1_holds_in_every_spelling(team):
    team.git("config", "core.ignoreCase", "true")
    team.store.mkdir(0o700)
    with closing(sqlite3.connect(team.store / "board.db")) as database:
        database.executescript(f"{migrations(0)[0]}; INSERT INTO holds VALUES ('Src/Ärger.py', 0, 1);")
    assert held(team, "src/ärger.py") == held(team, "SRC") == ["Src/Ärger.py"]


def test_a_held_folder_covers_a_path_too_long_to_hold_and_one_that_is_not_utf_8(team):
    team.member("api-core").hold(["src"])
    os.symlink(b"src/\xff", team.root / "link")
    assert held(team, "src/" + "a/" * 600) == held(team, "link") == ["src"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has mount namespaces")
def test_a_second_mount_of_the_checkout_is_the_same_checkout(team):
    team.member("api-core").hold(["README"])
    (team.folder / "again").mkdir()
    script = f"{program('mount')} --bind . ../again && {TEAM} holds ../again/README"
    out, err = team.spawn([program("unshare"), "--map-root-user", "--mount", "sh", "-c", script]).communicate()
    if err.startswith(b"unshare:"):
        pytest.skip(f"unshare cannot make a mount namespace: {err}")
    assert (out, err) == (b"README  held by api-core\n", b"")


@pytest.mark.sqlite
def test_a_check_takes_as_many_steps_among_10_000_holds_as_among_10(team, monkeypatch):
    api, steps, query = team.member("api-core"), [], SQLite._query

    def counting(store, sql, arguments):
        store._db.set_progress_handler(lambda: bool(steps.append(sql)), 1)
        return query(store, sql, arguments)

    def cost():
        with monkeypatch.context() as patch:
            patch.setattr(SQLite, "_query", counting)
            held(team, "src/File3.py")
            steps.clear()
            assert held(team, "src/File3.py", "src/Other.py") == ["src/File3.py"]
        return sum("holds" in sql for sql in steps)

    api.hold([f"src/File{number}.py" for number in range(10)])
    few = cost()
    for thousand in range(10):
        api.hold([f"src/File{thousand}-{number}.py" for number in range(1000)])
    assert 0 < cost() <= few * 1.1
