"""A worktree for each seat. They lie inside the home checkout, so a host that trusts that folder trusts them too."""

import os
from contextlib import suppress
from pathlib import Path

from teamagents.hosts.settings import Access
from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace import git
from teamrpc.workspace.checkout import Checkout

_FOLDER = ".worktrees"
_BRANCHES = "team"


def path_of(home: str, seat: str) -> str:
    return f"{home}/{_FOLDER}/{seat}"


def ensure(home: str, seat: str, base: str) -> None:
    """Make the seat's worktree if it is missing. A seat that has run before goes on with its branch."""
    path, branch = path_of(home, seat), f"{_BRANCHES}/{seat}"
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


def commit_access(home: str, seat: str, base: str, store: str | None) -> Access:
    """What a sandbox must open for the seat to commit: not the base's ref, the hooks or any of git's settings."""
    common, own = Checkout.require(home).common_dir, Checkout.require(path_of(home, seat)).git_dir
    if os.path.dirname(own) != f"{common}/worktrees":
        message = f"{path_of(home, seat)} is not a worktree of this repository"
        raise Refusal("up.worktree", message, "git worktree repair, or move it away")
    branches = [f"{common}/{each}/heads/{_BRANCHES}" for each in ("refs", "logs/refs")]
    if os.path.isdir(f"{common}/reftable") or base.removeprefix("refs/heads/").startswith(f"{_BRANCHES}/"):
        message = f"the sandbox of seat {seat} cannot be opened to its branch without opening {base} too"
        repair = f"use a base outside {_BRANCHES}/, and refs in files (git refs migrate --ref-format=files)"
        raise Refusal("up.sandbox", message, repair)
    writable = [own, f"{common}/objects", f"{common}/lfs", *branches]
    for folder in writable:
        os.makedirs(folder, exist_ok=True)
    # `git gc` removes a folder of refs once it is empty. It passes over a lock, and no branch can have this name.
    Path(branches[0], "in~use.lock").touch()
    read_only = [f"{own}/{name}" for name in ("commondir", "gitdir", "config.worktree")]
    Path(own, "config.worktree").touch()  # Only a file that is there can be kept read-only.
    return Access([*writable, store] if store else writable, read_only, f"{common}/team-sandbox/{seat}")
