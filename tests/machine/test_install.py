"""Installed outside the checkout, as users install it, the demo runs."""

import os
import shutil
import subprocess
import sys

import pytest

from harness import PROJECT

# Only what pip needs to reach its index.
PIP = {
    name: value for name, value in os.environ.items() if name.startswith(("PIP_", "SSL_")) or name in ("HOME", "PATH")
}


def run(*command, **options):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, **{"env": PIP, **options})
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.timeout(900)
def test_the_demo_runs_from_a_git_url_and_from_a_wheel(team):
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=PROJECT).split("\0"):
        if (PROJECT / name).is_file():
            (team.root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(PROJECT / name, team.root / name)
    team.git("add", ".")
    team.git("commit", "--quiet", "--message", "Add teamrpc")
    scripts, scratch = team.folder / "installed/bin", team.folder / "scratch"
    scratch.mkdir()
    run(sys.executable, "-m", "venv", scripts.parent)

    def play_demo():
        output = run(scripts / "team", "demo", cwd="/", env={**team.env, "PATH": PIP["PATH"], "TMPDIR": str(scratch)})
        for line in ("team run: 6 cards landed, 1 left", "Land #plan-4: Export to CSV"):
            assert line in output
        assert list(scratch.iterdir()) == []

    run(scripts / "pip", "install", "--no-compile", f"git+{team.root.as_uri()}")
    play_demo()
    run(scripts / "pip", "wheel", "--no-deps", "--wheel-dir", team.folder / "dist", team.root)
    run(scripts / "pip", "install", "--no-deps", "--force-reinstall", *(team.folder / "dist").iterdir())
    play_demo()
