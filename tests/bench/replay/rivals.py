"""The other ways to main, each as its best user would set it up.

Neither hands out cards, so both get a dispatcher that costs nothing. It gives a free agent the ready card with the
longest chain of cards behind it, and restarts a crashed agent at once, on the files that it left.
"""

import json
import os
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
_LONGEST_TRAIN = 5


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

    def agent(self, id):
        return self.script("agent.py", "queue", self.check)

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

    def handed_in(self, id):
        self.look_at_main()
        if (tree := self.merged(self.main, id)) and not self.is_red(tree):
            merge = self.team.git("commit-tree", "-p", self.main, "-p", id, "-m", f"Land {id}", tree)
            self.team.git("push", "--quiet", "origin", f"{merge}:main")
        else:
            self.again.append(id)


class Mergetrain(Dispatched):
    """Batch mode, with `--auto`. The dispatcher enqueues, so an agent is free as soon as its own check has passed.

    As mergetrain's guide advises, a train has five jobs at most, and two changes of the schema are kept apart.
    Its resident daemon rests for a second at least between trains, which here stands for far longer, so a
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
        self.migrating = {card.id for card in self.plan.cards if card.migrates}
        self.held, self.enqueuing, self.failed = [], {}, {}
        """The cards that are yet to be enqueued; the processes that are doing so; each card's last job that failed."""
        self.train = self.mergetrain("daemon", "--once")
        self.train.wait()
        self.database = sqlite3.connect(self.team.root / ".mergetrain/queue.sqlite", 60, check_same_thread=False)
        self.database.row_factory = sqlite3.Row

    def mergetrain(self, *words):
        with open(self.team.folder / "output", "a") as output:
            return self.team.spawn([MERGETRAIN, *map(str, words)], stdout=output, stderr=output)

    def handed_in(self, id):
        self.held.append(id)

    def tend_queue(self):
        assert not any(each.poll() for each in self.enqueuing.values()), "a job was refused"
        self.enqueuing = {id: each for id, each in self.enqueuing.items() if each.returncode is None}
        is_running = self.train.poll() is None
        jobs = self.database.execute(
            "SELECT * FROM deploy_queue WHERE status NOT IN ('deployed', 'canceled')"
        ).fetchall()
        self.look_at_main()
        for job in jobs:
            if job["status"] in ("failed", "blocked") and self.failed.get(job["task"]) != job["id"]:
                self.take_back(job, is_running)
        queued = {job["task"] for job in jobs if job["status"] == "queued"}
        self.enqueue(queued)
        if queued and not is_running and not self.enqueuing:
            self.train = self.mergetrain("daemon", "--once")
        return bool(is_running or jobs or self.enqueuing)

    def enqueue(self, queued):
        for id in list(self.held):
            train = {*queued, *self.enqueuing}
            if len(train) < _LONGEST_TRAIN and not (id in self.migrating and train & self.migrating):
                self.held.remove(id)
                new = ("enqueue", "--task", id, "--branch", id, "--auto")
                self.enqueuing[id] = self.mergetrain(*(("retry", self.failed[id]) if id in self.failed else new))

    def take_back(self, job, is_running):
        """A job that conflicts only with its train waits for that to end, and needs no agent if it then merges."""
        id, commit, is_blocked = job["task"], job["head_sha"], job["status"] == "blocked"
        if not (is_blocked and is_running and self.merged(self.main, commit)):
            self.failed[id] = job["id"]
            (self.held if is_blocked and self.merges_green(self.main, commit) else self.again).append(id)


class BareMergetrain(Mergetrain):
    """The same with no second try in the gate: a red train is searched sooner, and a flake may be blamed on a card."""

    def gate(self):
        return self.check
