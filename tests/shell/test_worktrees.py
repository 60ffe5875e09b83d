"""Making worktrees, setting them up, and running commands in them."""

import hashlib
import json
import os
import shutil
from pathlib import Path

import psutil
import pytest

from harness import eventually
from teamrpc.protocol.refusal import Refusal
from teamshell.shell import Shell
from teamshell.worktrees import commands, consent, making, setup

DETACHES = 'python -c \'import os, time; os.setsid(); print(os.getpid(), file=open("pid", "w")); time.sleep(99)\' &'
DETACHED = f"{DETACHES} until test -s pid; do sleep 0.02; done"


@pytest.fixture(autouse=True)
def own_environment(team, monkeypatch):
    for name in list(os.environ):
        if not name.startswith(("LD_", "PYTEST_")):
            monkeypatch.delenv(name)
    for name, value in team.env.items():
        monkeypatch.setenv(name, value)


def ensure(team, name):
    return making.ensure(str(team.root), name, team.git("rev-parse", "HEAD"), for_seat=name[0] != ".")


def prepare(worktree, *lines):
    return setup.prepare(worktree, {"setup": list(lines), "limit": 30, "source": "github"})


def has_ended(folder):
    return not psutil.pid_exists(int((folder / "pid").read_text()))


def test_a_command_reads_its_input_and_leaves_nothing_running(team):
    assert commands.run(f"cat; {DETACHED}; exit 3", str(team.root), team.env, 30, stdin="é\x1b") == (3, "é\\u001b")
    assert has_ended(team.root)


def test_nothing_outlives_a_caller_that_is_killed(team):
    source = "import os, sys; from teamshell.worktrees import commands; commands.run(sys.argv[1], '.', os.environ, 99)"
    caller = team.python(source, f"{DETACHED}; touch ready; sleep 99")
    eventually((team.root / "ready").exists)
    caller.kill()
    eventually(lambda: has_ended(team.root))


def test_a_hang_ends_at_the_limit_or_when_it_is_stopped(team):
    assert commands.run("exec >&- 2>&-; sleep 99", ".", team.env, 0.2).code == commands.TIMED_OUT
    stop, write_end = os.pipe()
    with pytest.raises(Refusal, match="stopped"):
        commands.run("sleep 99", ".", team.env, 99, stop=stop, on_tick=lambda: os.write(write_end, b"."))


def test_a_worktree_is_reused_remade_and_repaired(team):
    seat, lander = ensure(team, "api"), ensure(team, ".land")
    assert (seat.checkout.is_a_seats, lander.checkout.is_a_seats, seat.checkout.branch()) == (True, False, None)
    assert abs(seat.port - lander.port) >= 10
    shutil.rmtree(lander.path)
    assert Path(ensure(team, ".land").path, "README").exists()
    Path(seat.path, "README").write_text("mine")
    team.root = team.root.rename(team.folder / "moved")
    moved = ensure(team, "api")
    assert (team.git("status", "--short", cwd=moved.path), moved.port) == ("M README", seat.port)
    assert moved.path in team.git("worktree", "list")


def test_a_half_made_worktree_is_finished_and_a_strange_folder_is_refused(team):
    team.git(
        "worktree", "add", "--detach", "--no-checkout", "--lock", "--reason", "teamrpc is making it", ".worktrees/a"
    )
    (team.root / ".git/worktrees/a/index.lock").touch()
    assert Path(ensure(team, "a").path, "README").exists()
    (team.root / ".worktrees/b").mkdir()
    (team.root / ".worktrees/b/notes").touch()
    with pytest.raises(Refusal, match="not a worktree"):
        ensure(team, "b")


def test_a_reset_keeps_only_the_commit_and_ignored_files(team):
    team.commit(".gitignore", "cache\n")
    lander = ensure(team, ".land")
    for name in ("README", "stray", "cache", f"{lander.checkout.git_dir}/index.lock"):
        Path(lander.path, name).write_text("left")
    lander.reset_to(commit := team.commit("new", ""))
    lander.reset_to("main~")
    assert not Path(lander.path, "new").exists()
    assert team.git("status", "--short", "--ignored", cwd=lander.path) == "!! cache"
    Path(lander.path, ".git").unlink()
    (team.root / "README").write_text("the owner's")
    lander.reset_to(f"{commit}~")
    assert team.git("rev-parse", "HEAD", cwd=lander.path) == team.git("rev-parse", "HEAD~")
    assert (team.root / "README").read_text() == "the owner's"


