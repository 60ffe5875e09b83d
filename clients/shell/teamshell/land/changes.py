"""What a landing changes, and which of the owner's files would be in its way."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from teamrpc.workspace import git
from teamrpc.workspace.checkout import TEAM_FILE, inside

SUBMODULE = "160000"


class Entry(NamedTuple):
    mode: str
    object: str

    @property
    def is_absent(self) -> bool:
        return not int(self.mode)

    @property
    def is_file(self) -> bool:
        return not self.is_absent and self.mode != SUBMODULE


class Change(NamedTuple):
    old: Entry
    new: Entry


Changes = dict[str, Change]
"""By path."""


def along(root: str, commits: Sequence[str]) -> list[Changes]:
    """What each commit after the first changes, against the one before it."""
    pairs = "".join(f"{new} {old}\n" for old, new in pairwise(commits))
    options = ["-r", "-z", "--always", "--no-renames", "--ignore-submodules=none"]
    words = iter(git.output(root, "diff-tree", "--stdin", *options, input=pairs).split("\0")[:-1] if pairs else ())
    found: list[Changes] = []
    for word in words:
        if word.startswith(":"):
            old_mode, new_mode, old, new, _ = word[1:].split()
            found[-1][next(words)] = Change(Entry(old_mode, old), Entry(new_mode, new))
        else:
            found.append({})
    return found


def between(root: str, old: str, new: str) -> Changes:
    return along(root, [old, new])[0]


def folders_of(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def index_lines(entries: Mapping[str, Entry]) -> str:
    """The input of `update-index -z --index-info`. An absent entry is removed."""
    return "".join(f"{entry.mode} {entry.object}\t{path}\0" for path, entry in entries.items())


def differing(root: str, entries: Mapping[str, Entry]) -> set[str]:
    """The files that are there, but not as given. The real index is not asked, since it may be told to look away."""
    present = {path: entry for path, entry in entries.items() if entry.is_file and os.path.lexists(f"{root}/{path}")}
    if not present:
        return set()
    with tempfile.TemporaryDirectory(prefix="team-land-") as scratch:
        env, plain = {"GIT_INDEX_FILE": f"{scratch}/index"}, ["-c", "core.ignoreStat=false"]
        plain += ["-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"]
        git.output(root, *plain, "update-index", "-z", "--index-info", input=index_lines(present), env=env)
        return set(git.output(root, *plain, "ls-files", "-z", "--modified", env=env).split("\0")[:-1])


def in_the_way(root: str, steps: Sequence[Changes]) -> dict[str, str]:
    """For each path that the steps cannot change in this checkout, the file of the owner's that would be touched."""
    before = {path: change.old for changes in reversed(steps) for path, change in changes.items()}
    options = ["--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=dirty"]
    listed = git.output(root, "status", *options).split("\0")[:-1]
    # A submodule that is merely behind is not written to.
    dirty = {line[3:] for line in listed if line[0] != " " or not os.path.exists(f"{root}/{line[3:]}/.git")}
    dirty |= differing(root, before)
    dirty_folders = {folder: path for path in dirty for folder in folders_of(path)}
    tracked = {path.casefold(): path for path, entry in before.items() if entry.is_file}
    tracked |= {path: path for path, entry in before.items() if entry.is_file}
    found = {}
    for path, change in (each for changes in steps for each in changes.items()):
        files = [each for each in (path, *folders_of(path)) if each in dirty]
        files += [dirty_folders[path]] if path in dirty_folders else []
        if not change.new.is_absent and not change.old.mode == change.new.mode == SUBMODULE:
            files += [each for each in _occupants(root, path) if not _is_among(root, each, tracked)]
        if files:
            found[path] = files[0]
    return found


def _is_among(root: str, path: str, tracked: Mapping[str, str]) -> bool:
    """Where the filesystem ignores case, a file that is renamed by case alone would seem to be in its own way."""
    twin = tracked.get(path) or tracked.get(path.casefold())
    with suppress(FileNotFoundError):
        return bool(twin) and os.path.samestat(os.lstat(f"{root}/{path}"), os.lstat(f"{root}/{twin}"))
    return False


def _occupants(root: str, path: str) -> Iterable[str]:
    """The files that would have to go for a file to be written at `path`."""
    for each in reversed([path, *folders_of(path)]):
        if not os.path.lexists(whole := f"{root}/{each}"):
            return []
        if os.path.islink(whole) or not os.path.isdir(whole):
            return [each]
    return [file for name in os.listdir(whole) for file in _occupants(root, f"{path}/{name}")]


def team_file_paths(root: str) -> set[str]:
    """The team file, each link and folder on the way to it, and what those lead to; in lower case."""
    found, left = set[str](), [f"{root}/{TEAM_FILE}"]
    for path in left:
        while inside(root, path) not in (None, "."):
            folder, name = os.path.split(path)
            if (real := os.path.join(os.path.realpath(folder), name)) not in found:
                found.add(real)
                if os.path.islink(real):
                    left.append(os.path.join(os.path.dirname(real), os.readlink(real)))
            path = folder
    return {relative.casefold() for path in found if (relative := inside(root, os.path.normpath(path)))}
