"""Fetching and pushing the branch that the base follows."""

import shlex
import time
from typing import TYPE_CHECKING

from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace import git
from teamshell import remotes

if TYPE_CHECKING:
    from teamshell.worktrees.commands import Watching

_EVERY = 55
"""Seconds before the remote is asked the same thing again. Every change on the board wakes a watching lander."""


class Upstream:
    def __init__(self, root: str, base: str, watching: "Watching") -> None:
        self._root = root
        self._base = base
        self._watching = watching
        fields = "--format=%(upstream:remotename) %(upstream:remoteref) %(upstream) %(upstream:short)"
        found = git.output(root, "for-each-ref", fields, f"refs/heads/{base}").split()
        if len(found) != 4 or found[0] == ".":
            way_out = f"git push --set-upstream REMOTE {shlex.quote(base)}"
            raise Refusal("land.upstream", f"{base} has no upstream to push to", way_out)
        self._remote, self._branch, self._tracking, self.name = found
        self._fetched_for: set[str] = set()
        self._next_fetch = 0.0
        self._fetch_fault: str | None = None
        self._refusal: tuple[float, str, str | None] = (0.0, "", None)
        """When a push was last refused, of which commit, and why."""

    def fetch_if_due(self, queued: set[str]) -> None:
        """Now and then, and for each new submission."""
        if not queued <= self._fetched_for or time.monotonic() > self._next_fetch:
            self._fetch()
        self._fetched_for = queued
        if self._fetch_fault:
            raise Refusal("land.upstream", f"{self.name} could not be fetched: {self._fetch_fault}")

    def _fetch(self) -> None:
        self._fetch_fault = remotes.fetch(
            self._root, self._remote, f"+{self._branch}:{self._tracking}", **self._watching
        )
        self._next_fetch = time.monotonic() + _EVERY

    def tip(self) -> str:
        """As last fetched. Refused if the upstream has dropped commits of the base, which a push would restore."""
        tip = git.output(self._root, "rev-parse", "--verify", f"{self._tracking}^{{commit}}")
        shared = git.run(self._root, "merge-base", "--fork-point", self._tracking, f"refs/heads/{self._base}")
        if (commit := shared.stdout.strip()) and not git.contains(self._root, tip, commit):
            message = f"{self.name} was rewritten, and has lost {commit[:12]}, which {self._base} has"
            raise Refusal("land.upstream", message, f"on {self._base}, git pull --rebase; or push it again yourself")
        return tip

    def push(self, commit: str) -> bool:
        """False if the upstream has moved, so that there is more to merge."""
        before, (when, refused, fault) = self.tip(), self._refusal
        if refused != commit or time.monotonic() - when > _EVERY:
            fault = remotes.push(self._root, self._remote, commit, self._branch, **self._watching)
            if not fault:
                # Git does this too, but only warns if it cannot, and the same push would then be made for ever.
                git.output(self._root, "update-ref", self._tracking, commit)
                return True
            self._fetch()
            if self.tip() != before:
                return False
            self._refusal = (time.monotonic(), commit, fault)
        way_out = "if the branch is protected, set workspace.base to an integration branch"
        raise Refusal("land.upstream", f"the push to {self.name} was refused: {fault}", way_out)
