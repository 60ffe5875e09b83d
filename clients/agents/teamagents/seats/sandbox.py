"""What a seat's sandbox must open, so that the seat can take cards and commit."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from teamagents.hosts.settings import Access
from teamclient import location
from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace import branches
from teamshell.worktrees.making import Worktree

if TYPE_CHECKING:
    from teamrpc.protocol import results

_SEAT_BRANCHES = "team"


def branch_folders(workspace: "results.Workspace", works: "results.Works") -> list[str]:
    """The folders of branches that seats write: the cards', and `team` while a card is under way on `team/SEAT`."""
    in_use = any((each["work"]["branch"] or "").startswith(f"{_SEAT_BRANCHES}/") for each in works["cards"])
    return [branches.folder(workspace["branch"]), *([_SEAT_BRANCHES] if in_use else [])]


def commit_access(worktree: Worktree, base: str, folders: list[str]) -> Access:
    """Open git's objects, these folders of branches and `refs/team`. The base, hooks and settings stay closed."""
    common, own, seat = worktree.checkout.common_dir, worktree.checkout.git_dir, os.path.basename(worktree.path)
    if not all(folders):
        message = f"the sandbox of seat {seat} can be opened only to a folder of branches"
        raise Refusal("up.sandbox", message, "give workspace.branch one, as in cards/{task}")
    has_base = any(base.removeprefix("refs/heads/").startswith(f"{folder}/") for folder in folders)
    if has_base or os.path.isdir(f"{common}/reftable"):
        message = f"the sandbox of seat {seat} cannot be opened to its branches without opening {base} too"
        outside = " and ".join(f"{folder}/" for folder in folders)
        repair = f"use a base outside {outside}, and refs in files (git refs migrate --ref-format=files)"
        raise Refusal("up.sandbox", message, repair)
    refs = ["refs/team", *(f"refs/heads/{folder}" for folder in folders)]
    ref_folders = [f"{common}/{each}" for ref in refs for each in (ref, f"logs/{ref}")]
    writable = [own, f"{common}/objects", f"{common}/lfs", *ref_folders]
    for folder in writable:
        os.makedirs(folder, exist_ok=True)
    for folder in ref_folders:  # Git would remove an empty one. It ignores a *.lock file, and no ref's name has a ~.
        Path(folder, "in~use.lock").touch()
    read_only = [f"{own}/{name}" for name in ("commondir", "gitdir", "config.worktree")]
    Path(own, "config.worktree").touch()  # Only a file that is there can be kept read-only.
    store = location.store_folder(worktree.checkout)
    return Access([*writable, store] if store else writable, read_only, f"{common}/team-sandbox/{seat}")
