"""One run of set-up and `tasks.verify` on a commit, in a thread, so that the lander can go on meanwhile."""

import os
import threading
import time
from queue import SimpleQueue
from typing import TYPE_CHECKING, NamedTuple

from teamrpc.protocol.text import gist
from teamshell.worktrees import commands, making, setup

if TYPE_CHECKING:
    from teamrpc.protocol.results import Workspace


class Outcome(NamedTuple):
    commit: str
    passed: bool
    output: str
    in_setup: bool
    at: float
    """When a pass began, or a failure ended. A pass says nothing of a disk that filled while it ran."""
    doubtful: bool = False
    """It failed while checks were overlapping."""


class Trial(NamedTuple):
    """What is to be checked: `commit`, which is the base's `tip` with the cards merged."""

    base: str
    tip: str
    commit: str
    cards: list[str]


class Check(threading.Thread):
    """It starts at once, and puts itself into `ended` when it ends."""

    def __init__(
        self, home: str, worktree: str, workspace: "Workspace", trial: Trial, overlap: bool, ended: "SimpleQueue[Check]"
    ) -> None:
        super().__init__(daemon=True)
        self._home, self._workspace, self._overlap, self._ended = home, workspace, overlap, ended
        self.worktree, self.trial = worktree, trial
        self._cancelled, self._go_on = os.pipe()
        self._result: Outcome | Exception
        self.has_verified = False
        self.start()

    def run(self) -> None:
        try:
            self._result = self._run()
        except Exception as fault:
            self._result = fault
        self._ended.put(self)

    def _run(self) -> Outcome:
        workspace, verify, commit = self._workspace, self._workspace["verify"], self.trial.commit
        assert verify
        began = time.monotonic()
        worktree = making.clean_at(self._home, self.worktree, commit)
        if failed := setup.prepare(worktree, workspace, stop=self._cancelled):
            return Outcome(commit, False, failed.tail, in_setup=True, at=time.monotonic())
        self.has_verified, environ = True, worktree.environ(workspace)
        code, tail = commands.run(verify, worktree.path, environ, workspace["limit"], stop=self._cancelled)
        output = f"{tail.rstrip()}\n`{gist(verify, 200)}` failed with exit {code}".lstrip() if code else tail
        return Outcome(commit, not code, output, in_setup=False, at=time.monotonic() if code else began)

    def close(self) -> None:
        """End it, if it still runs, and wait until its worktree is free."""
        os.close(self._go_on)
        self.join()
        os.close(self._cancelled)

    def outcome(self) -> Outcome:
        if isinstance(self._result, Exception):
            raise self._result
        return self._result._replace(doubtful=self._overlap and not self._result.passed)
