"""Bringing a worktree's files from one commit to another, without losing any that git does not track."""

import os
from collections.abc import Iterator
from pathlib import Path

from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace import git, layout
from teamrpc.workspace.checkout import Checkout, inside
from teamrpc.workspace.commits import diffs
from teamrpc.workspace.commits.diffs import Changes, is_submodule
from teamrpc.workspace.unfinished import saved, snapshot
from teamrpc.workspace.worktrees import obstacles, worktree_list


def unsaved(checkout: Checkout, seen: snapshot.Snapshot) -> list[str]:
    """The repositories inside the worktree that hold work, which no commit of this repository can."""
    return [*seen.repositories, *git.dirty_submodules(checkout.root)]


def check(checkout: Checkout, seen: snapshot.Snapshot, changes: Changes, branch: str) -> None:
    """Refuse if the changes would overwrite a file that `seen` lacks, or carry a repository into the next card."""
    root = checkout.root
    for path in unsaved(checkout, seen):
        message = f"{path} is a repository of its own, with work that cannot be saved with this worktree's"
        raise Refusal(
            "switch.nested", git.readable(message), "commit its changes if it is a submodule, or move it away"
        )
    for path, change in changes.items():
        if is_submodule(change.before) and not is_submodule(change.after) and layout.is_filled(root, f"{root}/{path}"):
            message = f"{branch} does not have the submodule {path}, whose files would be left in its work"
            raise Refusal("switch.nested", git.readable(message), "git submodule deinit it, or move it away")
    for path in _in_the_way(root, changes):
        message = f"{path}, which git ignores here, is in the way of a file of {branch}"
        raise Refusal("switch.in-the-way", git.readable(message), "move it away")


def _in_the_way(root: str, changes: Changes) -> Iterator[str]:
    yield from (path for path in changes if Path(root, path).is_char_device())  # a sandbox's mount point
    for path, file in obstacles.find(root, [changes]):
        if not (is_submodule(changes[path].after) and file.startswith(f"{path}/")):  # Git leaves its folder as it is.
            yield file


def make(checkout: Checkout, index: str, old: str, new: str, changes: Changes) -> list[str]:
    """Change the files, and `index`, which must be an index of `old`. Returns warnings."""
    if old == new:
        return []
    root, env = checkout.root, snapshot.environment(checkout, index)
    command = ["read-tree", "-m", "-u", "--no-recurse-submodules", old, new]
    if git.run(root, *command, env=env).returncode:
        # A file that was only touched counts as changed until the index is refreshed, which costs a look at every file.
        git.run(root, "update-index", "-q", "--ignore-submodules", "--refresh", env=env)
        git.output(root, *command, env=env)
    return [
        git.readable(f"the submodule {path} is not at the commit that the branch records; git submodule update --init")
        for path in update_submodules(checkout, root, changes)
    ]


def update_submodules(top: Checkout, root: str, changes: Changes) -> Iterator[str]:
    """Check each changed submodule out at its new commit, and yield those that would need the network for that.

    An agent can write a submodule's settings, so git is kept from running any command that they name.
    """
    wanted = {name: each.after.blob for name, each in changes.items() if each.after and is_submodule(each.after)}
    for name, commit in wanted.items():
        path = f"{root}/{name}"
        found = Checkout.innermost(path) if layout.is_filled(root, path) else None
        is_ours = found and found.root == path and any(inside(own, found.common_dir) for own in (top.git_dir, path))
        if not found or not is_ours or not (head := git.commit_of(path)):
            yield name
            continue
        saved.keep(path, head)  # It may have been made here, on no branch.
        env = {"GIT_WORK_TREE": path, "GIT_ALLOW_PROTOCOL": "none"}
        if git.run(path, "cat-file", "-e", commit, env=env).returncode:
            _borrow(top, found, f"{commit}\n^{head}\n", env)
        options = ["--quiet", "--detach", "--no-overwrite-ignore", "--no-recurse-submodules"]
        if git.run(path, *git.no_own_filters(path), "checkout", *options, commit, env=env).returncode:
            yield name
        else:
            inner = update_submodules(top, path, diffs.between(path, head, commit, env))
            yield from (f"{name}/{each}" for each in inner)


def _borrow(top: Checkout, submodule: Checkout, revisions: str, env: dict[str, str]) -> None:
    """Copy commits from other worktrees' clones of the submodule. Unlike a fetch, this obeys none of their settings."""
    place = os.path.relpath(submodule.git_dir, top.git_dir)
    stores = [f"{each.git_dir}/{place}/objects" for each in worktree_list.known(top)]
    env = {**env, "GIT_ALTERNATE_OBJECT_DIRECTORIES": os.pathsep.join(filter(os.path.isdir, stores))}
    pack = f"{submodule.git_dir}/objects/pack/pack"
    git.run(submodule.root, "pack-objects", "--revs", "--quiet", pack, input=revisions, env=env)
