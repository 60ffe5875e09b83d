"""What every way to main starts from: a new repository, the plan on its stage, the same agent and the same check."""

import shlex
import subprocess
import sys
from pathlib import Path

from bench.replay import check, weave
from bench.replay.stage import Stage
from harness import Team


class Way:
    """A subclass prepares in `set_up`, which is not timed, and gets the plan to main in `run`."""

    def __init__(self, folder, plan, agents, minute):
        folder.mkdir()
        self.plan, self.agents, self.team = plan, agents, Team(folder)
        self.stage = Stage.make(self.team.folder / "stage", plan, minute)
        self.check = shlex.join(self.script("check.py"))
        self.repository = self.team.root
        """The one whose main counts."""
        for path, each in plan.weaves.items():
            weave.write(self.team.root / path, each, ())
        (self.team.root / ".gitignore").write_text("/made/\n/.agents/\n/.mergetrain/\n")
        self.team.git("add", "--all")
        self.team.git("commit", "--quiet", "--message", "Start")
        self.set_up()

    def script(self, name, *arguments):
        return [sys.executable, "-I", "-S", str(Path(__file__).with_name(name)), str(self.stage.folder), *arguments]

    def git(self, *arguments):
        return self.team.git(*arguments, cwd=self.repository)

    def try_git(self, *arguments):
        """In the agents' clone, which also has what never reached main."""
        return subprocess.run(["git", *arguments], cwd=self.team.root, env=self.team.env, capture_output=True)

    def paths(self, tree):
        return self.team.git("ls-tree", "-rz", "--name-only", tree).split("\0")

    def is_red(self, tree):
        return bool(check.faults(self.paths(tree)))

    def merged(self, main, commit):
        """The tree, or None if they conflict."""
        merge = self.try_git("merge-tree", "--write-tree", main, commit)
        assert merge.stdout, merge.stderr
        return None if merge.returncode else merge.stdout.decode().strip()

    def merges_green(self, main, commit):
        return bool(tree := self.merged(main, commit)) and not self.is_red(tree)
