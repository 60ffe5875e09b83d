"""Trying set-up and verify on a fresh checkout of the base, since a fault there would spoil every card."""

from functools import partial
from typing import TYPE_CHECKING

from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import gist, lines
from teamshell.shell import Shell
from teamshell.worktrees import commands, reviews, setup

if TYPE_CHECKING:
    from teamrpc.protocol import results

_SHOWN_OUTPUT = 15


def try_base(
    shell: Shell, home: str, commit: str, workspace: "results.Workspace", way_past: str, may_be_red: bool = False
) -> None:
    """`way_past` is how the caller's user starts on a red base all the same."""
    base, verify = workspace["base"], None if may_be_red else workspace["verify"]
    if not (
        steps := " and ".join(name for name, given in (("set-up", workspace["setup"]), ("verify", verify)) if given)
    ):
        return
    shell.say([] if shell.as_json else [f"trying {steps} on a fresh checkout of {base}"])
    with reviews.borrowed(home, commit) as worktree:
        if failed := setup.prepare(worktree, workspace):
            raise Refusal("run.setup", f"{base} cannot be set up{_shown(shell, failed.tail)}", "mend workspace.setup")
        if verify:
            run = partial(commands.run, verify, worktree.path, worktree.environ(workspace), workspace["limit"])
            if run().code and (failed := run()).code:  # One red run may be a flake.
                message = f"tasks.verify fails on a fresh checkout of {base}, with exit {failed.code}"
                raise Refusal(
                    "run.red-base",
                    message + _shown(shell, failed.tail),
                    "if it passes in your own, commit what is missing, or have workspace.setup install it",
                    f"{way_past} if a card is to mend it",
                )
        if changed := worktree.checkout.state()["changed"]:
            message = f"{steps} left files that every agent would commit: {gist(', '.join(changed), 300)}"
            raise Refusal("run.litter", message, "commit a .gitignore that names them", "keep them from changing")


def _shown(shell: Shell, output: str) -> str:
    """Print the end of the output; or for --json, return it as the end of a message."""
    shell.warn(lines(output)[-_SHOWN_OUTPUT:] if output.strip() else [])
    return f": {gist(output[-400:], 400)}" if shell.as_json and output.strip() else ""
