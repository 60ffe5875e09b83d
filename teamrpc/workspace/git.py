"""The few questions that only git can answer."""

import os
import subprocess
from typing import TypedDict

from teamrpc.protocol.refusal import Refusal

# These would point git away from the folder that it is asked about.
_REDIRECTS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


def run(folder: str, *arguments: str, input: str = "") -> subprocess.CompletedProcess[str]:
    """Run git with no hook or monitor, since an agent could have written those."""
    safe = ["--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"]
    try:
        return subprocess.run(
            ["git", "-C", folder, *safe, *arguments],
            input=input,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env={name: value for name, value in os.environ.items() if name not in _REDIRECTS},
        )
    except OSError as error:
        raise Refusal("git.missing", f"git could not be started: {error.strerror}", "install git") from None


def output(folder: str, *arguments: str, input: str = "") -> str:
    done = run(folder, *arguments, input=input)
    if done.returncode:
        raise Refusal("git.failed", f"git {arguments[0]} failed in {folder}: {done.stderr.strip()}", "git status")
    return done.stdout.rstrip("\n")


def commit_of(folder: str, name: str = "HEAD") -> str | None:
    found = run(folder, "rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}")
    return found.stdout.strip() or None


def uncommitted(folder: str) -> list[str]:
    return [line[3:] for line in output(folder, "status", "--porcelain", "--untracked-files=normal").splitlines()]


class WorktreeState(TypedDict):
    commit: str | None
    changes: int
    """How many paths have uncommitted changes."""
    changed: list[str]
    """The first of those paths."""


def state(folder: str) -> WorktreeState:
    changed = uncommitted(folder)
    return {"changes": len(changed), "changed": changed[:20], "commit": commit_of(folder)}


def contained(folder: str, name: str, commits: list[str]) -> set[str]:
    """Those of `commits` that the branch or commit `name` contains."""
    tip = commit_of(folder, name)
    if not tip or not commits:
        return set()
    described = output(folder, "cat-file", "--batch-check", input="\n".join(commits) + "\n").splitlines()
    known = {line.split()[0] for line in described if line.split()[1] == "commit"}
    return known - set(output(folder, "rev-list", "--stdin", input="\n".join([f"^{tip}", *known]) + "\n").split())
