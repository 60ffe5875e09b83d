"""What follows a landing: submodules move, spent branches go, and holders learn of new conflicts with the base."""

import os
from collections.abc import Sequence

from teamrpc.protocol.limits import LONGEST_LIST
from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace import branches, git
from teamrpc.workspace.checkout import Checkout
from teamrpc.workspace.commits import diffs
from teamrpc.workspace.worktrees import worktree_list
from teamshell.land.ledger import Ledger, file_list, reason_of


def _merged_branches(clone: Checkout, template: str, bases: Sequence[str]) -> dict[str, str]:
    """The tip of each card's branch that a base has all of, and that no worktree is on."""
    found: dict[str, str] = {}
    for base in bases:
        options = [f"--merged=refs/heads/{base}", "--format=%(refname:lstrip=2) %(objectname)"]
        listed = git.run(clone.root, "for-each-ref", *options, f"refs/heads/{branches.folder(template)}/").stdout
        found |= {name: tip for name, _, tip in (line.partition(" ") for line in listed.split("\n") if line)}
    worktrees = worktree_list.present(clone) if found else []
    in_use = {*bases, *(name for each in worktrees for name in worktree_list.branches_in_use(each))}
    return {name: tip for name, tip in found.items() if branches.card_of(template, name) and name not in in_use}


def delete_branches(ledger: Ledger, clone: Checkout, template: str, bases: Sequence[str]) -> None:
    """If any has moved meanwhile, all stay until the next time."""
    tips = _merged_branches(clone, template, bases)
    if spent := tips and ledger.queue(list(tips)[:LONGEST_LIST])["spent"]:
        lines = "".join(f"delete refs/heads/{name} {tips[name]}\n" for name in spent)
        git.run(clone.root, "update-ref", "--no-deref", "--stdin", input=lines)


def warn_of_overlaps(ledger: Ledger, clone: Checkout) -> None:
    """It is only advice, so a failure stops nothing."""
    try:
        held = [each for each in ledger.team.works()["cards"] if each["holder"] and each["lane"] != "done"]
        # One that has come back has been told to merge the base already.
        if under_way := [each for each in held if not each["work"]["returned"]]:
            from teamshell import overlaps

            for found in overlaps.find(clone, under_way, pairs=False)["overlaps"]:
                ledger.team.verdict(card=found["cards"][0], outcome="overlap", text=file_list(found["paths"]))
    except (Refusal, OSError) as fault:
        ledger.notice(f"the cards under way could not be compared with the base: {reason_of(fault)}")


def update_submodules(ledger: Ledger, clone: Checkout, base: str, old: str, new: str) -> None:
    """One that stayed behind would be recorded again by `git commit --all`. One that the owner has moved is hers."""
    if not os.path.exists(f"{clone.root}/.gitmodules"):
        return
    from teamrpc.workspace.worktrees import file_changes

    moved = {path: each for path, each in diffs.between(clone.root, old, new).items() if diffs.is_submodule(each.after)}
    for worktree in (each for each in worktree_list.present(clone) if each.branch() == base):
        for name, change in moved.items():
            if not os.path.exists(f"{worktree.root}/{name}/.git"):
                continue
            is_hers = not change.before or git.commit_of(f"{worktree.root}/{name}") != change.before.blob
            for path in [name] if is_hers else file_changes.update_submodules(worktree, worktree.root, {name: change}):
                way_out = "run git submodule update before you commit there"
                ledger.notice(f"{git.readable(path)} in {worktree.root} is not at the commit that landed: {way_out}")
