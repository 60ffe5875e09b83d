"""The scripted agent: a new process for each attempt, which does the same work however it is handed in.

`agent.py STAGE team` speaks ACP. The others are `agent.py STAGE queue CHECK` and `… push CHECK [LOCK]`.
"""

import fcntl
import os
import subprocess
import sys
import time
from itertools import repeat
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent.parent))

from bench.replay import check, weave
from bench.replay.plan import REPAIR
from bench.replay.stage import Stage
from run import scripted_agent


class Author:
    """A card's work: its change, then main brought in, the check, and repairs until that passes."""

    def __init__(self, stage):
        self.stage, self.id = stage, os.environ["TEAM_CARD"]
        self.card, self.weaves = stage.card(self.id)

    def attempt(self):
        self.stage.note("began", card=self.id)
        if Path("cards", self.id).exists():
            self.stage.note("returned", card=self.id, commit=self.output("git rev-parse HEAD"), main=self.main())
            self.catch_up()
            if self.faults():
                self.mend()
        else:
            self.work()
        while not self.hand_in():
            self.mend()
        self.stage.note("ended", card=self.id)

    def work(self):
        card, draft = self.card, Path("drafts", self.id)
        if card.crash_at and not draft.exists():
            self.stage.spend("work", card.work * card.crash_at, self.id)
            self.create(draft)
            self.stage.note("ended", card=self.id)
            os._exit(1)
        self.stage.spend("work", card.work * (1 - card.crash_at) + (REPAIR if card.crash_at else 0), self.id)
        self.create(f"cards/{self.id}")
        self.edit()
        if card.migrates:
            self.migrate()
        if card.bad:
            self.create(f"needs/{self.id}")
        if card.bad == "elsewhere":
            self.create(f"made/{self.id}")
        self.commit()

    def create(self, path):
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).write_text(f"{path}\n")

    def edit(self):
        for path, each in self.weaves.items():
            weave.write(Path(path), each, set(os.listdir("cards")))

    def migrate(self):
        for path in Path("migrations").glob(f"*-{self.id}"):
            path.unlink()
        numbers = [int(Path(path).name.partition("-")[0]) for path in check.files("migrations")]
        self.create(f"migrations/{max(numbers, default=0) + 1}-{self.id}")

    def faults(self):
        """What a check in a clean worktree would find."""
        return check.faults(check.files("needs", "migrations"))

    def mend(self):
        self.stage.spend("repair", REPAIR, self.id)
        if any(path.startswith("migrations/") for path in self.faults()):
            self.migrate()
        Path("needs", self.id).unlink(missing_ok=True)
        self.commit()

    def resolve(self):
        assert self.output("git ls-files --unmerged")
        self.stage.spend("repair", REPAIR, self.id)
        self.edit()

    def commit(self):
        self.output("git add -A")
        self.output(f"git commit --allow-empty -m {self.id}")

    def catch_up(self):
        while self.run(f"git merge --no-edit {self.main()}").returncode:
            self.resolve()
            self.commit()

    def hand_in(self):
        """A red check is run once more, since it may be a flake."""
        self.catch_up()
        return self.passes() or self.passes()

    def run(self, command):
        return subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")

    def output(self, command):
        done = self.run(command)
        assert not done.returncode, done
        return done.stdout.strip()


class Seated(Author):
    """Under `team run`, which is asked for leave to run each command."""

    def __init__(self, stage, session):
        super().__init__(stage)
        self.run = session.run

    def main(self):
        return self.output("git rev-parse main")

    def passes(self):
        """`team done` runs the check, and submits the card if that passes."""
        return not self.run(f"team done {self.id}").returncode


class Session(scripted_agent.Agent):
    def _turns(self, prompt):
        self.tool()
        return repeat([["attempt"]])

    def attempt(self):
        Seated(Stage(sys.argv[1]), self).attempt()


class Remote(Author):
    """With main in a bare repository. All that is there was pushed from this clone, so it needs no fetch."""

    def __init__(self, stage, verify):
        super().__init__(stage)
        self.verify = verify

    def main(self):
        return self.output(f"git -C {self.stage.folder.parent}/remote.git rev-parse main")

    def passes(self):
        return not self.run(self.verify).returncode


class Pushing(Remote):
    """It keeps its work in one commit, and checks it with no ignored file about, since no other check follows.

    With a lock, agents take turns from the rebase to the push, and leave their turn for a repair. Without, they race.
    """

    def __init__(self, stage, verify, lock=None):
        super().__init__(stage, verify)
        self.lock, self.amend = lock or stage.folder / f"{self.id}.lock", ""

    def commit(self):
        self.output(f"git add -A && git commit {self.amend} -m {self.id}")
        self.amend = "--amend"

    def hand_in(self):
        while True:
            with open(self.lock, "a") as lock:
                began = time.monotonic()
                fcntl.flock(lock, fcntl.LOCK_EX)
                self.stage.note("wait", card=self.id, minutes=(time.monotonic() - began) / self.stage.minute)
                if not self.run(f"git clean -fdxq && git rebase {self.main()}").returncode:
                    if not (self.passes() or self.passes()):
                        return False
                    if not self.run("git push origin HEAD:main").returncode:
                        return True
                    continue
            self.resolve()
            self.output("git add -A && GIT_EDITOR=true git rebase --continue")


if __name__ == "__main__":
    _, folder, way, *arguments = sys.argv
    if way == "team":
        Session(f"{folder}/script.json").serve()
    else:
        {"queue": Remote, "push": Pushing}[way](Stage(folder), *arguments).attempt()
