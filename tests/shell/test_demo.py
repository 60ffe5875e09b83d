"""`team demo`, for a user whose settings would get in its way."""

import signal

import psutil
import pytest

from harness import TEAM

ODD_SETTINGS = """\
[user]
    useConfigOnly = true
[commit]
    gpgSign = true
[gpg]
    program = false
[init]
    defaultBranch = trunk
[core]
    hooksPath = ~/hooks
"""


@pytest.fixture
def scratch(team):
    """The folder for temporary files. Afterwards it must be empty, and the user's files as they were."""
    home, scratch = team.folder / "home", team.folder / "odd ' scratch"
    (home / ".gitconfig").write_text(ODD_SETTINGS)
    (home / "hooks").mkdir()
    (home / "hooks/pre-commit").write_text("#!/bin/sh\nexit 1\n")
    (home / "hooks/pre-commit").chmod(0o755)
    scratch.mkdir()
    team.env = {name: value for name, value in team.env.items() if not name.startswith("GIT_")}
    team.env |= {"TMPDIR": str(scratch), "XDG_STATE_HOME": str(home / "state"), "GIT_DIR": str(team.root / ".git")}
    team.env |= {"GIT_CONFIG_GLOBAL": str(home / ".gitconfig"), "TEAM_ID": "somebody"}
    before = {path: path.is_file() and path.read_bytes() for path in team.folder.rglob("*")}
    yield scratch
    assert {path: path.is_file() and path.read_bytes() for path in team.folder.rglob("*")} == before


def test_a_plan_reaches_main_through_a_conflict_a_red_check_and_a_crash(team, scratch):
    *_, run, round, log = (step["output"] for step in team.shell("demo", "--json").json["steps"])
    assert "6 cards landed, 1 left" in run and "crashed    #plan-4" in run
    # Of two cards that clash, either may be the one that comes back.
    assert [run.count(text) for text in ("it conflicts with the base", "it fails the check")] == [1, 1]
    assert [round.count(f"#plan-{card} ") for card in ("1", "1.1", "1.2", "2", "3", "4")] == [1] * 6
    told = ("came back once", "kept export.py from the crash", "Which bank?", "YOUR ANSWER", "YOUR SIGNATURE")
    assert [round.count(text) for text in told] == [2, 1, 1, 1, 0]
    assert log.count("Land #plan-") == 5


@pytest.mark.parametrize("moment", [b"trying verify", b" began "])
def test_ctrl_c_leaves_no_file_and_no_process(team, scratch, moment):
    demo = team.spawn([TEAM, "demo"])
    assert any(moment in line for line in demo.stdout)
    started = psutil.Process(demo.pid).children(recursive=True)
    demo.send_signal(signal.SIGINT)
    out, err = demo.communicate(timeout=60)
    assert (demo.returncode, err) == (130, b"team demo: stopped; the scratch repository is gone\n")
    assert b"Morning" not in out
    _, alive = psutil.wait_procs(started, timeout=5)
    assert not [each for each in alive if each.status() != psutil.STATUS_ZOMBIE]
