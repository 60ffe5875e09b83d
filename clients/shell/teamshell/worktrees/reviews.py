"""A worktree in which to check one commit, which no other review is using."""

import fcntl
import itertools
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace.checkout import Checkout
from teamshell.worktrees import listing, making, notes
from teamshell.worktrees.making import Worktree

_CACHES = {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".DS_Store"}


@contextmanager
def borrowed(home: str, commit: str) -> Iterator[Worktree]:
    """One that earlier reviews have left; or, in a sandbox, which cannot write those, a temporary one."""
    with ExitStack() as until_returned:
        try:
            worktree = making.clean_at(home, _free_name(home, until_returned), commit)
        except (OSError, Refusal):
            scratch = tempfile.TemporaryDirectory(prefix="team-review-", ignore_cleanup_errors=True)
            worktree = _unlisted(home, os.path.realpath(until_returned.enter_context(scratch)), commit)
        yield worktree


def _free_name(home: str, until_returned: ExitStack) -> str:
    os.makedirs(f"{home}/{making.FOLDER}", exist_ok=True)
    for name in (f".review-{number}" for number in itertools.count(1)):
        lock = until_returned.enter_context(open(f"{making.path_of(home, name)}.lock", "a"))  # noqa: SIM115
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
        except BlockingIOError:
            continue
    return name


def _unlisted(home: str, scratch: str, commit: str) -> Worktree:
    """A worktree that the repository does not list, since a sandbox keeps that list read-only."""
    work, own, common = f"{scratch}/work", f"{scratch}/git", Checkout.require(home).common_dir
    os.mkdir(work)
    os.mkdir(own)
    notes.write(work, ".git", f"gitdir: {own}\n")
    notes.write(own, "commondir", f"{common}\n")
    notes.write(own, "HEAD", f"{commit}\n")
    if os.path.isdir(f"{common}/reftable"):  # In that format, a worktree's HEAD is in a table of its own.
        os.mkdir(f"{own}/reftable")
    making.check_out(work, commit)
    return Worktree(home, Checkout(work, own))


def lacking(worktree: Worktree, authors: str) -> list[str]:
    """The ignored files and folders of the author's worktree that this one lacks, less caches that no test needs."""
    found: dict[str, None] = {}
    for name in listing.files(authors, "--others", "--ignored", "--exclude-standard", f":(exclude){making.FOLDER}"):
        if _CACHES.isdisjoint(parts := name.rstrip("/").split("/")):
            paths = itertools.accumulate(parts, os.path.join)
            if first := next((path for path in paths if not os.path.lexists(f"{worktree.path}/{path}")), None):
                found[first] = None
    return list(found)
