"""Deleting the branches of landed cards."""

from collections.abc import Iterable

from teamrpc.workspace import branches, git
from teamrpc.workspace.checkout import Checkout
from teamshell.land import advancing


def merged_branches(clone: Checkout, template: str, bases: Iterable[str]) -> dict[str, str]:
    """The tip of each card's branch that a base has all of, and that no worktree is on."""
    found: dict[str, str] = {}
    for base in bases:
        options = [f"--merged=refs/heads/{base}", "--format=%(refname:lstrip=2) %(objectname)"]
        listed = git.run(clone.root, "for-each-ref", *options, f"refs/heads/{branches.folder(template)}/").stdout
        found |= {name: tip for name, _, tip in (line.partition(" ") for line in listed.split("\n") if line)}
    worktrees = advancing.worktrees(clone) if found else []
    in_use = {*bases, *(each.branch() for each in worktrees), *(name for each in worktrees for name in advancing.left(each))}
    return {name: tip for name, tip in found.items() if branches.is_a_cards(template, name) and name not in in_use}


def delete(clone: Checkout, tips: dict[str, str]) -> None:
    """If any has moved meanwhile, all stay until the next time."""
    lines = "".join(f"delete refs/heads/{name} {tip}\n" for name, tip in tips.items())
    git.run(clone.root, "update-ref", "--no-deref", "--stdin", input=lines)