def test_set_up_runs_again_only_after_a_change_or_a_failure(team, monkeypatch):
    monkeypatch.setenv("TEAM_ID", "owner")
    monkeypatch.setenv("GH_TOKEN", "secret")
    (team.root / "web").mkdir()
    team.commit("web/package-lock.json", "1")
    lander, log = ensure(team, ".land"), team.root / "log"
    note = 'echo "$TEAM_PORT$TEAM_ID$GH_TOKEN" >> "$TEAM_HOME/log"'

    def runs(*lines):
        log.write_text("")
        return prepare(lander, *lines), log.read_text().split()

    ran, skipped = (None, [str(lander.port)]), (None, [])
    assert [runs(note), runs(note)] == [ran, skipped]
    lander.reset_to(team.commit("README", "other"))
    assert runs(note) == skipped
    lander.reset_to(team.commit("pyproject.toml", "a new dependency"))
    assert runs(note) == ran
    lander.reset_to(commit := team.commit("web/package-lock.json", "2"))
    assert runs(note) == ran
    assert runs("echo no; false", note) == ((1, "no\n`echo no; false` failed with exit 1"), [])
    assert [runs(note), runs(note, "touch not-ignored")] == [ran, ran]
    lander.reset_to(commit)
    assert runs(note, "touch not-ignored") == ran


def test_included_files_follow_the_home_checkout_until_an_agent_changes_them(team):
    team.commit(".gitignore", "*.env\n")
    team.commit(".worktreeinclude", "*.env\n!private.env\nuntracked\n")
    odd = os.fsdecode(b":a\n\xff.env")
    for name in (odd, "b.env", "private.env", "untracked"):
        (team.root / name).write_text("1")
    seat = ensure(team, "api")
    assert prepare(seat) is None
    Path(seat.path, "b.env").write_text("the agent's")
    for name in (odd, "b.env"):
        (team.root / name).write_text("22")
    assert prepare(seat) is None
    copies = {path.name: path.read_text() for path in Path(seat.path).glob("*[vd]")}
    assert copies == {odd: "22", "b.env": "the agent's"}


def test_submodules_are_filled_from_the_home_checkout_and_follow_a_reset(team):
    local = ("-c", "protocol.file.allow=always")
    inner, outer = team.folder / "inner", team.folder / "outer"
    for folder in (inner, outer):
        team.git("init", "--quiet", str(folder))
        team.commit("file", "1", cwd=folder)
    for folder, added in ((outer, inner), (team.root, outer)):
        team.git(*local, "submodule", "add", str(added), "lib", cwd=folder)
        team.git("commit", "--message", "Add lib", cwd=folder)
    team.git(*local, "submodule", "update", "--init", "--recursive")
    shutil.rmtree(inner), shutil.rmtree(outer)
    lander, first = ensure(team, ".land"), team.git("rev-parse", "HEAD")
    team.git("commit", "--allow-empty", "--message", "Nothing")
    for text in ("2", "3"):
        team.commit("file", text, cwd=team.root / "lib")
        team.git("commit", "--all", "--message", "Move lib")
        lander.reset_to(team.git("rev-parse", "HEAD"))
        assert prepare(lander) is None
        assert [Path(lander.path, name).read_text() for name in ("lib/file", "lib/lib/file")] == [text, "1"]
    lander.reset_to(first)
    assert (Path(lander.path, "lib/file").read_text(), team.git("status", "--short", cwd=lander.path)) == ("1", "")
    team.git("submodule", "deinit", "--force", "lib")
    assert "submodule update" in prepare(ensure(team, "api")).tail


def test_only_the_owner_approves_and_the_lead_may_use_what_is_approved(team, monkeypatch):
    def refusal(who, verify, **options):
        monkeypatch.setenv("TEAM_ID", who)
        try:
            wanted = consent.setup_and_verify({"setup": ["make"], "verify": verify})
            return consent.require(Shell("land", True, {}), wanted, **options)
        except Refusal as refused:
            return refused.id

    monkeypatch.chdir(team.root)
    assert [refusal("lead", "a"), refusal("lead", "a", yes=True)] == ["land.unapproved"] * 2
    assert [refusal("owner", "a"), refusal("owner", "a", yes=True)] == ["land.unconfirmed", None]
    assert [refusal("lead", "a"), refusal("lead", "b")] == [None, "land.unapproved"]


def test_a_launch_that_an_earlier_release_recorded_is_still_approved(team):
    def digest(value):
        return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]

    (state := team.folder / "home/.local/state/teamrpc").mkdir(parents=True)
    (state / f"launches-{digest(str(team.root / '.git'))}").write_text(f"web {digest(['exit 7', str(team.root)])}\n")
    team.configure(seats=[{"name": "web", "launch": "exit 7"}])
    assert team.shell("up", "--here", id="owner").code == 7
