"""Which files differ between two commits."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace import git

SUBMODULE = "160000"
KINDS = {"100644": "file", "100755": "executable", "120000": "symbolic link", SUBMODULE: "submodule"}
"""By git's mode."""
COMPARE = ("diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none")
"""The git command that compares lines, and runs no program that git's settings name."""
_MOST_PATHSPECS = 200


class File(NamedTuple):
    mode: str
    blob: str
    """For a submodule, its commit."""


class Change(NamedTuple):
    """What became of a path. None is no file. A rename is two changes, each of which names the other's path."""

    before: File | None
    after: File | None
    other_path: str | None = None


Changes = dict[str, Change]
"""By path."""


class Edit(NamedTuple):
    """A changed file as people are shown it: a rename is one edit, and the lines are counted."""

    old_path: str
    path: str
    before: File | None
    after: File | None
    added: int | None
    """None for a binary file."""
    removed: int | None

    @property
    def blobs(self) -> tuple[str, str]:
        """Before and after. Each is empty where there is no file, or a submodule."""
        old, new = (each.blob if each and is_file(each) else "" for each in (self.before, self.after))
        return old, new

    @property
    def submodule_commits(self) -> list[str]:
        return [each.blob for each in (self.before, self.after) if each and is_submodule(each)]


def is_submodule(file: File | None) -> bool:
    return bool(file and file.mode == SUBMODULE)


def is_file(file: File | None) -> bool:
    return bool(file) and not is_submodule(file)


def folders_of(path: str) -> Iterator[str]:
    """Innermost first."""
    while path := path.rpartition("/")[0]:
        yield path


def between(folder: str, old: str, new: str, env: Mapping[str, str] | None = None) -> Changes:
    return of_pairs(folder, [(old, new)], env=env)[old, new]


def along(folder: str, commits: Iterable[str]) -> list[Changes]:
    """What each commit after the first changes, against the one before it."""
    found = of_pairs(folder, pairs := list(pairwise(commits)))
    return [found[pair] for pair in pairs]


def of_pairs(
    folder: str,
    pairs: Iterable[tuple[str, str]],
    paths: Collection[str] = (),
    renames: bool = False,
    env: Mapping[str, str] | None = None,
) -> dict[tuple[str, str], Changes]:
    """The changes between each pair of commits' full ids, older first. With `paths`, other paths may be left out."""
    found: dict[tuple[str, str], Changes] = {pair: {} for pair in pairs}
    asked = [(old, new) for old, new in found if old != new]
    if not asked:
        return found
    options = ["-r", "-z", "--raw", "--always", "--ignore-submodules=none", "-M" if renames else "--no-renames"]
    # Git tries every pathspec on every file, so a long list costs more than it saves.
    only = paths if len(paths) <= _MOST_PATHSPECS else ()
    lines, env = git.lines(f"{new} {old}" for old, new in asked), {**(env or {}), "GIT_LITERAL_PATHSPECS": "1"}
    listed = git.output(folder, "diff-tree", "--stdin", *options, "--", *only, input=lines, env=env)
    fields, answered = iter(listed.split("\0")[:-1]), iter(asked)
    for field in fields:
        if not field.startswith(":"):
            changes = found[next(answered)]
            continue
        old_path, path, before, after = _read_raw(field, fields)
        if old_path != path:
            changes[old_path], changes[path] = Change(before, None, path), Change(None, after, old_path)
        else:
            changes[path] = Change(before, after)
    if next(answered, None):
        raise Refusal("git.failed", f"git diff-tree could not read every commit in {folder}", "git fsck")
    return found


def edits(folder: str, old: str, new: str, renames: bool = False, largest_text: int | None = None) -> list[Edit]:
    """Git takes a file of more than `largest_text` bytes for binary, and so does not read it."""
    limit = ("-c", f"core.bigFileThreshold={largest_text}") if largest_text else ()
    options = ("-z", "--raw", "--numstat", "-M" if renames else "--no-renames")
    fields = iter(git.output(folder, *limit, *COMPARE, *options, old, new).split("\0")[:-1])
    files, found = [], list[Edit]()
    for field in fields:  # Git lists every file's modes and ids first, and then every file's counts.
        if field.startswith(":"):
            files.append(_read_raw(field, fields))
            continue
        added, removed, path = field.split("\t", 2)
        if not path:  # A rename's two paths follow.
            next(fields), next(fields)
        counts = (None, None) if added == "-" else (int(added), int(removed))
        found.append(Edit(*files[len(found)], *counts))
    return found


def _read_raw(header: str, fields: Iterator[str]) -> tuple[str, str, File | None, File | None]:
    """One entry of `--raw -z`: its old and new paths, which are taken from `fields`, and its two versions."""
    old_mode, new_mode, old_blob, new_blob, status = header[1:].split()
    old_path = next(fields)
    return (
        old_path,
        next(fields) if status.startswith("R") else old_path,
        File(old_mode, old_blob) if status != "A" else None,
        File(new_mode, new_blob) if status != "D" else None,
    )
