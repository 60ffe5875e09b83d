"""Merge commits, made without a worktree or an index."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import gist
from teamrpc.workspace import git
from teamrpc.workspace.commits import merges
from teamshell.land.committing import Committer

OLDEST_GIT = (2, 38)
"""The first with `merge-tree --write-tree`."""


class Merge(NamedTuple):
    commit: str | None
    """None if they conflict. The first parent itself, if that has the other already."""
    conflicts: list[str]


def require_git(root: str) -> None:
    version = git.output(root, "version")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_GIT:
        message = f"landing needs git {OLDEST_GIT[0]}.{OLDEST_GIT[1]} or later, and this is {gist(version)}"
        raise Refusal("land.old-git", message, "upgrade git")


def taker(root: str, tip: str, commit: str) -> str:
    """The first of the base's own commits that has `commit`, which `tip` contains."""
    descendants = set(git.output(root, "rev-list", "--ancestry-path", f"{commit}..{tip}").split())
    line = git.output(root, "rev-list", "--first-parent", "--reverse", f"{commit}..{tip}").split()
    return next((each for each in line if each in descendants), commit)


def dropped(root: str, base: str, tip: str, commits: Sequence[str]) -> list[str]:
    """The former tips of the base, newest first, that it has lost by a reset or a rebase and `commits` still have."""
    former = git.output(root, "rev-list", "--walk-reflogs", f"refs/heads/{base}", "--").split()
    brought = git.beyond(root, tip, commits)
    return [commit for commit in former if commit in brought]


def message(card: str, title: str) -> str:
    """The title is kept to the first line, where git reads no trailer."""
    return f"Land #{card}: {gist(title, 200)}\n\nTeam-Card: {card}\n"


class Merger:
    """The same parents and message give the same commit each time, so that what is known of its checks still holds."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._made: dict[tuple[str, str, str], Merge] = {}
        self._trees: dict[str, str] = {}

    def merge(self, onto: str, commit: str, message: str, committer: Committer) -> Merge:
        if (key := (onto, commit, message)) not in self._made:
            self._made[key] = self._merge(*key, committer)
        return self._made[key]

    def _merge(self, onto: str, commit: str, message: str, committer: Committer) -> Merge:
        tree, conflicts, is_clean = merges.merge(self._root, onto, commit, with_drivers=True)
        if not is_clean:
            return Merge(None, conflicts)
        if tree == self._tree(onto) and git.contains(self._root, onto, commit):
            return Merge(onto, [])
        self._trees[made := committer.commit(tree, [onto, commit], message)] = tree
        return Merge(made, [])

    def _tree(self, commit: str) -> str:
        if commit not in self._trees:
            self._trees[commit] = git.output(self._root, "rev-parse", f"{commit}^{{tree}}")
        return self._trees[commit]
