"""Trying set-up and verify on a fresh checkout of the base, since a fault there would spoil every card."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TYPE_CHECKING, Literal, TypeVar

import psutil

from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import gist, lines
from teamrpc.workspace.checkout import Checkout
from teamshell.land import checking, lander
from teamshell.shell import Shell
from teamshell.worktrees import commands, making, reviews, setup
from teamshell.worktrees.making import Worktree

if TYPE_CHECKING:
    from teamrpc.protocol import results

T = TypeVar("T")
Pair = Literal["had room", "was cramped", "clashed"]
"""How two runs of verify at once went: they passed with processor time to spare, or without; or they failed."""

_SHOWN_OUTPUT = 15
_BUSIEST_PERCENT = 75
_NEGLIGIBLE_SECONDS = 10
"""So short a check costs an agent little, even if a second one slows it."""


def try_base(
    shell: Shell,
    home: str,
    commit: str,
    workspace: "results.Workspace",
    way_past: str,
    may_be_red: bool = False,
    twice: bool = False,
) -> Pair | None:
    """`way_past` is how the caller's user starts on a red base all the same. `twice` also tries two runs at once."""
    base, verify = workspace["base"], None if may_be_red else workspace["verify"]
    if not (
        steps := " and ".join(name for name, given in (("set-up", workspace["setup"]), ("verify", verify)) if given)
    ):
        return None
    shell.say([] if shell.as_json else [f"trying {steps} on a fresh checkout of {base}"])

    def set_up(worktree: Worktree, stop: int | None = None) -> commands.Ran | None:
        return setup.prepare(worktree, workspace, stop=stop)

    def run(worktree: Worktree, stop: int | None = None) -> commands.Ran:
        return commands.run(verify or "", worktree.path, worktree.environ(workspace), workspace["limit"], stop=stop)

    with _worktrees(home, commit, twice and bool(verify)) as worktrees:
        if len(worktrees) > 1:
            _at_once(set_up, worktrees)  # Where this fails, it may only be for running twice at once.
        if failed := next(filter(None, map(set_up, worktrees)), None):
            raise Refusal("run.setup", f"{base} cannot be set up{_shown(shell, failed.tail)}", "mend workspace.setup")
        first, pair = worktrees[0], _try_pair(run, worktrees) if len(worktrees) > 1 else None
        # One red run may be a flake.
        if verify and pair in (None, "clashed") and run(first).code and (failed := run(first)).code:
            message = f"tasks.verify fails on a fresh checkout of {base}, with exit {failed.code}"
            raise Refusal(
                "run.red-base",
                message + _shown(shell, failed.tail),
                "if it passes in your own, commit what is missing, or have workspace.setup install it",
                f"{way_past} if a card is to mend it",
            )
        if changed := first.checkout.state()["changed"]:
            message = f"{steps} left files that every agent would commit: {gist(', '.join(changed), 300)}"
            raise Refusal("run.litter", message, "commit a .gitignore that names them", "keep them from changing")
    return pair


@contextmanager
def _worktrees(home: str, commit: str, twice: bool) -> Iterator[list[Worktree]]:
    """A pair is the lander's own, which then needs no set-up later. If a lander is running, one worktree will do."""
    if twice:
        with lander.lock(Checkout.require(home)) as is_ours, ThreadPoolExecutor() as threads:
            if is_ours:
                yield list(threads.map(lambda name: making.clean_at(home, name, commit), checking.WORKTREES))
                return
    with reviews.borrowed(home, commit) as worktree:
        yield [worktree]


def _try_pair(run: Callable[[Worktree, int], commands.Ran], worktrees: Sequence[Worktree]) -> Pair:
    for _ in range(2):
        psutil.cpu_percent()  # Its next call tells of the time since this one.
        began = time.monotonic()
        if not any(codes := [each.code for each in _at_once(run, worktrees)]):
            has_room = psutil.cpu_percent() < _BUSIEST_PERCENT or time.monotonic() - began < _NEGLIGIBLE_SECONDS
            return "had room" if has_room else "was cramped"
        if all(codes):  # Only a single failure is likely to be a flake.
            break
    return "clashed"


def _at_once(work: Callable[[Worktree, int], T], worktrees: Sequence[Worktree]) -> list[T]:
    """`work` also gets a descriptor that becomes readable at Ctrl-C."""
    stop, go_on = os.pipe()
    with open(stop), ThreadPoolExecutor() as threads, open(go_on, "w"):
        return list(threads.map(lambda worktree: work(worktree, stop), worktrees))


def _shown(shell: Shell, output: str) -> str:
    """Print the end of the output; or for --json, return it as the end of a message."""
    shell.warn(lines(output)[-_SHOWN_OUTPUT:] if output.strip() else [])
    return f": {gist(output[-400:], 400)}" if shell.as_json and output.strip() else ""
