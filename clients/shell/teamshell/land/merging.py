"""Merge commits, made without a worktree or an index."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import gist
from teamrpc.workspace import git, merges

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
    brought = git.beyond(root, tip, commits)
    former = git.output(root, "rev-list", "--walk-reflogs", f"refs/heads/{base}", "--").split()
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

    @cached_property
    def _signing(self) -> list[str]:
        """`commit-tree` does not read this setting by itself."""
        is_on = git.output(self._root, "config", "--type=bool", "--default=false", "commit.gpgSign") == "true"
        return ["--gpg-sign"] if is_on else []

    def merge(self, onto: str, commit: str, message: str) -> Merge:
        if (key := (onto, commit, message)) not in self._made:
            self._made[key] = self._merge(*key)
        return self._made[key]

    def _merge(self, onto: str, commit: str, message: str) -> Merge:
        tree, conflicts, is_clean = merges.merge(self._root, onto, commit, with_drivers=True)
        if not is_clean:
            return Merge(None, conflicts)
        if tree == self._tree(onto) and git.contains(self._root, onto, commit):
            return Merge(onto, [])
        made = git.run(self._root, "commit-tree", *self._signing, "-p", onto, "-p", commit, tree, input=message)
        if made.returncode:
            raise Refusal("land.merge", f"git could not commit its merge: {gist(made.stderr, 400)}")
        self._trees[made.stdout.strip()] = tree
        return Merge(made.stdout.strip(), [])

    def _tree(self, commit: str) -> str:
        if commit not in self._trees:
            self._trees[commit] = git.output(self._root, "rev-parse", f"{commit}^{{tree}}")
        return self._trees[commit]
