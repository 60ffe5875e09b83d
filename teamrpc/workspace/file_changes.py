"""Bringing a worktree's files from one commit to another, without losing any that git does not track."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace import git, layout, leaving, saved, snapshot
from teamrpc.workspace.checkout import Checkout, inside

_ABSENT, _SUBMODULE = "000000", "160000"


class Change(NamedTuple):
    path: str
    old_mode: str
    new_mode: str
    old: str
    new: str

    @property
    def is_addition(self) -> bool:
        return self.old_mode == _ABSENT

    @property
    def is_removal(self) -> bool:
        return self.new_mode == _ABSENT


def between(folder: str, old: str, new: str, env: dict[str, str] | None = None) -> list[Change]:
    listed = git.output(folder, "diff-tree", "-r", "-z", "--ignore-submodules=none", old, new, env=env).split("\0")
    return [Change(path, *about[1:].split()[:4]) for about, path in zip(listed[::2], listed[1::2], strict=False)]


def unsaved(checkout: Checkout, seen: snapshot.Snapshot) -> list[str]:
    """The repositories inside the worktree that hold work, which no commit of this repository can."""
    filled = [path for path in layout.submodules(checkout.root) if _is_filled(checkout.root, path)]
    changed = [
        os.path.relpath(path, checkout.root) for path in filled if git.uncommitted(path, git.no_own_filters(path))
    ]
    return [*seen.repositories, *changed]


def _is_filled(root: str, path: str) -> bool:
    return path.startswith(f"{root}/") and os.path.realpath(path) == path and os.path.exists(f"{path}/.git")


def check(checkout: Checkout, seen: snapshot.Snapshot, changes: list[Change], branch: str) -> None:
    """Refuse if the changes would overwrite a file that `seen` lacks, or carry a repository into the next card."""
    root = checkout.root
    for path in unsaved(checkout, seen):
        message = f"{path} is a repository of its own, with work that cannot be saved with this worktree's"
        raise Refusal(
            "switch.nested", git.readable(message), "commit its changes if it is a submodule, or move it away"
        )
    for each in changes:
        if each.old_mode == _SUBMODULE != each.new_mode and _is_filled(root, f"{root}/{each.path}"):
            message = f"{branch} does not have the submodule {each.path}, whose files would be left in its work"
            raise Refusal("switch.nested", git.readable(message), "git submodule deinit it, or move it away")
    for path in _in_the_way(root, changes):
        message = f"{path}, which git ignores here, is in the way of a file of {branch}"
        raise Refusal("switch.in-the-way", git.readable(message), "move it away")


def _in_the_way(root: str, changes: list[Change]) -> Iterator[str]:
    """Git itself would overwrite an ignored file."""
    going = [each.path for each in changes if each.is_removal]
    tracked = set(going)
    for each in changes:
        whole = Path(root, each.path)
        if not each.is_addition:
            found = [whole] if whole.is_char_device() else []  # a sandbox's mount point
        elif blocking := [up for up in PurePosixPath(each.path).parents[:-1] if _is_not_a_folder(Path(root, up))]:
            found = [Path(root, blocking[-1])]
        elif _is_not_a_folder(whole):
            found = [whole]
        else:
            found = [] if each.new_mode == _SUBMODULE else [*filter(_is_not_a_folder, whole.rglob("*"))]
        for file in found:
            path = str(file.relative_to(root))
            # Where the filesystem ignores case, a file that is renamed by case alone seems to be in its own way.
            if path not in tracked and not any(_is_respelled(root, path, other) for other in going):
                yield path


def _is_not_a_folder(path: Path) -> bool:
    return path.is_symlink() or (path.exists() and not path.is_dir())


def _is_respelled(root: str, one: str, other: str) -> bool:
    return one.casefold() == other.casefold() and os.path.samestat(
        os.lstat(f"{root}/{one}"), os.lstat(f"{root}/{other}")
    )


def make(checkout: Checkout, index: str, old: str, new: str, changes: list[Change]) -> list[str]:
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


def update_submodules(top: Checkout, root: str, changes: list[Change]) -> Iterator[str]:
    """Yields those that would need the network. An agent can write their settings, so these may run nothing."""
    for each in (each for each in changes if each.new_mode == _SUBMODULE):
        path = f"{root}/{each.path}"
        found = Checkout.innermost(path) if _is_filled(root, path) else None
        is_ours = found and found.root == path and any(inside(own, found.common_dir) for own in (top.git_dir, path))
        if not found or not is_ours or not (head := git.commit_of(path)):
            yield each.path
            continue
        saved.keep(path, head)  # It may have been made here, on no branch.
        env = {"GIT_WORK_TREE": path, "GIT_ALLOW_PROTOCOL": "none"}
        if git.run(path, "cat-file", "-e", each.new, env=env).returncode:
            _borrow(top, found, f"{each.new}\n^{head}\n", env)
        options = ["--quiet", "--detach", "--no-overwrite-ignore", "--no-recurse-submodules"]
        if git.run(path, *git.no_own_filters(path), "checkout", *options, each.new, env=env).returncode:
            yield each.path
        else:
            inner = update_submodules(top, path, between(path, head, each.new, env))
            yield from (f"{each.path}/{name}" for name in inner)


def _borrow(top: Checkout, submodule: Checkout, revisions: str, env: dict[str, str]) -> None:
    """Copy commits from other worktrees' clones of the submodule. Unlike a fetch, this obeys none of their settings."""
    place = os.path.relpath(submodule.git_dir, top.git_dir)
    stores = [f"{each.git_dir}/{place}/objects" for each in leaving.worktrees(top.common_dir)]
    env = {**env, "GIT_ALTERNATE_OBJECT_DIRECTORIES": os.pathsep.join(filter(os.path.isdir, stores))}
    pack = f"{submodule.git_dir}/objects/pack/pack"
    git.run(submodule.root, "pack-objects", "--revs", "--quiet", pack, input=revisions, env=env)
