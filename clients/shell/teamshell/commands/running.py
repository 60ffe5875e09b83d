"""Running a verify command on the submitted work: in its author's worktree, or else in one that is set up for it."""

import os
import sys
from typing import TYPE_CHECKING, NamedTuple

from teamrpc.protocol.refusal import Cancelled, Refusal
from teamrpc.protocol.text import gist
from teamrpc.workspace import git
from teamrpc.workspace.checkout import Checkout
from teamshell.shell import Shell
from teamshell.worktrees import commands, making, reviews, setup

if TYPE_CHECKING:
    from teamrpc.protocol import results


class Checked(NamedTuple):
    code: int
    tail: str
    commit: str | None
    counts: bool = True
    """False if the files changed during the run, so that the result says nothing about the commit."""


def check(shell: Shell, run: "results.Run", *, in_place: bool = True) -> Checked:
    """Run what the board has asked for. With `in_place` off, the author's worktree is not used."""
    folder, commit, workspace = run["worktree"], run["commit"], shell.team.workspace()
    is_here = folder and os.path.isabs(folder) and os.path.exists(f"{folder}/.git")
    authors = Checkout.innermost(folder) if folder and is_here else None
    home = making.home_of(shell.checkout, workspace)
    try:
        if authors and in_place:
            head = authors.head()
            if not commit or (head == commit and not git.uncommitted(authors.root)):
                ran = _verify(shell, run, making.Worktree(home, authors), workspace)
                # A seat that awaits its review is free, and may have gone on to its next card meanwhile.
                if has_changed := bool(commit and git.run(authors.root, "diff", "--quiet", commit, "--").returncode):
                    shell.warn([f"{authors.root} changed during the run, so that result does not count"])
                return Checked(*ran, head, counts=not has_changed)
        if not commit:
            message = f"the work cannot be checked here: {folder} is not on this machine"
            raise Refusal(f"{shell.command}.work", message, "run it where the work is")
        with reviews.borrowed(home, _in_this_clone(shell, home, commit)) as worktree:
            _set_up(shell, worktree, workspace)
            ran = _verify(shell, run, worktree, workspace)
            if ran.code and authors and not workspace["setup"]:
                _require_ignored_files(shell, worktree, authors.root)
            return Checked(*ran, commit)
    except Cancelled as stopped:
        raise Cancelled(f"{shell.command}.cancelled", stopped.message) from None


def _verify(
    shell: Shell, run: "results.Run", worktree: making.Worktree, workspace: "results.Workspace"
) -> commands.Ran:
    shell.warn([f"running `{gist(run['command'], 300)}` in {worktree.path}"])
    return commands.run(run["command"], worktree.path, worktree.environ(workspace), run["limit"], **_watching(shell))


def _watching(shell: Shell) -> commands.Watching:
    def show(text: str) -> None:
        print(text, end="", file=sys.stderr, flush=True)

    return {"on_output": None if shell.as_json else show, "stop": shell.catch_stop_signals()}


def _set_up(shell: Shell, worktree: making.Worktree, workspace: "results.Workspace") -> None:
    if failed := setup.prepare(worktree, workspace, **_watching(shell)):
        said = failed.tail[-400:] if shell.as_json else failed.tail.splitlines()[-1]
        message = f"{worktree.path} could not be set up, so nothing was recorded: {gist(said, 400)}"
        raise Refusal(f"{shell.command}.setup", message, "have the owner mend workspace.setup, then run this again")


def _require_ignored_files(shell: Shell, worktree: making.Worktree, authors: str) -> None:
    """Refuse if verify may have failed only for lack of the author's ignored files, such as `node_modules`."""
    if names := reviews.lacking(worktree, authors):
        message = (
            f"verify failed, but in a worktree that lacks the author's {gist(git.readable(', '.join(names)), 200)}, "
            "so nothing was recorded"
        )
        repair = (
            "have the owner declare workspace.setup in the team file; or, if the work is at fault, `team reject` it"
        )
        raise Refusal(f"{shell.command}.not-set-up", message, repair)


def _in_this_clone(shell: Shell, home: str, commit: str) -> str:
    """The commit's full id, after fetching it if need be."""
    if found := git.commit_of(home, commit):
        return found
    from teamshell import remotes

    if why := remotes.fetch_commit(home, commit, lambda text: shell.warn([text]), stop=shell.catch_stop_signals()):
        message = f"the work cannot be checked here: commit {commit[:12]} is not in this clone, and {why}"
        raise Refusal(f"{shell.command}.work", message, "have its holder push it, or run this where the work is")
    return git.output(home, "rev-parse", "--verify", "--end-of-options", f"{commit}^{{commit}}")
