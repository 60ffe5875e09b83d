"""Running a verify command: on the submitted work, with its output streaming, and never past its time limit."""

import codecs
import os
import select
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from teamrpc.protocol.refusal import Cancelled, Refusal
from teamrpc.protocol.text import gist, lines
from teamrpc.protocol.times import span
from teamrpc.workspace import git
from teamrpc.workspace.environment import without_repository, without_tokens
from teamshell.shell import Shell

if TYPE_CHECKING:
    from teamrpc.protocol import results

TIMED_OUT = 124
_TAIL = 4000


def check(shell: Shell, run: "results.Run") -> tuple[int, str, str | None]:
    """Run what the board has asked for, on the submitted work: the exit code, the output's end, and the commit."""
    worktree, commit = run["worktree"], run["commit"]
    if worktree and os.path.isabs(worktree) and os.path.exists(f"{worktree}/.git"):
        head = git.commit_of(worktree)
        if not commit:
            return *_execute(shell, run, worktree), head
        if head == commit and not git.uncommitted(worktree):
            code, tail = _execute(shell, run, worktree)
            # A seat that awaits its review is free, and may have gone on to its next card meanwhile.
            if not git.run(worktree, "diff", "--quiet", commit, "--").returncode:
                return code, tail, commit
            shell.warn([f"{worktree} changed during the run, so that result does not count"])
    if not commit:
        message = f"the work cannot be checked here: {worktree} is not on this machine"
        raise Refusal(f"{shell.command}.work", message, "run it where the work is")
    with _temporary_worktree(shell, commit) as folder:
        return *_execute(shell, run, folder), commit


@contextmanager
def _temporary_worktree(shell: Shell, commit: str) -> Iterator[str]:
    """A worktree that the repository does not list, since a sandbox keeps that list read-only."""
    root = shell.checkout.root
    if not git.commit_of(root, commit):
        _fetch(shell, root, commit)
    with tempfile.TemporaryDirectory(prefix="team-review-", ignore_cleanup_errors=True) as scratch:
        work, own, common = Path(scratch, "work"), Path(scratch, "git"), shell.checkout.common_dir
        work.mkdir()
        own.mkdir()
        (work / ".git").write_text(f"gitdir: {own}\n")
        (own / "commondir").write_bytes(os.fsencode(f"{common}\n"))
        (own / "HEAD").write_text(f"{git.commit_of(root, commit)}\n")
        if os.path.isdir(f"{common}/reftable"):  # In that format, a worktree's HEAD is in a table of its own.
            (own / "reftable").mkdir()
            git.output(str(work), "update-ref", "--no-deref", "--end-of-options", "HEAD", commit)
        git.output(str(work), "read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD")
        yield str(work)


def _fetch(shell: Shell, root: str, commit: str) -> None:
    """From the clone's own remotes: nothing on a card chooses where git connects to."""
    faults = []
    for remote in git.output(root, "remote").split():
        shell.warn([f"fetching {commit[:12]} from {remote}"])
        # Its branches first, since a server need not hand out a commit by its id.
        branches = git.run(root, "fetch", "--quiet", "--no-tags", "--end-of-options", remote)
        if branches.returncode:
            faults.append(f"{remote} could not be fetched: {gist(branches.stderr, 200)}")
        elif commit.isalnum() and not git.commit_of(root, commit):
            git.run(root, "fetch", "--quiet", "--no-tags", "--end-of-options", remote, commit)
        if git.commit_of(root, commit):
            return
    why = "; ".join(faults) or "it has not been pushed"
    message = f"the work cannot be checked here: commit {commit[:12]} is not in this clone, and {why}"
    raise Refusal(f"{shell.command}.work", message, "have its holder push it, or run this where the work is")


def _execute(shell: Shell, run: "results.Run", folder: str) -> tuple[int, str]:
    """The exit code, and the end of the output. Nothing that the command started outlives it."""
    command, limit, source = run["command"], run["limit"], run["source"]
    shell.warn([f"running `{gist(command, 300)}` in {folder}"])
    signals, deadline = shell.catch_stop_signals(), time.monotonic() + limit
    environ = without_repository(without_tokens(os.environ, source))
    process = subprocess.Popen(
        command,
        shell=True,
        cwd=folder,
        env={name: value for name, value in environ.items() if not name.startswith("TEAM_")},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    assert process.stdout
    output, tail, ended = process.stdout.fileno(), "", False
    decode = codecs.getincrementaldecoder("utf-8")("replace").decode
    try:
        while (left := deadline - time.monotonic()) > 0:
            if not ended and process.poll() is not None:
                _end_group(process)  # A child left in the background would keep the pipe open.
                ended = True
            ready = select.select([signals, output], [], [], min(left, 0.05))[0]
            if signals in ready:
                raise Cancelled(f"{shell.command}.cancelled", "stopped; nothing was recorded")
            if data := os.read(output, 65536) if ready else b"":
                text = _plain(decode(data))
                tail = (tail + text)[-_TAIL:]
                if not shell.as_json:
                    print(text, end="", file=sys.stderr, flush=True)
            elif ended:
                return (process.returncode if process.returncode >= 0 else 128 - process.returncode), tail
            elif ready:
                time.sleep(0.005)
    finally:
        _end_group(process)
        process.stdout.close()
    shell.warn([notice := f"ended after {span(limit)} (board.verify-limit)"])
    return TIMED_OUT, f"{tail}\n{notice}"


def _plain(text: str) -> str:
    """The output is the holder's text too, so it does not get to drive the reviewer's terminal."""
    return "\n".join("".join(lines(line)) for line in text.replace("\r\n", "\n").replace("\r", "\n").split("\n"))


def _end_group(process: "subprocess.Popen[bytes]") -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
