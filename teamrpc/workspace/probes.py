"""What the board needs to know about a worktree. They are answered on the machine that has it."""

import os
from collections.abc import Mapping
from typing import Any

from teamrpc.protocol.text import card_list
from teamrpc.workspace import file_stamp
from teamrpc.workspace.checkout import inside


def digest(root: str, path: str) -> str | None:
    """Of a file in the worktree; None if there is none."""
    whole = os.path.normpath(os.path.join(root, path))
    reading = file_stamp.Reading(whole) if inside(root, whole) else None
    return reading.digest if reading and not reading.fault else None


def state(root: str) -> dict[str, Any]:
    from teamrpc.workspace import git

    changed = git.uncommitted(root)
    return {"changes": len(changed), "changed": changed[:20], "commit": git.commit_of(root)}


def lacking(root: str, commits: Mapping[str, str]) -> str | None:
    """A warning if HEAD lacks any of the commits, each of which is some card's."""
    from teamrpc.workspace import git

    present = git.contained(root, "HEAD", list(commits))
    absent = [card for commit, card in commits.items() if commit not in present]
    return f"your HEAD lacks the commits of {card_list(absent)}; merge or rebase first" if absent else None


def answer(root: str, question: str) -> Any:
    """`state`, or `digest PATH`."""
    return state(root) if question == "state" else digest(root, question.removeprefix("digest "))
