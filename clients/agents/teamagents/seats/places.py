"""Getting the seats' worktrees ready, a few at a time, so that the first seat need not wait for the last."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace import branches
from teamrpc.workspace.checkout import Checkout
from teamshell.worktrees import making, setup
from teamshell.worktrees.commands import Ran

if TYPE_CHECKING:
    from teamrpc.protocol import results

_AT_ONCE = min(4, max(1, (os.cpu_count() or 1) // 2))


class Place(NamedTuple):
    worktree: making.Worktree
    failed_setup: Ran | None = None


def start_commit(home: str, base: str, template: str) -> str:
    """The commit at which new worktrees start, if cards can have their branches."""
    clone, folders = Checkout.require(home), accumulate(branches.folder(template).split("/"), os.path.join)
    if name := next((each for each in folders if clone.tip(each)), None):
        message = f"git cannot have branches named {template} beside the branch {name}"
        raise Refusal("up.branch", message, f"rename it (git branch -m {name} NEW), or change workspace.branch")
    if not (commit := clone.base_tip(base)):
        raise Refusal("up.base", f"{base} has no commit for a worktree to start from", "commit, or mend workspace.base")
    return commit


def adopt_worktrees(home: str, seats: "list[results.Seat]") -> None:
    """Mark as the seats' the worktrees that 0.1.0 left on `team/SEAT`, so that any seat can take over a card there."""
    for seat in seats:
        path = making.path_of(home, name := seat["name"])
        found = Checkout.innermost(path) if os.path.isfile(f"{path}/.git") else None
        if found and not found.is_a_seats and found.branch() == f"team/{name}":
            making.ensure(home, name, "HEAD", for_seat=True)


@contextmanager
def preparing(
    home: str, team: "results.Seats", workspace: "results.Workspace", seats: list[str]
) -> Iterator[Callable[[str], Place]]:
    """Give a function that waits for one seat's place. Set-up that is still running ends with the block."""
    if not team["worktrees"] or not seats:
        yield lambda _: Place(making.Worktree(home, Checkout.require(home)))
        return
    commit = start_commit(home, team["base"], workspace["branch"])
    stop, go_on = os.pipe()

    def prepare(seat: str) -> Place:
        worktree = making.ensure(home, seat, commit, for_seat=True)
        return Place(worktree, setup.prepare(worktree, workspace, stop=stop))

    pool = ThreadPoolExecutor(_AT_ONCE)
    try:
        places: dict[str, Future[Place]] = {seat: pool.submit(prepare, seat) for seat in seats}
        yield lambda seat: places[seat].result()
    finally:
        os.close(go_on)
        pool.shutdown(cancel_futures=True)
        os.close(stop)
