"""Moving the base, and the files of each worktree that has it checked out.

The files and the index move first and the branch last, all under git's own lock on the index. So no commit is ever made
from the old files on top of the new base, which would undo the landing. A journal says what was begun: if the branch
has not moved, `recover` takes the files back, and the landing is done again from the start.
"""

import json
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import TypedDict

from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import gist
from teamrpc.workspace import git
from teamrpc.workspace.checkout import Checkout
from teamrpc.workspace.commits import diffs
from teamrpc.workspace.file_stamp import text_of
from teamrpc.workspace.worktrees import worktree_list
from teamshell.land import changes
from teamshell.worktrees import notes

_JOURNAL = "team-land.json"
_DRAFT = "team-land.index"
_LOCK_DRAFT = "team-land.index-lock"
_OUR_LOCK = "team land\n"
_LOCK_PATIENCE = 2


class _Begun(TypedDict):
    base: str
    old: str
    new: str
    checkouts: list[str]
    """Their git directories."""


def checkouts_of(clone: Checkout, base: str) -> list[Checkout]:
    """The worktrees that are on the base. It is refused while one of them is in the middle of something."""
    found = [each for each in worktree_list.present(clone) if base in worktree_list.branches_in_use(each)]
    for each in found:
        if command := worktree_list.under_way(each):
            message = f"git {command} is under way on {base} in {each.root}"
            raise Refusal("land.busy", message, "finish it or abort it")
    return [each for each in found if each.branch() == base]


def blocked_by(worktree: Checkout, file: str) -> str:
    return f"{git.readable(file)} is in the way in {worktree.root}: commit it, or move it away"


def require_room(checkouts: Sequence[Checkout], old: str, new: str) -> None:
    """`read-tree` itself would overwrite an ignored file."""
    for each in checkouts:
        for file in changes.in_the_way(each.root, diffs.along(each.root, [old, new])).values():
            raise Refusal("land.in-the-way", blocked_by(each, file))


def advance(clone: Checkout, base: str, old: str, new: str) -> bool:
    """Move the base from `old` to `new`. False if it is no longer at `old`; refused if it cannot be moved now."""
    checkouts = checkouts_of(clone, base)
    with ExitStack() as locks:
        for each in checkouts:
            locks.enter_context(_index_lock(each))
        on_base = [each.git_dir for each in checkouts_of(clone, base)]
        if clone.tip(base) != old or on_base != [each.git_dir for each in checkouts]:
            return False
        require_room(checkouts, old, new)
        notes.write(clone.common_dir, _JOURNAL, json.dumps(_Begun(base=base, old=old, new=new, checkouts=on_base)))
        try:
            for each in checkouts:
                with _draft_index(each) as env:
                    git.run(each.root, "update-index", "-q", "--unmerged", "--refresh", env=env)
                    written = git.run(each.root, "read-tree", "-m", "-u", "--no-recurse-submodules", old, new, env=env)
                    if written.returncode:
                        message = f"the files in {each.root} could not be brought forward: {gist(written.stderr, 250)}"
                        raise Refusal("land.base", message, "see that they can be written, and that the disk has room")
            folder = (checkouts or [clone])[0].root
            moved = git.run(folder, "update-ref", "-m", "team land", f"refs/heads/{base}", new, old)
        finally:
            _settle(clone)
    if moved.returncode and clone.tip(base) == old:
        raise Refusal("land.base", f"git could not move {base}: {gist(moved.stderr, 300)}")
    return not moved.returncode


def recover(clone: Checkout) -> None:
    """Clear up after a lander that was killed. The caller is the only lander in this clone."""
    has_journal = os.path.exists(f"{clone.common_dir}/{_JOURNAL}")
    begun = _journal(clone)["checkouts"] if has_journal else []
    with ExitStack() as locks:
        for each in worktree_list.present(clone):
            if each.git_dir in begun or _is_ours(f"{each.git_dir}/index.lock"):
                locks.enter_context(_index_lock(each))
        if has_journal:
            _settle(clone)


def _journal(clone: Checkout) -> _Begun:
    with open(f"{clone.common_dir}/{_JOURNAL}") as file:
        begun: _Begun = json.load(file)
    return begun


