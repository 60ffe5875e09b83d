"""Reading git's objects, many to a process."""

import os
from collections.abc import Collection, Iterable, Iterator

from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace import git
from teamrpc.workspace.commits.diffs import Changes, of_pairs

# A partial clone must not fetch what it lacks, and a replace ref must not stand in for a commit.
_READ_ONLY = {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_REPLACE_OBJECTS": "1"}
_LARGEST_TEXT = 2 << 20
_BYTES_AT_ONCE = 32 << 20


def ask(folder: str, *arguments: str, lines: Iterable[str] = ()) -> str:
    return git.output(folder, *arguments, input=git.lines(lines), env=_READ_ONLY)


def common_ancestor(folder: str, commits: list[str]) -> str | None:
    done = git.run(folder, "merge-base", "--octopus", *commits, env=_READ_ONLY)
    if done.returncode == 1 and not done.stderr:
        return None
    if done.returncode:
        raise git.failure(folder, "merge-base", done)
    return done.stdout.strip()


def branch_tips(folder: str) -> dict[str | None, str]:
    listed = ask(folder, "for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/heads").split("\n")
    return {line.partition(" ")[2]: line.partition(" ")[0] for line in listed if line}


def diffs(
    folder: str, pairs: Iterable[tuple[str, str]], paths: Collection[str] = (), renames: bool = False
) -> dict[tuple[str, str], Changes]:
    return of_pairs(folder, pairs, paths, renames, _READ_ONLY)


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
        content = os.fsencode(git.exact_output(folder, "cat-file", "--batch", input=git.lines(batch), env=_READ_ONLY))
        end = -1
        for blob, size in batch.items():
            start = content.index(b"\n", end + 1) + 1
            end = start + size
            if b"\0" not in (text := content[start:end]):
                yield blob, text
