"""A worktree for each seat. They lie inside the home checkout, so a host that trusts that folder trusts them too."""

import os
from contextlib import suppress

from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import gist
from teamrpc.workspace import git
from teamrpc.workspace.checkout import Checkout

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


def remove(home: str, seat: str) -> str | None:
    """Remove the seat's worktree, never its branch; or else say why it is kept."""
    path = path_of(home, seat)
    if not os.path.exists(f"{path}/.git"):
        return None
    if not Checkout.require(path).branch():
        return "it is on no branch"
    # Git itself would delete ignored files, and those may be somebody's only copy too.
    status = git.output(path, "status", "--porcelain", "--untracked-files=normal", "--ignored").splitlines()
    if status:
        return f"it has files that are not committed ({gist(', '.join(line[3:] for line in status))})"
    return gist(git.run(home, "worktree", "remove", path).stderr) or None
