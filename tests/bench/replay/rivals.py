"""The other ways to main, each as its best user would set it up.

Neither hands out cards, so both get a dispatcher that costs nothing. It gives a free agent the ready card with the
longest chain of cards behind it, and restarts a crashed agent at once, on the files that it left.
"""

import json
import os
import shlex
import sqlite3
import subprocess
import time
from functools import cache
from pathlib import Path

from bench.replay.plan import chains
from bench.replay.way import Way

MERGETRAIN = str(Path(os.environ.get("BENCH_PEERS", ""), "bin/mergetrain"))
_LOOK_EVERY = 0.02
_MOST_ATTEMPTS = 12


class Dispatched(Way):
    def set_up(self):
        self.repository = self.team.folder / "remote.git"
        self.team.git("clone", "--quiet", "--bare", "--config", "core.logAllRefUpdates=true", ".", str(self.repository))
        self.team.git("remote", "add", "origin", str(self.repository))
        self.team.git("fetch", "--quiet", "origin")
        self.main, self.landed = self.git("rev-parse", "main"), set()
        self.working, self.again, self.attempts = {}, [], {}
        """The agents' processes by card; the cards that are due another agent; and how many each has had."""

    def run(self):
        lengths = chains(self.plan.cards, lambda _: 1)
        self.waiting = sorted(self.plan.cards, key=lambda card: -lengths[card.id])
        while self.step():
            time.sleep(_LOOK_EVERY)

    def step(self):
        """Returns whether anything is still under way."""
        for id, process in list(self.working.items()):
            if process.poll() is not None:
                del self.working[id]
                self.again.append(id) if process.returncode else self.handed_in(id)
        is_landing = self.tend_queue()
        self.look_at_main()
        while len(self.working) < self.agents and (id := self.next_card()):
            self.start(id)
        return is_landing or bool(self.working)

    def handed_in(self, id):
        pass

    def tend_queue(self):
        return False

    def look_at_main(self):
        ref = self.repository / "refs/heads/main"  # A clone's refs are packed, until they move.
        if ref.exists() and (tip := ref.read_text().strip()) != self.main:
            self.main = tip
            self.landed = {Path(each).name for each in self.git("ls-tree", "--name-only", tip, "cards/").split()}

    def next_card(self):
        if self.again:
            return self.again.pop(0)
        if card := next((each for each in self.waiting if self.landed.issuperset(each.blockers)), None):
            self.waiting.remove(card)
        return card and card.id

    def start(self, id):
        self.attempts[id] = self.attempts.get(id, 0) + 1
        assert self.attempts[id] <= _MOST_ATTEMPTS, f"{id} gets nowhere"
        if not (worktree := self.team.folder / id).exists():
            self.team.git("worktree", "add", "--quiet", "-b", id, str(worktree), self.main)
        # In a session of its own, as under `team run`, since Linux shares the processor out by sessions.
        options = {"stdin": subprocess.DEVNULL, "stdout": None, "stderr": None, "start_new_session": True}
        self.working[id] = self.team.spawn(self.agent(id), cwd=worktree, env={"TEAM_CARD": id}, **options)


class Pushing(Dispatched):
    """Each agent rebases, checks and pushes for itself, under a lock, so that no check is wasted on a lost race."""

    def agent(self, id):
        return self.script("agent.py", "push", self.check, str(self.stage.folder / "main.lock"))


class Racing(Dispatched):
    """The same with no lock: whoever loses a race rebases and checks again."""

    def agent(self, id):
        return self.script("agent.py", "push", self.check)


class Oracle(Dispatched):
    """No rival, but the floor of any queue: it knows at once whether a card would pass, and so runs no check."""

    def agent(self, id):
        return self.script("agent.py", "queue", self.check, "true")

    def handed_in(self, id):
        self.look_at_main()
        if (tree := self.merged(self.main, id)) and not self.is_red(tree):
            merge = self.team.git("commit-tree", "-p", self.main, "-p", id, "-m", f"Land {id}", tree)
            self.team.git("push", "--quiet", "origin", f"{merge}:main")
        else:
            self.again.append(id)


