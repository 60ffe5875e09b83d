"""A repository's worktrees, and what git is in the middle of in each."""

import os

from teamrpc.workspace import layout
from teamrpc.workspace.checkout import Checkout
from teamrpc.workspace.file_stamp import text_of

# What git leaves in its directory while a command is under way, and that command.
_UNDER_WAY = {
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "rebase-merge": "rebase",
    "MERGE_HEAD": "merge",
    "REVERT_HEAD": "revert",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "sequencer": "cherry-pick",
    "BISECT_START": "bisect",
}
# A rebase or a bisect detaches HEAD, and names here the branch that it will come back to.
_LEFT = ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")
_ALSO_REBASED = "rebase-merge/update-refs"


def known(clone: Checkout) -> list[Checkout]:
    """All that git knows, even those whose folders have been deleted."""
    common = clone.common_dir
    main = [] if clone.is_bare else [(clone.main or os.path.dirname(common), common)]
    return [Checkout(root, git_dir, common) for root, git_dir in (*main, *layout.linked_worktrees(common))]


def present(clone: Checkout) -> list[Checkout]:
    return [each for each in known(clone) if os.path.exists(f"{each.root}/.git")]


def under_way(worktree: Checkout) -> str | None:
    return next((name for file, name in _UNDER_WAY.items() if os.path.exists(f"{worktree.git_dir}/{file}")), None)


def branch_of(worktree: Checkout) -> str | None:
    """Its branch, read from its git directory, so that this works even if its folder has been deleted."""
    return Checkout(worktree.git_dir, worktree.git_dir, worktree.common_dir).branch()


def has_branch(worktree: Checkout, branch: str) -> bool:
    """Whether it is on the branch, or will come back to it."""
    return branch in _named_in(worktree, *_LEFT) or branch_of(worktree) == branch


def branches_in_use(worktree: Checkout) -> set[str | None]:
    """The one that it is on, and those that a command under way will move or come back to."""
    return {branch_of(worktree), *_named_in(worktree, *_LEFT, _ALSO_REBASED)}


def _named_in(worktree: Checkout, *files: str) -> list[str]:
    return [
        name.removeprefix("refs/heads/") for file in files for name in text_of(f"{worktree.git_dir}/{file}").split()
    ]
