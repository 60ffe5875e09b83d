"""A worktree's submodules, which `git worktree add` leaves empty."""

import os
import shlex
import shutil
import tempfile
from collections.abc import Callable, Iterator
from typing import NamedTuple

from teamrpc.workspace import git
from teamrpc.workspace.checkout import Checkout
from teamshell.worktrees.commands import Ran

_UPDATE = "git -c core.hooksPath=/dev/null --literal-pathspecs submodule update --init --checkout --recursive --"


class Submodule(NamedTuple):
    name: str
    path: str
    """Relative to the checkout that has it."""
    commit: str


def of(folder: str) -> Iterator[Submodule]:
    """The submodules in the checkout's index, less those that ask not to be filled."""
    if not os.path.isfile(f"{folder}/.gitmodules"):
        return
    listed = git.output(folder, "config", "-z", "--file", ".gitmodules", "--list").split("\0")
    settings = dict(each.partition("\n")[::2] for each in listed)
    for key, path in settings.items():
        name = key.removeprefix("submodule.").removesuffix(".path")
        if key != f"submodule.{name}.path" or settings.get(f"submodule.{name}.update") == "none":
            continue
        is_inside = os.path.realpath(f"{folder}/{path}") == f"{os.path.realpath(folder)}/{path}"
        if is_inside and ".." not in name.split("/"):
            entry = git.output(folder, "ls-files", "-z", "--stage", "--", f":(literal){path}").split("\0")[0]
            if entry.startswith("160000 ") and entry.endswith(f" 0\t{path}"):
                yield Submodule(name, path, entry.split()[1])


def has_commit(folder: str, commit: str) -> bool:
    """Whether `folder` is a checkout of its own, with that commit. In an empty one, git would answer for its parent."""
    top = git.run(folder, "rev-parse", "--show-toplevel").stdout.removesuffix("\n")
    return top == os.path.realpath(folder) and bool(git.commit_of(folder, commit))


def fill(folder: str, model: str, run: Callable[[str, str], Ran]) -> Ran | None:
    """Fill the empty submodules, from those of the checkout `model` where it has the commit. Return a failed run.

    A clone that is there already is left alone. It may have an agent's work, and settings that run commands.
    """
    for each in of(folder):
        path, copy = f"{folder}/{each.path}", f"{model}/{each.path}"
        if os.path.isdir(path) and os.listdir(path):
            continue
        if has_commit(copy, each.commit):
            if failed := _clone(copy, path, each.commit, run):
                return failed
        elif not os.path.lexists(_git_dir(folder, each)):
            ran = None
            try:
                if (ran := run(f"{_UPDATE} {shlex.quote(each.path)}", folder)).code:
                    return ran
            finally:
                if not ran or ran.code:
                    empty(folder, each)
    return None


def _clone(copy: str, path: str, commit: str, run: Callable[[str, str], Ran]) -> Ran | None:
    """The clone is moved into place only when it is whole, so a kill leaves the submodule empty."""
    around = Checkout.innermost(path)
    assert around
    with tempfile.TemporaryDirectory(prefix="team-", dir=around.git_dir) as scratch:
        clone = f"{scratch}/clone"
        git.output(scratch, "clone", "--quiet", "--no-checkout", "--origin=origin", "--", copy, clone)
        git.output(clone, "checkout", "--quiet", "--no-recurse-submodules", "--detach", commit)
        if url := git.run(copy, "config", "remote.origin.url").stdout.strip():
            git.output(clone, "config", "--", "remote.origin.url", url)
        if failed := fill(clone, copy, run):
            return failed
        if os.path.isdir(path):
            os.rmdir(path)
        shutil.move(clone, path)
    return None


def empty(folder: str, submodule: Submodule) -> None:
    for each in (f"{folder}/{submodule.path}", _git_dir(folder, submodule)):
        shutil.rmtree(each, ignore_errors=True)
    os.makedirs(f"{folder}/{submodule.path}", exist_ok=True)


def _git_dir(folder: str, submodule: Submodule) -> str:
    return f"{git.output(folder, 'rev-parse', '--absolute-git-dir')}/modules/{submodule.name}"
