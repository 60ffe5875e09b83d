"""A repository has one board, however it is laid out. Where that is in doubt, the call is refused."""

import fcntl
import json
import os
import shutil
import subprocess
import time

import pytest

from harness import eventually, program
from teamrpc.protocol import disk
from teamrpc.workspace import git

pytestmark = pytest.mark.sqlite


def refused(team, *words, **options):
    return team.shell(*words, "--json", **options).json["error"]["id"]


def boards(team):
    return [str(path.parent.relative_to(team.folder)) for path in team.folder.rglob("board.db")]


def repository(team, path):
    team.git("init", "--quiet", "--initial-branch", "main", str(path))
    team.commit("f.c", "x", cwd=path)
    return path


def submodule(team, *arguments, cwd=None):
    team.git("-c", "protocol.file.allow=always", "submodule", "--quiet", *map(str, arguments), cwd=cwd)


@pytest.mark.parametrize("kind", ["plain", "with its own .git", "nested", "in a worktree"])
def test_a_submodule_works_on_its_superprojects_board(team, kind):
    library = repository(team, team.root / "lib" if kind == "with its own .git" else team.folder / "library")
    if kind == "nested":
        submodule(team, "add", repository(team, team.folder / "deep"), "deep", cwd=library)
        team.git("commit", "--quiet", "--message", "Add deep", cwd=library)
    submodule(team, "add", library, "lib")
    team.git("commit", "--quiet", "--message", "Add lib")
    top, path = (
        team.worktree("side") if kind == "in a worktree" else team.root,
        "lib/deep" if kind == "nested" else "lib",
    )
    submodule(team, "update", "--init", "--recursive", cwd=top)
    assert team.shell("hold", "f.c", id="api-core", cwd=top / path).code == 0
    for spelling in (f"{path}/f.c", str(top / path / "f.c")):
        assert team.lead.refused("hold", [spelling]) == "path.held"
    assert boards(team) == ["beacon/.git/team"]


def test_a_clone_inside_a_teams_checkout_gets_a_board_only_by_init(team):
    inner = repository(team, team.root / "vendor/lib")
    assert [refused(team, *words, id="x", cwd=inner) for words in (["add", "x"], ["list"])] == ["store.nested"] * 2
    assert boards(team) == []
    team.shell("init", cwd=inner)
    assert team.shell("add", "x", cwd=inner).code == 0


def test_doctor_finds_a_stray_board_in_a_submodule(team):
    submodule(team, "add", repository(team, team.folder / "library"), "lib")
    team.shell("add", "x")
    shutil.copytree(team.store, team.root / ".git/modules/lib/team")
    for folder in (team.root, team.root / "lib"):
        run = team.shell("doctor", cwd=folder)
        assert (run.code, "go to a second board" in run.out) == (1, True)


@pytest.mark.parametrize("name", ["project.git", "project/.git", "project/.bare"])
def test_a_bare_repositorys_home_is_the_worktree_of_its_default_branch(team, name):
    team.use_tasks([{"id": "m1"}])
    team.git("add", ".")
    team.git("commit", "--quiet", "--message", "Add the team")
    bare, side, main = (team.folder / each for each in (name, "project/side", "project/main"))
    team.git("clone", "--quiet", "--bare", ".", str(bare))
    team.git("worktree", "add", "--quiet", "-b", "side", str(side), cwd=bare)
    assert refused(team, "next", id="api-core", cwd=side) == "home.unknown"
    team.git("worktree", "add", "--quiet", str(main), "main", cwd=bare)
    worker = team.member("api-core", side)
    assert worker.pull() == "m1"
    (side / "draft").write_text("")
    assert worker.refused("done", "m1") == "done.uncommitted"

    team.git("switch", "--quiet", "--detach", cwd=main)
    (main / ".agents/tasks.yaml").write_text("- {id: m1, title: x}\n- {id: m2, title: y}\n")
    assert team.member("web", side).pull() == "m2"
    team.git("worktree", "remove", "--force", str(main), cwd=bare)
    assert worker.refused("next") == "next.home"
    assert team.shell("doctor", cwd=side).code == 1
    assert team.shell("up", "--home", "--no-launch", id="owner", cwd=side).code == 0
    assert team.shell("doctor", cwd=side).lines[-1] == "no faults"


def session_start(team):
    event = {"hook_event_name": "SessionStart", "session_id": "one", "cwd": str(team.root)}
    return team.shell("hook", "claude", stdin=json.dumps(event)).out


@pytest.mark.parametrize(
    "text", ["", "team: {name: Builders}\n", "project: shop\nroles: []\n", "team:\n  format: 1\n  project: a\n", "[\n"]
)
def test_another_tools_team_file_is_no_team(team, text):
    (team.root / ".agents/team.yaml").write_text(text)
    assert session_start(team) == ""
    team.server("api-core").call("list")
    assert team.shell("doctor").code == 1
    assert not team.store.exists()


@pytest.mark.parametrize(
    "text",
    [
        '{"project": "a", "format": 1}',
        "---\n# ours\n  Format: 1\n  project: a\n",
        "\ufeffformat: 1\r\nproject: a\r\n: [",
    ],
)
def test_our_team_file_is_a_team_in_any_style_and_with_mistakes(team, text):
    (team.root / ".agents/team.yaml").write_text(text)
    assert "a member of team" in session_start(team)


