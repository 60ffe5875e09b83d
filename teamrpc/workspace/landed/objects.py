"""Reading git's objects, many to a process."""

import os
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace import git

# A partial clone must not fetch what it lacks, a replace ref must not stand in for a commit, and a path is no pattern.
_READ_ONLY = {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_REPLACE_OBJECTS": "1", "GIT_LITERAL_PATHSPECS": "1"}
_LARGEST_TEXT = 2 << 20
_BYTES_AT_ONCE = 32 << 20
_MOST_PATHSPECS = 200


class File(NamedTuple):
    mode: str
    blob: str


class Change(NamedTuple):
    """What became of a path. None is no file. A rename is two changes, each of which names the other's path."""

    before: File | None
    after: File | None
    other_path: str | None = None


Changes = dict[str, Change]


def ask(folder: str, *arguments: str, lines: Iterable[str] = ()) -> str:
    return git.output(folder, *arguments, input="".join(f"{line}\n" for line in lines), env=_READ_ONLY)


def common_ancestor(folder: str, commits: list[str]) -> str | None:
    arguments = ["merge-base", "--octopus", *commits]
    done = git.run(folder, *arguments, env=_READ_ONLY)
    if done.returncode == 1 and not done.stderr:
        return None
    return ask(folder, *arguments) if done.returncode else done.stdout.strip()


def branch_tips(folder: str) -> dict[str | None, str]:
    listed = ask(folder, "for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/heads").split("\n")
    return {line.partition(" ")[2]: line.partition(" ")[0] for line in listed if line}


def diffs(
    folder: str, pairs: Iterable[tuple[str, str]], paths: Collection[str] = (), renames: bool = False
) -> dict[tuple[str, str], Changes]:
    """The changes between each pair of commits, older first. With `paths`, other paths may be left out."""
    found: dict[tuple[str, str], Changes] = {pair: {} for pair in pairs}
    asked = [(old, new) for old, new in found if old != new]
    if not asked:
        return found
    options = ["-r", "-z", "--raw", "--always", "--ignore-submodules=none", "-M" if renames else "--no-renames"]
    # Git tries every pathspec on every file, so a long list costs more than it saves.
    only = paths if len(paths) <= _MOST_PATHSPECS else ()
    listed = ask(folder, "diff-tree", "--stdin", *options, "--", *only, lines=(f"{new} {old}" for old, new in asked))
    fields, answered = iter(listed.split("\0")[:-1]), iter(asked)
    for field in fields:
        if not field.startswith(":"):
            changes = found[next(answered)]
            continue
        old_mode, new_mode, old_blob, new_blob, status = field[1:].split()
        before = File(old_mode, old_blob) if status != "A" else None
        after = File(new_mode, new_blob) if status != "D" else None
        path = next(fields)
        if status.startswith("R"):
            new_path = next(fields)
            changes[path], changes[new_path] = Change(before, None, new_path), Change(None, after, path)
        else:
            changes[path] = Change(before, after)
    if next(answered, None):
        raise Refusal("git.failed", f"git diff-tree could not read every commit in {folder}", "git fsck")
    return found


def texts(folder: str, blobs: Collection[str]) -> Iterator[tuple[str, bytes]]:
    """Each of the blobs that is text of a moderate size, with its content."""
    batches: list[dict[str, int]] = []
    room = 0
    for line in ask(folder, "cat-file", "--batch-check", lines=blobs).splitlines() if blobs else ():
        blob, kind, *rest = line.split()
        if kind != "blob":
            raise Refusal("git.failed", f"git cannot read the file {blob} in {folder}", "git fsck")
        if (size := int(rest[0])) > _LARGEST_TEXT:
            continue
        if not batches or size > room:
            batches.append({})
            room = _BYTES_AT_ONCE
        batches[-1][blob] = size
        room -= size
    for batch in batches:
        # `ask` strips the newlines with which the last text ends.
        content = os.fsencode(ask(folder, "cat-file", "--batch", lines=batch)) + b"\n" * _LARGEST_TEXT
        end = -1
        for blob, size in batch.items():
            start = content.index(b"\n", end + 1) + 1
            end = start + size
            if b"\0" not in (text := content[start:end]):
                yield blob, text
