"""A seat's worktree between two agents, and the signs of work in it. Each of these blocks, so it runs in a thread."""

import os
import time
from contextlib import suppress
from pathlib import Path

import psutil

from teamagents.seats import processes
from teamrpc.protocol.identity import ATTEMPT_PREFIX
from teamrpc.workspace import branches
from teamrpc.workspace.worktrees import switching
from teamshell.worktrees import listing
from teamshell.worktrees.making import Worktree

_STARTED_AT = time.time()


def clear_up_after_a_kill(worktree: Worktree, seat: str, branch_pattern: str) -> None:
    """The agent of a run that was killed is being ended by its watcher, which may not have got to it yet."""
    marks = set()
    for process in processes.working_in(worktree.path):
        with suppress(psutil.Error, OSError, KeyError):
            if (environ := process.environ())["TEAM_ID"].startswith(f"{ATTEMPT_PREFIX}{seat}:"):
                marks.add(environ[processes.MARK])
    if marks:
        processes.end(marks)
    _remove_old_ref_locks(worktree, branch_pattern)
    save(worktree)


def _remove_old_ref_locks(worktree: Worktree, branch_pattern: str) -> None:
    """Those of cards' branches and saved work. Git locks a ref for a moment, so one from before this run is dead."""
    refs = Path(worktree.checkout.common_dir, "refs")
    for lock in refs.rglob("*.lock"):
        kind, _, name = str(lock.relative_to(refs)).removesuffix(".lock").partition("/")
        is_ours = kind == "team" or (kind == "heads" and branches.card_of(branch_pattern, name))
        with suppress(FileNotFoundError):
            if is_ours and "~" not in name and lock.stat().st_mtime < _STARTED_AT:  # No ref's name has a `~`.
                lock.unlink()


def save(worktree: Worktree) -> None:
    _remove_locks(worktree)
    switching.put_aside(worktree.checkout)


def _remove_locks(worktree: Worktree) -> None:
    """Those of a git that was ended with its agent. If anybody still works in the worktree, they may be in use."""
    git_dir, common, branch = worktree.checkout.git_dir, worktree.checkout.common_dir, worktree.checkout.branch()
    locks = [
        f"{git_dir}/index.lock",
        f"{git_dir}/HEAD.lock",
        *([f"{common}/refs/heads/{branch}.lock"] if branch else []),
    ]
    if any(map(os.path.exists, locks)) and not any(map(_is_git, processes.working_in(worktree.path))):
        for lock in locks:
            Path(lock).unlink(missing_ok=True)


def _is_git(process: psutil.Process) -> bool:
    try:
        return process.name() == "git"
    except psutil.Error:
        return False


def changed_at(worktree: Worktree) -> float:
    """When a file that git does not ignore was last written, or a commit made; in seconds since 1970."""
    names = listing.files(worktree.path, "--cached", "--others", "--exclude-standard")
    times = [0.0]
    for path in (f"{worktree.checkout.git_dir}/logs/HEAD", *(f"{worktree.path}/{name}" for name in names)):
        with suppress(OSError):
            times.append(os.lstat(path).st_ctime)
    return max(times)
