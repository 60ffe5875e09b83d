"""Running set-up and `tasks.verify` on a commit, in the lander's own worktree."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from teamrpc.protocol.calls import Calls
from teamrpc.protocol.text import gist
from teamshell.land import search
from teamshell.land.events import Event
from teamshell.worktrees import commands, making, setup

if TYPE_CHECKING:
    from teamrpc.protocol import results
    from teamshell.worktrees.commands import Watching

WORKTREE = ".land"
_HALF_THE_EVIDENCE = 1950


class Outcome(NamedTuple):
    commit: str
    passed: bool
    output: str
    in_setup: bool


class Checker:
    """It remembers its runs, so that a commit which has passed is not checked again while it waits."""

    def __init__(self, home: str, team: Calls, tell: Callable[[Event], None], watching: "Watching") -> None:
        self._home = home
        self._team = team
        self._tell = tell
        self._watching = watching
        self.outcomes: list[Outcome] = []
        self.count = 0
        """How many times verify has run."""

    def runs(self, commits: Sequence[str]) -> list[search.Run]:
        prefixes = {commit: prefix for prefix, commit in enumerate(commits)}
        return [search.Run(prefixes[each.commit], each.passed) for each in self.outcomes if each.commit in prefixes]

    def last(self, commit: str) -> Outcome | None:
        return next((each for each in reversed(self.outcomes) if each.commit == commit), None)

    def evidence(self, commit: str) -> str:
        """The output of the last two runs, if they differ in more than numbers: either may have been a flake."""
        outputs = [each.output for each in self.outcomes if each.commit == commit][-2:]
        if len({re.sub(r"\d+", "", each) for each in outputs}) == 1:
            return outputs[-1]
        return "\n\nThe next run ended:\n".join(each[-_HALF_THE_EVIDENCE:] for each in outputs)

    def check(self, workspace: "results.Workspace", base: str, tip: str, commit: str, cards: list[str]) -> Outcome:
        before = self.last(commit)
        self._team.check(state="running", base=base, commit=tip, cards=[*cards])
        self._tell(Event("checking", cards, base))
        try:
            outcome = self._run(workspace, commit)
        finally:
            self._team.check(state="ended", base=base, commit=tip)
        self.outcomes.append(outcome)
        self._tell(Event("passed" if outcome.passed else "failed", cards, base, output=outcome.output))
        if outcome.passed and before and not before.passed:
            self._team.check(state="flaky", base=base, commit=tip, cards=[*cards], text=before.output)
            self._tell(Event("flaky", cards, base, output=before.output))
        return outcome

    def _run(self, workspace: "results.Workspace", commit: str) -> Outcome:
        verify = workspace["verify"]
        assert verify
        worktree = making.clean_at(self._home, WORKTREE, commit)
        if failed := setup.prepare(worktree, workspace, **self._watching):
            return Outcome(commit, False, failed.tail, in_setup=True)
        self.count += 1
        environ = worktree.environ(workspace)
        code, tail = commands.run(verify, worktree.path, environ, workspace["limit"], **self._watching)
        output = f"{tail.rstrip()}\n`{gist(verify, 200)}` failed with exit {code}".lstrip() if code else tail
        return Outcome(commit, not code, output, in_setup=False)
