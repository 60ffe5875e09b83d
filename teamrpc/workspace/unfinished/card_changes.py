"""The two commits between which a card's own changes lie."""

import os
from typing import TYPE_CHECKING, NamedTuple

from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace import git
from teamrpc.workspace.checkout import Checkout, inside
from teamrpc.workspace.commits import merges
from teamrpc.workspace.unfinished import saved, snapshot

if TYPE_CHECKING:
    from teamrpc.protocol.results import Work


class Changes(NamedTuple):
    old: str
    new: str
    base: str
    fork: str
    """The newest commit of the base that `new` has. It differs from `old` only for a stacked card."""
    warnings: list[str]


def of(checkout: Checkout, card: str, work: "Work | None") -> Changes | str:
    """The card's changes, or a line that says why it has none. Refuses if it has some that this clone cannot show."""
    folder = checkout.root
    if work and work["home"]:
        return f"#{card} was worked on in the home checkout, where git does not tell its changes from others'"
    if work and work["landed"]:
        return _landed(folder, card, work, work["landed"]) if work["commit"] else f"#{card} landed with no commit"
    new, warnings = _newest(checkout, card, work) if work else (None, [])
    if not work or not new:
        return f"#{card} has no work yet"
    return _own(folder, card, _base_tip(checkout, work["base"]), work["start"], new)._replace(warnings=warnings)


def _base_tip(checkout: Checkout, base: str | None) -> str:
    if not (tip := base and checkout.base_tip(base)):
        message = f"this clone does not have the base, {base}" if base else "there is no base to compare with"
        raise Refusal("diff.unseen", message, "fetch it, or set workspace.base")
    return tip


def _newest(checkout: Checkout, card: str, work: "Work") -> tuple[str | None, list[str]]:
    """A commit of all the card's work, with warnings about what it lacks."""
    folder, place, branch = checkout.root, work["worktree"], work["branch"]
    if work["commit"] and not work["checked_out"]:
        return _require(folder, card, work, work["commit"]), []
    found = Checkout.innermost(place) if place.startswith("/") and os.path.exists(f"{place}/.git") else None
    # Its git directory must be one of ours: any other has settings that the worktree's agent may have written.
    ours = found and inside(checkout.common_dir, found.git_dir) and found.common_dir == checkout.common_dir
    worktree = found if ours else None
    if worktree and work["checked_out"]:
        return snapshot.take(worktree).commit, []
    if not place.startswith("/") or (found and not ours):
        if not work["tip"]:
            raise Refusal("diff.unseen", f"the work of #{card} is in another clone, {place}", "run it there")
        warning = f"#{card} is as it was last seen here; anything newer is in {place}"
        return _require(folder, card, work, work["tip"]), [warning]
    # The branch of a user's worktree may have gone on to other cards.
    is_its_own = not worktree or worktree.is_a_seats
    tip = checkout.tip(branch) if branch and is_its_own else None
    tip = tip or (work["tip"] and _require(folder, card, work, work["tip"]))
    if not branch or not (unfinished := saved.saved_work(folder, branch)):
        return tip, []
    if applied := saved.applied(folder, unfinished, tip) if tip else (unfinished,):
        return applied[0], []
    return tip, [f"the saved work of #{card} no longer applies to its branch, and is in {saved.ref(branch)}"]


def _require(folder: str, card: str, work: "Work", commit: str) -> str:
    if not git.commit_of(folder, commit):
        message = f"this clone does not have {commit[:12]}, the commit of #{card}, whose work was in {work['worktree']}"
        raise Refusal("diff.unseen", message, "fetch it, or run it there")
    return commit


def _own(folder: str, card: str, base: str, start: str | None, new: str) -> Changes:
    if not (fork := git.run(folder, "merge-base", base, new).stdout.strip()):
        message = f"git finds no commit that #{card} shares with its base"
        raise Refusal("diff.unseen", message, "in a shallow clone, git fetch --unshallow")
    if not start or start == fork or start not in git.beyond(folder, base, [new]):
        return Changes(fork, new, base, fork, [])
    if git.contains(folder, start, fork):
        return Changes(start, new, base, fork, [])
    # A stacked card has merged the base since, and what that brought is not its own either.
    both = snapshot.commit(folder, merges.merge(folder, start, fork).tree, [start, fork], "What a card follows")
    return Changes(both, new, base, fork, [])


def _landed(folder: str, card: str, work: "Work", into: str) -> Changes:
    """What the base's commit `into` brought, unless the card's own commit tells its changes better."""
    before, *merged = git.output(folder, "rev-parse", f"{_require(folder, card, work, into)}^@").split() or [into]
    commit, start = work["commit"] and git.commit_of(folder, work["commit"]), work["start"]
    if commit == into and start and git.contained(folder, into, [start]):
        # After a fast-forward, the base was where the card began, or else what the card merged last.
        last_merge = git.output(folder, "rev-list", "--first-parent", "--merges", "-1", f"{start}..{into}")
        return _own(folder, card, f"{last_merge}^2" if last_merge else start, start, into)
    if commit and commit != into and (merged != [commit] or (start and not git.contained(folder, before, [start]))):
        return _own(folder, card, before, start, commit)
    return Changes(before, into, before, before, [])
