"""A worktree that is marked as a seat's, without the tmux pane that `team up` would give it."""

import subprocess
from pathlib import Path

from teamrpc.workspace import git
from teamrpc.workspace.checkout import SEAT_MARK, Checkout


class SeatWorktree:
    def __init__(self, team, name):
        self.team, self.name, self.root = team, name, team.worktree(name)
        self.git_dir = Path(Checkout.require(self.root).git_dir)
        (self.git_dir / SEAT_MARK).touch()

    @property
    def member(self):
        return self.team.member(self.name, self.root)

    def begin(self):
        """Take a new card, and return its id."""
        return self.member.claim(self.team.lead.add())["card"]["id"]

    def git(self, *arguments):
        return self.team.git(*arguments, cwd=self.root)

    def fails(self, *arguments):
        assert subprocess.run(["git", *arguments], cwd=self.root, env=self.team.env, capture_output=True).returncode

    def write(self, path, text="text\n"):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def read(self, path):
        return (self.root / path).read_text()

    def commit(self, path, text="text\n"):
        return self.team.commit(path, text, cwd=self.root)

    def status(self):
        return sorted(git.output(str(self.root), "status", "--porcelain", "-z", "-uall").split("\0")[:-1])
