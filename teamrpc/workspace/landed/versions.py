"""The versions that the base has had of the cards' files, through renames."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import pairwise

from teamrpc.workspace.commits.diffs import Change, Changes
from teamrpc.workspace.landed import objects
from teamrpc.workspace.landed.history import History


class Versions:
    """A *step* is a pair of neighbouring commits on the base's first-parent line, numbered by the later one's place."""

    def __init__(self, history: History, forks: Collection[str], paths: Collection[str]) -> None:
        self._history = history
        first = min(history.position[fork] for fork in forks)
        self._steps = {pair: index for index, pair in enumerate(pairwise(history.line[first:]), first + 1)}
        # A card may have forked from a side of the base's history. Its first step is then the merge of that side.
        entries = [self._entry(fork) for fork in forks]
        self._diffs: dict[tuple[str, str], Changes] = defaultdict(dict)
        # Finding renames is slow, so it is done only for steps that delete a wanted file. New names go round again.
        wanted, known = set(paths), set[str]()
        while wanted:
            known |= wanted
            deleting = []
            for pair, changes in objects.diffs(history.folder, [*self._steps, *entries], wanted).items():
                if ours := {path: change for path, change in changes.items() if path in wanted}:
                    self._diffs[pair] = ours | self._diffs[pair]
                    deleting += [pair] if any(not change.after for change in ours.values()) else []
            wanted = set()
            for pair, changes in objects.diffs(history.folder, deleting, renames=True).items():
                self._diffs[pair] = changes
                moves = [change for path, change in changes.items() if path in known and not change.after]
                wanted |= {change.other_path for change in moves if change.other_path} - known
        self._touching: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for pair in filter(self._diffs.__contains__, self._steps):
            for path in self._diffs[pair]:
                self._touching[path].append(pair)

    def _entry(self, fork: str) -> tuple[str, str]:
        return fork, self._history.line[self._history.position[fork]]

    def since(self, fork: str, path: str, staying: Collection[str]) -> Iterator[tuple[int, str, Change]]:
        """Each change of the file after `fork`, with its place in the base's line, and the file's name from then on.

        The file is followed to a new name, unless that is one of `staying`.
        """
        position, entry = self._history.position[fork], self._entry(fork)
        steps = [(position, entry)] if path in self._diffs.get(entry, ()) else []
        steps = self._after(position, path) + steps
        while steps:
            position, pair = steps.pop()
            change = self._diffs[pair][path]
            if not change.after and change.other_path and change.other_path not in staying:
                path = change.other_path
                change, steps = Change(change.before, self._diffs[pair][path].after), self._after(position, path)
            yield position, path, change

    def _after(self, position: int, path: str) -> list[tuple[int, tuple[str, str]]]:
        """The later steps that touch the path, last first."""
        return [(self._steps[pair], pair) for pair in reversed(self._touching[path]) if self._steps[pair] > position]
