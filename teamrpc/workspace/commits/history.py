"""The commits that a branch adds to the base, with what it takes to tell which card each belongs to."""

import re
from hashlib import sha256
from typing import TypedDict

from teamrpc.workspace import git

_MOST_COMMITS = 1000
_MAKES_A_COMMIT = r"commit|cherry-pick|revert|am|(rebase|pull).* \((pick|reword|edit|squash|fixup|continue)\)"


class Commit(TypedDict):
    id: str
    parents: list[str]
    mark: str
    """A digest by which it is still known after a rebase: of its branch, author's time, subject and paths."""
    made_here: bool
    """It was made in this worktree, rather than merged into it."""


def since(folder: str, tip: str, branch: str | None, others: list[str | None]) -> list[Commit]:
    """The commits of `tip` that none of the `others` has, newest first."""
    options = ["--topo-order", f"--max-count={_MOST_COMMITS}", "--name-only", "--no-renames", "--no-show-signature"]
    listed = ["--format=%x00%H %P%n%at %s", "--ignore-missing", tip, "--not", *filter(None, others), "--"]
    entries = git.output(folder, "log", *options, *listed).split("\0")[1:]
    made = _made_here(folder) if entries else set()
    commits: list[Commit] = []
    for entry in entries:
        ids, _, traits = entry.partition("\n")
        id, *parents = ids.split()
        mark = sha256(ascii([branch, traits.strip()]).encode()).hexdigest()[:24]
        commits.append({"id": id, "parents": parents, "mark": mark, "made_here": id in made})
    return commits


def _made_here(folder: str) -> set[str]:
    options = ["--walk-reflogs", f"--max-count={10 * _MOST_COMMITS}", "--no-show-signature", "--format=%H %gs"]
    entries = (line.partition(" ") for line in git.output(folder, "log", *options, "HEAD", "--").split("\n"))
    return {id for id, _, action in entries if re.match(_MAKES_A_COMMIT, action)}