def test_a_store_on_a_share_is_refused_and_can_be_moved_to_a_local_disk(team):
    team.shell("add", "Kept")
    share, local = team.folder / "a share", team.folder / "local"
    share.mkdir()
    mount = team.spawn([program("bindfs"), "-f", "--no-allow-other", team.root, share])
    eventually(lambda: (share / ".git").exists() or mount.poll() is not None)
    if mount.poll() is not None:
        pytest.skip(f"bindfs cannot mount: {mount.stderr.read()}")
    try:
        for words in (["add", "x"], ["list"], ["connect", share]):
            assert refused(team, *words, cwd=share) == "store.mount"
        assert team.shell("doctor", cwd=share).code == 1
        subprocess.run(["cp", "-a", share / ".git/team", local], check=True)
        assert team.shell("connect", local, cwd=share).code == 0
        assert "Kept" in team.shell("list", cwd=share).out
        assert refused(team, "add", "x") == "store.disconnected"
    finally:
        mount.terminate()
        mount.wait()


def test_behind_a_stopped_writer_reads_are_served_from_the_last_good_board(team):
    team.use_tasks([{"id": "m1"}])
    team.member("api-core").hold(["src"])
    reader = team.member("web")
    with open(team.store / "lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        team.use_tasks([{"id": "m1"}, {"id": "m2"}], lease="1h")
        began = time.monotonic()
        assert [hold["holder"] for hold in reader.guard(paths=["src/a"])["held"]] == ["api-core"]
        assert time.monotonic() - began < 5
        listed = reader.list()
        [warning] = listed["warnings"]  # Having waited in vain for one file, it does not wait for the other.
        assert (listed["total"], "from before the last change" in warning) == (1, True)
        assert '"m1"' in team.shell("export").out
        assert [fault["id"] for fault in reader.health()["faults"]] == ["store.busy"]
    assert reader.list()["total"] == 2


def test_on_a_full_disk_reads_are_served_from_the_last_good_board(team):
    team.use_tasks([{"id": "m1", "title": "old"}])
    team.store.mkdir()
    script = (
        f"{program('mount')} -t tmpfs -o size=2m tmpfs .git/team || exit;"  # Or the real disk would be filled.
        "team list; cat /dev/zero > .git/team/fill 2>/dev/null;"
        " echo '- {id: m1, title: new}' > .agents/tasks.yaml; team list; team doctor | tail -1;"
        " rm .git/team/fill; team list"
    )
    process = team.spawn([program("unshare"), "--map-root-user", "--mount", "bash", "-c", script])
    out, err = (each.decode() for each in process.communicate(timeout=120))
    if err.startswith("unshare:"):
        pytest.skip(f"unshare cannot make a mount namespace: {err}")
    assert [line.split()[-1] for line in out.splitlines()] == ["old", "old", "fault", "new"]
    assert "from before the last change to the task file" in err


def test_git_run_by_the_server_runs_no_hook_and_no_monitor(team):
    side, ran = team.worktree("side"), team.folder / "ran"
    team.commit("job.py", "split", cwd=side)
    for name in ("monitor", "post-index-change", "reference-transaction", "post-checkout"):
        (team.root / ".git/hooks" / name).write_text(f"#!/bin/sh\necho {name} >> {ran}\n")
        (team.root / ".git/hooks" / name).chmod(0o755)
    team.git("config", "core.fsmonitor", str(team.root / ".git/hooks/monitor"))
    os.utime(side / "job.py", (0, 0))  # so that a status has an index to refresh
    server = team.server("api-core", cwd=side)
    server.call("claim", card=server.call("add", title="A task")["card"]["id"])
    assert server.call("done", card="1")["card"]["work"]["commit"]
    git.output(str(side), "update-ref", "refs/heads/ours", "HEAD")
    assert not ran.exists()
    team.git("status", cwd=side)
    team.git("update-ref", "refs/heads/theirs", "HEAD")
    assert set(ran.read_text().split()) >= {"monitor", "reference-transaction"}


def test_a_flush_empties_the_drives_cache_where_fsync_does_not(monkeypatch):
    calls = []
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda *arguments: calls.append(arguments))
    disk.flush(99)
    assert calls == [(99, 51)]


def test_a_worktree_of_a_renamed_repository_is_not_taken_for_the_checkout_around_it(team):
    team.git("worktree", "add", "--quiet", "-b", "side", ".worktrees/side")
    team.shell("add", "x")
    team.shell("claim", 1, id="api-core", cwd=team.root / ".worktrees/side")
    team.root = team.root.rename(team.folder / "renamed")
    side = team.root / ".worktrees/side"
    run = team.shell("done", 1, id="api-core", cwd=side)
    assert (run.code, f"git worktree repair {side}" in run.err) == (2, True)
    team.git("worktree", "repair", str(side))
    assert team.shell("done", 1, "--empty", id="api-core", cwd=side).code == 0


def test_a_running_server_does_not_go_on_with_the_board_that_connect_has_left(team):
    server = team.server("api-core")
    server.call("add", title="one")
    (team.folder / "elsewhere").mkdir()
    team.shell("connect", team.folder / "elsewhere")
    assert server.request("team/add", {"title": "two"})["error"]["data"]["id"] == "store.disconnected"