def _settle(clone: Checkout) -> None:
    """Make the checkouts agree with the base, wherever that is now. Their indexes are locked."""
    begun = _journal(clone)
    base, old, new = begun["base"], begun["old"], begun["new"]
    checkouts = [each for each in worktree_list.present(clone) if each.git_dir in begun["checkouts"]]
    # Git writes the new commit into the branch's lock, which shows whose it is. It locks HEAD with it, for the reflog.
    if text_of(lock := f"{clone.common_dir}/refs/heads/{base}.lock").strip() == new:
        for each in checkouts[:1]:
            notes.remove(each.git_dir, "HEAD.lock")
        os.unlink(lock)
    for each in checkouts:
        if (head := each.head()) and head != new:
            _take_back(each, old, new, head)
    notes.remove(clone.common_dir, _JOURNAL)


def _take_back(worktree: Checkout, old: str, new: str, head: str) -> None:
    """Undo what was written of `new`, but no path that has been committed, staged or edited since."""
    root = worktree.root
    committed = diffs.between(root, old, head)
    begun = {path: change for path, change in diffs.between(root, old, new).items() if path not in committed}
    not_old = changes.differing(root, {path: change.before for path, change in begun.items()})
    not_new = changes.differing(root, {path: change.after for path, change in begun.items()})
    for path, change in begun.items():
        if not change.after or diffs.is_submodule(change.after):
            continue
        folder = os.path.dirname(file := f"{root}/{path}")
        is_there = (os.path.islink(file) or os.path.isfile(file)) and folder == os.path.realpath(folder)
        is_written = is_there and (path in not_old or not diffs.is_file(change.before))
        if is_written and (path not in not_new or _is_cut_short(root, path, change.after.blob)):
            os.unlink(file)
            with suppress(OSError):
                os.removedirs(folder)
    with _draft_index(worktree) as env:
        unlike = git.output(root, "diff-index", "--cached", "--name-only", "--no-renames", "-z", new, "--", env=env)
        staged = {path: begun[path].before for path in begun.keys() - set(unlike.split("\0"))}
        git.output(root, "update-index", "-z", "--index-info", input=changes.index_lines(staged, new), env=env)
        missing = begun.keys() & set(git.output(root, "ls-files", "-z", "--deleted", env=env).split("\0"))
        git.output(root, "checkout-index", "-u", "-z", "--stdin", input="\0".join(missing), env=env)


def _is_cut_short(root: str, path: str, blob: str) -> bool:
    """Whether the file holds only the start of what git was writing there."""
    if os.path.islink(f"{root}/{path}"):
        return False
    whole = git.run(root, "cat-file", "--filters", f"--path={path}", blob).stdout
    with open(f"{root}/{path}", "rb") as file:
        return os.fsencode(whole).startswith(file.read())


def _is_ours(lock: str) -> bool:
    return text_of(lock) == _OUR_LOCK


@contextmanager
def _index_lock(worktree: Checkout) -> Iterator[None]:
    """Git's lock, with a text that shows whose it is. A hard link makes the file and its text in one step.

    A symbolic link would not last: Claude Code's sandbox renames any that it finds in `.git`.
    """
    lock, deadline = f"{worktree.git_dir}/index.lock", time.monotonic() + _LOCK_PATIENCE
    while not _is_ours(lock):
        notes.write(worktree.git_dir, _LOCK_DRAFT, _OUR_LOCK)
        try:
            os.link(f"{worktree.git_dir}/{_LOCK_DRAFT}", lock)
        except FileExistsError:
            if time.monotonic() > deadline:
                message = f"another git command holds {lock}"
                raise Refusal("land.busy", message, "let it finish, or remove the file if none is running") from None
            time.sleep(0.02)
        finally:
            notes.remove(worktree.git_dir, _LOCK_DRAFT)
    try:
        yield
    finally:
        notes.remove(worktree.git_dir, "index.lock")


@contextmanager
def _draft_index(worktree: Checkout) -> Iterator[dict[str, str]]:
    """The environment for working on a copy of the locked index, which replaces it if all goes well."""
    index, draft = f"{worktree.git_dir}/index", f"{worktree.git_dir}/{_DRAFT}"
    notes.remove(worktree.git_dir, f"{_DRAFT}.lock")
    try:
        shutil.copy2(index, draft)  # With its time, by which git knows the files that it must read again.
        yield {"GIT_INDEX_FILE": draft}
        os.replace(draft, index)
    finally:
        notes.remove(worktree.git_dir, _DRAFT)
