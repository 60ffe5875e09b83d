"""Putting a seat's worktree on a card's branch. Unfinished work stays with its branch, and so follows its card."""

import fcntl
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import TypedDict

from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace import git
from teamrpc.workspace.checkout import Checkout
from teamrpc.workspace.commits import diffs
from teamrpc.workspace.unfinished import saved, snapshot
from teamrpc.workspace.worktrees import file_changes, leaving, worktree_list

_INDEX = "team-switch-index"
"""The index is built beside the real one, so that a killed git leaves no lock on that."""


class Switched(TypedDict):
    branch: str
    """The branch that the worktree is now on."""
    commit: str
    is_new: bool
    """It has just been started at the base's tip."""
    warnings: list[str]


def switch(checkout: Checkout, branch: str, base: str, anew: bool) -> Switched:
    """Put the worktree on `branch`, as it was left, or else at the tip of `base`; with `anew`, always there.

    Another seat's worktree gives the branch up. If it cannot be made to, the work goes on in `BRANCH+2`.
    """
    if not checkout.is_a_seats:
        raise Refusal("switch.checked-out", f"{checkout.root} is not a seat's worktree", "switch it yourself")
    if branch == base:
        raise Refusal("switch.name", f"the card's branch would be the base, {base}", "change workspace.branch")
    if not anew and not leaving.noted(checkout) and (stayed := _staying(checkout, branch)):
        return stayed
    try:
        others = [each for each in worktree_list.known(checkout) if each.git_dir != checkout.git_dir]
        holders = [each for each in others if worktree_list.has_branch(each, branch)]
        with _locked([checkout, *holders]):
            leaving.settle(checkout)
            if not anew and (stayed := _staying(checkout, branch)):
                return stayed
            holders = [each for each in holders if worktree_list.has_branch(each, branch)]
            _check(checkout, holders, branch)
            try:
                return _switch(checkout, holders[0] if holders else None, branch, base, anew)
            finally:
                _drop_index(checkout)
    except OSError as error:
        message = f"this worktree cannot be put on {branch}: {error}"
        raise Refusal("switch.failed", git.readable(message), "mend that, and try again") from None


def put_aside(checkout: Checkout) -> None:
    """Save the work of a seat whose agent has ended, and leave its branch, as another seat's takeover would."""
    with _locked([checkout]):
        if checkout.branch() or worktree_list.under_way(checkout):
            _take_over(checkout, leaving.look(checkout))


def _staying(checkout: Checkout, branch: str) -> Switched | None:
    """The result if the worktree is on the branch already."""
    tip = checkout.branch() == branch and git.commit_of(checkout.git_dir)
    return {"branch": branch, "commit": tip, "is_new": False, "warnings": []} if tip else None


@contextmanager
def _locked(checkouts: list[Checkout]) -> Iterator[None]:
    """One seat may leave a branch just as another takes it over. Locks are taken in one order, against deadlock."""
    with ExitStack() as stack:
        for folder in sorted(each.git_dir for each in checkouts):
            stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def _check(checkout: Checkout, holders: list[Checkout], branch: str) -> None:
    if command := worktree_list.under_way(checkout):
        abort = "git bisect reset" if command == "bisect" else f"git {command} --abort"
        raise Refusal("switch.under-way", f"git {command} is under way in this worktree", f"finish it, or {abort}")
    if os.path.exists(lock := f"{checkout.git_dir}/index.lock"):
        message = f"git is running in this worktree, or was killed and left {lock}"
        raise Refusal("switch.under-way", message, "wait for it; if no git is running, delete that file")
    for holder in holders:
        if not holder.is_a_seats or len(holders) > 1:
            message = f"{branch} is checked out in {holder.root}, which teamrpc does not switch"
            way_out = "git switch --detach there" if os.path.isdir(holder.root) else "git worktree prune"
            raise Refusal("switch.checked-out", git.readable(message), way_out)


