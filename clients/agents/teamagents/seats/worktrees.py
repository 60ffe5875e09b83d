"""A worktree for each seat. They lie inside the home checkout, so a host that trusts that folder trusts them too."""

import os
from contextlib import suppress

from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace import git

_FOLDER = ".worktrees"


def path_of(home: str, seat: str) -> str:
    return f"{home}/{_FOLDER}/{seat}"


def ensure(home: str, seat: str, base: str) -> None:
    """Make the seat's worktree if it is missing. A seat that has run before goes on with its branch."""
    path, branch = path_of(home, seat), f"team/{seat}"
    if os.path.exists(f"{path}/.git"):
        return
    start = git.commit_of(home, base)
    if not start:
        raise Refusal("up.base", f"{base} has no commit for a worktree to start from", "commit, or mend workspace.base")
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with suppress(FileExistsError), open(f"{home}/{_FOLDER}/.gitignore", "x") as file:
        file.write("*\n")
    if not os.path.exists(path):
        git.run(home, "worktree", "remove", path)  # Git still lists one whose folder was deleted by hand.
    known = git.commit_of(home, f"refs/heads/{branch}")
    git.output(home, "worktree", "add", *([path, branch] if known else ["-b", branch, path, start]))