class Mergetrain(Dispatched):
    """Batch mode, with `enqueue --auto`. An agent takes its next card as soon as it has enqueued one.

    The resident daemon rests for a second at least between trains, which here stands for far longer. So a
    `daemon --once` starts whenever a job is queued. Jobs are read from its database, which is quicker than `status`.
    """

    def gate(self):
        """mergetrain believes a single red run, so the gate itself tries twice."""
        return f"{self.check} || {self.check}"

    def set_up(self):
        settings = {"version": 2, "project": {"name": "plan"}, "gates": [{"name": "check", "run": self.gate()}]}
        self.team.commit(".mergetrain.yaml", json.dumps(settings))
        # It always runs `git diff --check`, which a real history would fail.
        self.team.commit(".gitattributes", "project/** -whitespace conflict-marker-size=199\n")
        super().set_up()
        self.merged = cache(self.merged)
        self.train, self.failed, self.cards = None, {}, {}
        """The daemon's process; each card's last job that failed; and each job's card."""
        subprocess.run(self.command("daemon", "--once"), env=self.team.env, stdout=subprocess.DEVNULL, check=True)
        self.database = sqlite3.connect(self.team.root / ".mergetrain/queue.sqlite", 60, check_same_thread=False)
        self.database.row_factory = sqlite3.Row

    def command(self, *words):
        return [MERGETRAIN, "--repo", str(self.team.root), *map(str, words)]

    def submission(self, id):
        if id in self.failed:
            return self.command("retry", self.failed[id])
        return self.command("enqueue", "--task", id, "--branch", id, "--auto")

    def agent(self, id):
        return self.script("agent.py", "queue", self.check, shlex.join(self.submission(id)))

    def jobs(self):
        return self.database.execute(
            "SELECT * FROM deploy_queue WHERE status NOT IN ('deployed', 'canceled')"
        ).fetchall()

    def tend_queue(self):
        if self.train and self.train.poll() is not None:
            self.train = None
        jobs = self.jobs()
        self.look_at_main()
        self.cards |= {job["id"]: job["task"] for job in jobs}
        for job in jobs:
            id = job["task"]
            if (
                not _is_moving(job)
                and self.failed.get(id) != job["id"]
                and id not in self.working
                and self.is_due(job, jobs)
            ):
                self.failed[id] = job["id"]
                if self.goes_first(job) or self.is_cleared(job):
                    subprocess.run(self.submission(id), env=self.team.env, stdout=subprocess.DEVNULL, check=True)
                else:
                    self.again.append(id)
        if not self.train and any(job["status"] == "queued" for job in self.jobs()):
            with open(self.team.folder / "output", "a") as output:
                self.train = self.team.spawn(self.command("daemon", "--once"), stdout=output, stderr=output)
        return bool(self.train or jobs)

    def goes_first(self, job):
        """Jobs that fail only together are all held. The earliest is retried as it is, which needs no agent."""
        return bool(job["conflict_with"]) and job["id"] < min(map(int, job["conflict_with"].split(",")))

    def is_cleared(self, job):
        """So is one that clashed only with a job which did not land."""
        return job["status"] == "blocked" and self.merges_green(self.main, job["head_sha"])

    def is_due(self, job, jobs):
        """Whether to act on a job that is out. An agent could not mend a clash with work that has yet to land."""
        if job["status"] == "failed" or self.goes_first(job):
            return True
        if job["conflict_with"]:
            others = [self.cards[int(each)] for each in job["conflict_with"].split(",")]
            return not any(each["task"] in others and (self.goes_first(each) or _is_moving(each)) for each in jobs)
        return not self.train or not self.merged(self.main, job["head_sha"])


class BareMergetrain(Mergetrain):
    """The same with no second try in the gate: a red train is searched sooner, and a flake may be blamed on a card."""

    def gate(self):
        return self.check


def _is_moving(job):
    return job["status"] in ("queued", "in_progress")
