"""A clone keeps finding its own team's board, through moves and renames, and never another's."""

import json
import os
import shutil

import pytest

from harness import SERVER, Team


def refused(team, *words, **options):
    return team.shell(*words, "--json", **options).json["error"]["id"]


@pytest.mark.parametrize("change", ["moved", "copied", "another home", "cloned again"])
@pytest.mark.parametrize("kind", ["store", "server"])
def test_a_connected_clone_never_falls_back_on_a_board_of_its_own(team, clone, database, change, kind):
    team.use_tasks([{"id": "m1"}])
    other, env = clone("other"), {}
    where = database if kind == "store" else f"{SERVER} --root {team.root}"
    team.shell("list", cwd=other)  # It has a board from before.
    team.shell("connect", kind, where, cwd=other)
    assert team.shell("next", id="one", cwd=other).lines[-1] == "team next: claimed m1"
    if change == "another home":
        env = {"HOME": str(team.folder / "elsewhere")}
    elif change == "cloned again":
        shutil.rmtree(other)
        clone("other")
    else:
        other = (shutil.move if change == "moved" else shutil.copytree)(other, team.folder / "new")
    for words in (["next"], ["list"], ["connect"]):
        assert refused(team, *words, id="two", cwd=other, env=env) == "store.disconnected"
    assert team.shell("doctor", cwd=other, env=env).code == 1
    assert team.shell("connect", kind, where, cwd=other, env=env).code == 0
    assert "one" in team.shell("list", cwd=other, env=env).out


def test_a_clone_that_the_first_release_connected_is_not_taken_for_a_new_one_after_a_move(shared):
    shared.shell("add", "x")
    saved = shared.folder / "home/.config/teamrpc/connections.json"
    saved.parent.mkdir(parents=True)
    saved.write_text(json.dumps({str(shared.root / ".git"): {"store": shared.env.pop("TEAM_STORE")}}))
    moved = shutil.move(shared.root, shared.folder / "moved")
    assert refused(shared, "add", "y", cwd=moved) == "store.disconnected"


def test_a_renamed_home_checkout_stays_the_home(shared):
    shared.use_tasks([{"id": "m1"}])
    shared.shell("list")
    shared.root = shared.root.rename(shared.folder / "renamed")
    shared.write_tasks([{"id": "m2"}])
    assert shared.lead.pull() == "m2"


def test_a_home_checkout_that_is_gone_is_a_fault_and_one_elsewhere_is_not_checked(shared, clone):
    shared.use_tasks([{"id": "m1"}])
    other = clone("other")
    shared.shell("list")
    elsewhere = shared.shell("doctor", cwd=other, env={"TEAM_MACHINE": "laptop"})
    assert (elsewhere.code, elsewhere.lines[-1]) == (0, "not everything could be checked from here")
    shutil.rmtree(shared.root)
    assert refused(shared, "next", id="one", cwd=other) == "next.home"
    assert shared.shell("doctor", cwd=other).code == 1
    assert shared.shell("up", "--home", "--no-launch", id="owner", cwd=other).code == 0
    assert shared.shell("next", id="one", cwd=other).lines[-1] == "team next: claimed m1"


def test_a_machine_that_changes_its_host_name_is_the_same_machine(shared, monkeypatch):
    shared.use_tasks([{"id": "m1"}])
    shared.member("api-core").pull()
    shared.write_tasks([{"id": "m1"}, {"id": "m2"}])
    system = os.uname()
    monkeypatch.setattr(os, "uname", lambda: os.uname_result((system[0], "cafe-wifi-17", *system[2:])))
    worker = shared.connect("api-core", transient=True)
    assert worker.card("m1")["work"]["worktree"] == str(shared.root)
    assert worker.done("m1")["card"]["landed_at"]
    assert worker.pull() == "m2"


def test_a_namesake_machine_with_a_clone_at_the_same_path_is_not_the_home(shared, clone):
    shared.use_tasks([{"id": "m1"}])
    other = clone("other")
    shared.shell("list")
    shared.root.rename(shared.folder / "out of sight")
    other.rename(shared.root)
    shared.write_tasks([{"id": "stale"}])
    assert "TEAM_MACHINE" in shared.lead.refusal("next").repair
    assert [card["id"] for card in shared.lead.list()["cards"]] == ["m1"]


@pytest.mark.parametrize("machine", [{}, {"TEAM_MACHINE": "laptop"}], ids=["same machine", "another"])
@pytest.mark.parametrize("commits", [True, False], ids=["with commits", "without"])
def test_an_unrelated_repository_of_the_same_name_is_refused(shared, commits, machine):
    (shared.folder / "bob").mkdir()
    stranger = Team(shared.folder / "bob")
    stranger.git("commit", "--quiet", "--amend", "--message", "Something else")
    for each in () if commits else (shared, stranger):
        each.git("update-ref", "-d", "HEAD")
    shared.lead.add("Secret")
    url = shared.env["TEAM_STORE"]
    assert refused(stranger, "connect", url, env=machine) == "store.foreign"
    assert stranger.shell("list").code == 0
    for words in (["list"], ["add", "x"], ["export"], ["up", "--home"]):
        assert refused(stranger, *words, id="owner", env={"TEAM_STORE": url, **machine}) == "store.foreign"
    stranger.configure(session="bob")
    assert stranger.shell("connect", url, env=machine).code == 0
    assert stranger.shell("list", "--json", env=machine).json["total"] == 0


def test_shallow_clones_and_rewritten_history_are_the_same_repository(shared, clone):
    shared.lead.add("Kept")
    clone("other")
    shared.lead.add("The home has a remote now")
    folders = [shared.root]
    for number, source in enumerate([shared.folder / "origin.git", shared.root]):
        folders.append(shared.folder / f"shallow{number}")
        shared.git("clone", "--quiet", "--depth", "1", f"file://{source}", str(folders[-1]))
    shared.git("checkout", "--quiet", "--orphan", "fresh")
    shared.git("commit", "--quiet", "--message", "Start again")
    shared.git("branch", "-M", "main")
    for folder in folders:
        assert "Kept" in shared.shell("list", cwd=folder).out


def test_a_board_made_before_the_first_commit_admits_clones_once_its_home_has_called(shared, clone):
    shared.git("update-ref", "-d", "HEAD")
    shared.lead.add("Kept")
    other, laptop = clone("other"), {"TEAM_MACHINE": "laptop"}
    assert "team doctor" in shared.shell("list", cwd=other, env=laptop).err
    shared.shell("doctor")
    assert "Kept" in shared.shell("list", cwd=other, env=laptop).out
