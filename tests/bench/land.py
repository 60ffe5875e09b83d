"""Landing sixteen one-file branches, against mergetrain. Run it through run.py, which installs the peer."""

import contextlib
import json
import os
import sys
import tempfile
import time

from contenders import PEERS, TEAM, Contender
from timing import at_least, heading, interleaved, row

from harness import Team

CARDS = [str(number) for number in range(1, 17)]
CASES = {
    "All good": "true",
    "11 is bad": "! test -e 11",
    "3 and 11 fail only together": "! test -e 3 || ! test -e 11",
    "The first run flakes": "test $(wc -l < RUNS) -gt 1",
    "The base is red already": "false",
}
RUNS = 7


class Queue(Contender):
    """A repository with a bare remote, a branch for each card, and a check that takes no time and counts its runs."""

    def __init__(self, scratch, check):
        super().__init__(scratch)
        self.team = team = Team(self.home)
        self.runs, self.remote = self.home / "runs", self.home / "remote.git"
        self.check = f"echo >> RUNS; {check}".replace("RUNS", str(self.runs))
        self.home, self.env = team.root, team.env
        self.set_up()
        team.git("clone", "--quiet", "--bare", ".", str(self.remote))
        team.git("remote", "add", "origin", str(self.remote))
        team.git("push", "--quiet", "--set-upstream", "origin", "main")
        for card in CARDS:
            self.submit(card, team.worktree(f"branch-{card}"))

    @property
    def checks(self):
        return len(self.runs.read_text())

    def timed(self, *command, **env):
        began = time.perf_counter()
        self.said = self.run(*command, check=False, **env)
        return time.perf_counter() - began

    def landed(self, repository):
        return len(set(CARDS) & set(self.team.git("ls-tree", "--name-only", "main", cwd=repository).split()))


class Ours(Queue):
    def set_up(self):
        self.team.configure(tasks={"verify": self.check})

    def submit(self, card, worktree):
        author = self.team.member(f"author-{card}", worktree)
        author.claim(self.team.lead.add(f"Card {card}"))
        self.team.commit(card, card, cwd=worktree)
        author.done(card, verified=self.check)

    def land(self, *options):
        self.team.close()
        return self.timed(TEAM, "land", "--yes", "--json", *options, TEAM_ID="owner")

    def outcome(self):
        return self.checks, self.landed(self.home), len(json.loads(self.said)["returned"])


class Mergetrain(Queue):
    def set_up(self):
        settings = {"version": 2, "project": {"name": "bench"}, "gates": [{"name": "check", "run": self.check}]}
        self.team.commit(".mergetrain.yaml", json.dumps(settings))
        self.team.commit(".gitignore", ".mergetrain/\n.agents/\n")
        self.program = PEERS / "bin/mergetrain"

    def submit(self, card, worktree):
        self.team.commit(card, card, cwd=worktree)
        self.run(self.program, "enqueue", "--task", card, "--branch", worktree.name, "--worktree", worktree, "--auto")

    def land(self):
        return self.timed(self.program, "daemon", "--once")

    def outcome(self):
        blamed = json.loads(self.run(self.program, "status", "--json"))["counts"]["attention"]
        return self.checks, self.landed(self.remote), blamed


def cases(scratch):
    columns = [f"{who}: {what}" for who in ("teamrpc", "mergetrain") for what in ("checks", "landed", "blamed")]
    heading("Sixteen branches", "Case", *columns, "No more checks")
    totals = [0, 0]
    for name, check in CASES.items():
        queues = Ours(scratch, check), Mergetrain(scratch, check)
        for queue in queues:
            queue.land()
        ours, theirs = (queue.outcome() for queue in queues)
        totals = [totals[0] + ours[0], totals[1] + theirs[0]]
        row(name, *ours, *theirs, "met" if ours[0] <= theirs[0] else "**missed**")
    row("In all", totals[0], "", "", totals[1], "", "", f"30 {'met' if totals[0] <= 30 else '**missed**'}")


def speed(scratch):
    """mergetrain always pushes, and leaves the local branch behind. Each run is the first in a new repository."""

    def landing(kind, *options):
        def once(_):
            with contextlib.closing((queue := kind(scratch, "true")).team):
                took = queue.land(*options)
                assert queue.outcome() == (1, 16, 0)
            return took

        return once

    work = {"team land": landing(Ours), "team land --push": landing(Ours, "--push"), "peer": landing(Mergetrain)}
    times = interleaved(work, RUNS)
    heading("Landing sixteen good branches", "Command", "teamrpc, ms", "mergetrain, ms", "Faster by", "Target")
    for name, target in (("team land", 4), ("team land --push", None)):
        row(f"`{name}`", times[name], times["peer"], *at_least(times["peer"].median / times[name].median, target))
    print(f"\nLoad average over the last minute: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("cases", "speed"):
        with tempfile.TemporaryDirectory() as folder:
            globals()[part](folder)
