"""The lander's checks: those that are running, each in a worktree of its own, and the outcomes of those that ran."""

import re
from bisect import insort
from collections import deque
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from teamrpc.protocol.calls import Calls
from teamshell.land import search
from teamshell.land.check import Check, Outcome, Trial
from teamshell.land.events import Event

if TYPE_CHECKING:
    from teamrpc.protocol.results import Workspace

WORKTREES = (".land", ".land-2")
_HALF_THE_EVIDENCE = 1950
_TICK = 0.1
_TOO_MANY_FLAKES, _AMONG_PASSES = 4, 8


class Checker:
    """It remembers its runs, so that a commit which has passed is not checked again while it waits."""

    def __init__(
        self,
        home: str,
        team: Calls,
        tell: Callable[[Event], None],
        tick: Callable[[], None],
        has_news: Callable[[], bool],
        may_overlap: bool,
    ) -> None:
        """`tick` is called while a check runs, and may raise. `has_news` tells whether the queue has changed."""
        self._home, self._team, self._tell, self._tick, self._has_news = home, team, tell, tick, has_news
        self._running: dict[str, Check] = {}
        self._ended: SimpleQueue[Check] = SimpleQueue()
        self._shown: Trial | None = None
        """The board and the screen show one check, the newest."""
        self._flakes = deque[bool](maxlen=_AMONG_PASSES)
        self.may_overlap = may_overlap
        self.outcomes: list[Outcome] = []
        self.count = 0
        """How many times verify has run."""

    def runs(self, commits: Sequence[str]) -> list[search.Run]:
        prefixes = {commit: prefix for prefix, commit in enumerate(commits)}
        outcomes = (each for each in self.outcomes if each.commit in prefixes)
        return [search.Run(prefixes[each.commit], each.passed, each.doubtful) for each in outcomes]

    def running(self, commits: Sequence[str]) -> list[str]:
        return [commit for commit in commits if commit in self._running]

    def last(self, commit: str) -> Outcome | None:
        return next((each for each in reversed(self.outcomes) if each.commit == commit), None)

    def evidence(self, commit: str) -> str:
        """The output of the last two runs, if they differ in more than numbers: either may have been a flake."""
        outputs = [each.output for each in self.outcomes if each.commit == commit][-2:]
        if len({re.sub(r"\d+", "", each) for each in outputs}) == 1:
            return outputs[-1]
        return "\n\nThe next run ended:\n".join(each[-_HALF_THE_EVIDENCE:] for each in outputs)

    def check(
        self, workspace: "Workspace", trials: Sequence[Trial], keep: Collection[str] = (), overlap: bool = False
    ) -> bool:
        """Start these checks, as far as there is room, and wait until one ends. False if there is none to wait for.

        All are abandoned but the first and those of `keep`. With `overlap` there is room for two,
        and a change in the queue also ends the wait.
        """
        self.abandon(but={*(trial.commit for trial in trials[:1]), *keep})
        room = WORKTREES if overlap else WORKTREES[:1]
        for trial in trials:
            if running := self._running.get(trial.commit):
                running.trial = trial  # Its first cards may have landed.
            elif len(self._running) < len(room):
                free = next(name for name in room if all(each.worktree != name for each in self._running.values()))
                self._running[trial.commit] = Check(self._home, free, workspace, trial, overlap, self._ended)
        if not self._running:
            return False
        self._show([*self._running.values()][-1].trial)
        while not (overlap and self._has_news()):
            with suppress(Empty):
                if (ended := self._ended.get(timeout=_TICK)) in self._running.values():
                    self._record(ended)
                    break
            self._tick()
        return True

    def abandon(self, but: Collection[str] = ()) -> None:
        for each in [check for commit, check in self._running.items() if commit not in but]:
            self._close(each)
            self._tell(Event("abandoned", each.trial.cards, each.trial.base))

    def _show(self, trial: Trial) -> None:
        if trial != self._shown:
            self._shown = trial
            self._team.check(state="running", base=trial.base, commit=trial.tip, cards=[*trial.cards])
            self._tell(Event("checking", trial.cards, trial.base))

    def _close(self, check: Check) -> None:
        self._running.pop(check.trial.commit).close()
        self.count += check.has_verified
        self._shown = None
        if not self._running:
            self._team.check(state="ended", base=check.trial.base, commit=check.trial.tip)

    def _record(self, check: Check) -> None:
        self._close(check)
        (base, tip, commit, cards), outcome = check.trial, check.outcome()
        before = self.last(commit)
        insort(self.outcomes, outcome, key=lambda each: each.at)
        self._tell(Event("passed" if outcome.passed else "failed", cards, base, output=outcome.output))
        if outcome.passed:
            self._note_pass(is_flake=bool(before and not before.passed))
        if outcome.passed and before and not before.passed:
            self._team.check(state="flaky", base=base, commit=tip, cards=[*cards], text=before.output)
            self._tell(Event("flaky", cards, base, output=before.output))

    def _note_pass(self, is_flake: bool) -> None:
        """A card may add a test that cannot run twice at once, such as one with a fixed port."""
        self._flakes.append(is_flake)
        if self.may_overlap and sum(self._flakes) >= _TOO_MANY_FLAKES:
            self.may_overlap = False
            text = "checks often fail and then pass, so they now run one at a time: two may disturb each other"
            self._tell(Event("notice", [], text=text))
