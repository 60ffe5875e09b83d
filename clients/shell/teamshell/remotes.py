"""Talking to git's remotes: with a time limit and no terminal, so that no prompt can hold up the night."""

import os
import shlex
from collections.abc import Callable
from typing import Unpack

from teamrpc.protocol.text import gist
from teamrpc.workspace import git
from teamrpc.workspace.environment import without_repository
from teamshell.worktrees import commands
from teamshell.worktrees.commands import Watching

_PATIENCE = 600
_ONLY_THIS = ("--quiet", "--recurse-submodules=no")


def fetch(root: str, remote: str, *wanted: str, **watching: Unpack[Watching]) -> str | None:
    """Return what went wrong, or None."""
    return _git(root, "fetch", *_ONLY_THIS, "--no-tags", "--", remote, *wanted, **watching)


def push(root: str, remote: str, commit: str, branch: str, **watching: Unpack[Watching]) -> str | None:
    """Return what went wrong, or None."""
    # Git LFS uploads its files from the pre-push hook. No hook runs here, so they are uploaded first.
    pattern, files = "^[^#].*[[:space:]]filter=lfs", ":(glob)**/.gitattributes"
    # A search that fails counts as a match.
    uses_lfs = git.run(root, "grep", "--quiet", "-E", pattern, commit, "--", files).returncode != 1
    if uses_lfs and (fault := _git(root, "lfs", "push", "--", remote, commit, **watching)):
        return f"its Git LFS files could not be uploaded: {fault}"
    return _git(root, "push", *_ONLY_THIS, "--no-follow-tags", "--", remote, f"{commit}:{branch}", **watching)


def fetch_commit(root: str, commit: str, say: Callable[[str], None], **watching: Unpack[Watching]) -> str | None:
    """Return why it could not be fetched, or None. Only the clone's own remotes are tried, never one a card names."""
    faults = []
    for remote in git.output(root, "remote").split():
        say(f"fetching {commit[:12]} from {remote}")
        # Its branches first, since a server need not hand out a commit by its id.
        if fault := fetch(root, remote, **watching):
            faults.append(f"{remote} could not be fetched: {gist(fault, 200)}")
        elif commit.isalnum() and not git.commit_of(root, commit):
            fetch(root, remote, commit, **watching)
        if git.commit_of(root, commit):
            return None
    return "; ".join(faults) or "it has not been pushed"


def _git(root: str, *arguments: str, **watching: Unpack[Watching]) -> str | None:
    command = shlex.join(["git", *git.NO_HOOKS, *arguments])
    code, tail = commands.run(command, root, without_repository(os.environ), _PATIENCE, **watching)
    if code == commands.TIMED_OUT:
        return "it did not answer"
    said = [line for line in tail.splitlines() if not line.startswith("hint:")]
    return gist(" ".join(said) or f"exit {code}", 400) if code else None
