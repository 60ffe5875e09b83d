"""What every way to main starts from: a new repository, the plan on its stage, the same agent and the same check."""

import shlex
import sys
from pathlib import Path

from bench.replay import weave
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
