"""The commit graph of the base and some other commits, from their common ancestor on."""

from collections.abc import Iterable
from functools import cached_property

from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace.landed import objects


class History:
    """Read by three git processes, however many commits there are. Those that this clone lacks are left out."""

    def __init__(self, folder: str, tip: str, commits: Iterable[str]) -> None:
        self.folder = folder
        # Sorted newest first, the search for the common ancestor passes over the history only once.
        listing = ["rev-list", "--no-walk=sorted", "--ignore-missing", "--stdin"]
        self._named = objects.ask(folder, *listing, lines={tip, *commits}).split()
        if tip not in self._named:
            raise Refusal("git.failed", f"git cannot read the base's commit {tip} in {folder}", "git fsck")
        self._floor = objects.common_ancestor(folder, self._named)
        wanted = [*self._named, *([f"^{self._floor}^@"] if self._floor else [])]
        listed = objects.ask(folder, "rev-list", "--parents", "--topo-order", "--reverse", "--stdin", lines=wanted)
        self._parents = {commit: parents for commit, *parents in map(str.split, listed.splitlines())}
        """Every commit comes after its parents."""

        self.line = [tip]
        """The base's first-parent line, oldest first."""
        while (parents := self._parents[self.line[-1]]) and parents[0] in self._parents:
            self.line.append(parents[0])
        self.line.reverse()

        self.position: dict[str, int] = {}
        """For each commit that the base has, the index in `line` of the one that brought it."""
        for index, commit in enumerate(self.line):
            brought = [commit]
            while brought:
                if (each := brought.pop()) in self._parents and each not in self.position:
                    self.position[each] = index
                    brought += self._parents[each]

    def knows(self, commit: str) -> bool:
        return commit in self._parents

    def merged_by(self, commit: str) -> str | None:
        return self.line[self.position[commit]] if commit in self.position else None

    def unmerged(self) -> set[str]:
        return self._parents.keys() - self.position.keys()

    def fork(self, commit: str) -> str | None:
        """The merge base of the commit and the base: the newest of its ancestors that the base has."""
        return commit if commit in self.position else self._forks.get(commit)

    def contains(self, commit: str, ancestor: str) -> bool:
        """Whether `ancestor`, one of the commits that the history was read for, is `commit` or comes before it."""
        return bool(self._ancestors.get(commit, 0) & self._bits.get(ancestor, 0))

    def sees(self, commit: str, *others: str) -> bool:
        """Whether this clone has the commit, and all that happened to the base and to `others` since it forked."""
        if not self.knows(commit):
            return False
        reached = self._ancestors[self.line[-1]] | self._ancestors[commit]
        for other in others:
            reached |= self._ancestors[other]
        before_fork = self._ancestors.get(self.fork(commit) or "", 0)
        return not any(self._bits[root] & reached & ~before_fork for root in self._roots) or not self._is_shallow

    @cached_property
    def _roots(self) -> list[str]:
        """The commits with no parent. In a shallow clone they may hide any history."""
        return [commit for commit, parents in self._parents.items() if not parents]

    @cached_property
    def _is_shallow(self) -> bool:
        return objects.ask(self.folder, "rev-parse", "--is-shallow-repository") == "true"

    @cached_property
    def _bits(self) -> dict[str, int]:
        return {commit: 1 << index for index, commit in enumerate({*self._named, *self._roots})}

    @cached_property
    def _ancestors(self) -> dict[str, int]:
        """For each commit, the bits of itself and its ancestors."""
        found: dict[str, int] = {}
        for commit, parents in self._parents.items():
            found[commit] = self._bits.get(commit, 0)
            for parent in parents:
                found[commit] |= found.get(parent, 0)
        return found

    @cached_property
    def _forks(self) -> dict[str, str]:
        order = {commit: index for index, commit in enumerate(self._parents)}
        found: dict[str, str] = {}
        for commit, parents in self._parents.items():
            if commit not in self.position:
                forks = [fork for each in parents if (fork := each if each in self.position else found.get(each))]
                if forks:
                    found[commit] = max(forks, key=order.__getitem__)
        return found