def _switch(checkout: Checkout, holder: Checkout | None, branch: str, base: str, anew: bool) -> Switched:
    """`holder` is another seat's worktree that has the branch now."""
    # Work everything out and check it first, so that a refusal leaves every ref and file as it was.
    folder, index = checkout.git_dir, f"{checkout.git_dir}/{_INDEX}"
    refs = _refs(folder, branch, base)
    old_tip = refs.get(f"refs/heads/{branch}")
    tip, is_new = _start(folder, refs, branch, base, anew)
    _drop_index(checkout)
    here = leaving.look(checkout, index)
    warnings: list[str] = []
    work = saved.saved_work(folder, branch) if saved.ref(branch) in refs else None
    if holder:
        there = leaving.look(holder)
        warnings += _left_behind(holder, there)
        if work in leaving.noted(holder) and worktree_list.branch_of(holder):
            work = None  # It is in the holder's files already; that seat was killed before marking it given back.
        work = _uncommitted(holder, there, branch) or work
        if not leaving.can_be_detached(holder):
            first = re.sub(r"\+\d+$", "", branch)  # No card's id has a `+`.
            beside = next(name for n in count(2) if f"refs/heads/{(name := f'{first}+{n}')}" not in refs)
            warnings.append(f"{holder.root} could not be taken off {branch}, so the work goes on in {beside}")
            holder, branch, old_tip = None, beside, None
    work = _uncommitted(checkout, here, branch) or work
    restored = saved.applied(folder, work, tip) if work else None
    files, staged = restored or (tip, tip)
    changes = diffs.between(folder, here.commit, files)
    file_changes.check(checkout, here, changes, branch)

    # From here on, refs and files change. `leaving` explains why this order is safe to kill.
    if holder:
        warnings += _take_over(holder, there)
    if (left := checkout.branch()) and left != branch and here.head not in (None, here.commit):
        warnings.append(f"the uncommitted work on {left} is saved in {saved.ref(left)}, for whoever resumes it")
    warnings += leaving.leave(checkout, here)
    if work and not restored:
        warnings.append(f"the work saved for {branch} no longer applies, and is kept in {saved.keep(folder, work)}")
    if old_tip != tip:
        if old_tip and not git.contains(folder, tip, old_tip):
            warnings.append(f"{branch} starts anew; its earlier commits are kept in {saved.keep(folder, old_tip)}")
        git.output(folder, "update-ref", "-m", "team: start", f"refs/heads/{branch}", tip, old_tip or "")
    leaving.note(checkout, files, work or files)
    warnings += file_changes.make(checkout, index, here.commit, files, changes)
    warnings += _clear_unignored(checkout, index, files, changes, branch)
    if staged != files:
        git.output(checkout.root, "read-tree", "--reset", staged, env=snapshot.environment(checkout, index))
    os.replace(index, f"{folder}/index")
    git.output(folder, "symbolic-ref", "-m", f"team: switch to {branch}", "HEAD", f"refs/heads/{branch}")
    leaving.settle(checkout)
    return {"branch": branch, "commit": tip, "is_new": is_new, "warnings": [*map(git.readable, warnings)]}


def _refs(folder: str, branch: str, base: str) -> dict[str, str]:
    """Every ref that bears on the switch, with its commit."""
    top = branch.partition("/")[0]
    patterns = [f"refs/heads/{top}", f"refs/heads/{top}+*", f"refs/heads/{base}", f"refs/remotes/*/{branch}"]
    listed = git.output(folder, "for-each-ref", "--format=%(refname) %(objectname)", *patterns, saved.ref(branch))
    refs = {name: commit for name, _, commit in (line.partition(" ") for line in listed.split("\n") if line)}
    for name in refs:
        if f"refs/heads/{branch}".startswith(f"{name}/") or name.startswith(f"refs/heads/{branch}/"):
            other = name.removeprefix("refs/heads/")
            message = f"git cannot have a branch {branch} beside the branch {other}"
            raise Refusal("switch.name", git.readable(message), "rename that branch, or change workspace.branch")
    return refs


def _start(folder: str, refs: dict[str, str], branch: str, base: str, anew: bool) -> tuple[str, bool]:
    """The commit that the branch is to be at, and whether it starts anew."""
    if not anew and (tip := refs.get(f"refs/heads/{branch}")):
        return tip, False
    pushed = {commit for name, commit in refs.items() if name.startswith("refs/remotes/")}
    if not anew and pushed:
        newest, *others = git.output(folder, "merge-base", "--independent", *pushed).split()
        if others:
            raise Refusal(
                "switch.start", f"the remotes disagree about {branch}", f"git branch {branch} REMOTE/{branch}"
            )
        return newest, False
    if not (tip := refs.get(f"refs/heads/{base}") or git.commit_of(folder, base)):
        raise Refusal("switch.start", f"this clone does not have the base, {base}", "fetch it, or set workspace.base")
    return tip, True


def _uncommitted(checkout: Checkout, seen: snapshot.Snapshot, branch: str) -> str | None:
    """The snapshot's commit, if it holds uncommitted work on `branch`."""
    return seen.commit if seen.head not in (None, seen.commit) and worktree_list.branch_of(checkout) == branch else None


def _left_behind(holder: Checkout, seen: snapshot.Snapshot) -> list[str]:
    paths = file_changes.unsaved(holder, seen)
    warnings = [f"{holder.root}/{path} is a repository of its own, so its work stays there" for path in paths]
    if command := worktree_list.under_way(holder):
        warnings.append(f"git {command} was under way in {holder.root}, and is not finished; look for conflict markers")
    return warnings


def _take_over(holder: Checkout, seen: snapshot.Snapshot) -> list[str]:
    leaving.settle(holder)
    warnings = leaving.leave(holder, seen)
    if command := worktree_list.under_way(holder):
        leaving.give_up(holder, command)
    return warnings


def _clear_unignored(checkout: Checkout, index: str, files: str, changes: diffs.Changes, branch: str) -> list[str]:
    """Keep and remove the files that only the last branch ignored, which would else pass for the next card's work."""
    warnings = []
    while any(os.path.basename(path) == ".gitignore" for path in changes):
        os.replace(index, f"{checkout.git_dir}/index")
        seen = snapshot.take(checkout, index)
        changes = {
            path: each for path, each in diffs.between(checkout.git_dir, seen.commit, files).items() if not each.after
        }
        file_changes.check(checkout, seen, changes, branch)
        if changes:
            kept = saved.keep(checkout.git_dir, seen.commit)
            warnings.append(f"files that {branch} does not ignore, such as {min(changes)}, were moved to {kept}")
            leaving.note(checkout, seen.commit)
        file_changes.make(checkout, index, seen.commit, files, changes)
    return warnings


def _drop_index(checkout: Checkout) -> None:
    for name in (_INDEX, f"{_INDEX}.lock"):
        Path(checkout.git_dir, name).unlink(missing_ok=True)
