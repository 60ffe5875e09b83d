"""The untracked and ignored files that are in the way of a change. Git itself would overwrite an ignored one."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from teamrpc.workspace.commits.diffs import Changes, File, folders_of, is_file, is_submodule


def at_first(steps: Sequence[Changes]) -> dict[str, File]:
    """The files that the steps change, as they are before the first step."""
    before = {path: change.before for changes in reversed(steps) for path, change in changes.items()}
    return {path: file for path, file in before.items() if file and is_file(file)}


def find(root: str, steps: Sequence[Changes]) -> Iterator[tuple[str, str]]:
    """Each path that the steps write, paired with each untracked or ignored file that writing it would destroy."""
    before = at_first(steps)
    tracked = {path.casefold(): path for path in before} | {path: path for path in before}
    for path, change in (each for changes in steps for each in changes.items()):
        if change.after and not (is_submodule(change.before) and is_submodule(change.after)):
            yield from ((path, file) for file in _occupants(root, path) if not _is_among(root, file, tracked))


def _occupants(root: str, path: str) -> list[str]:
    for each in reversed([path, *folders_of(path)]):
        if not os.path.lexists(whole := f"{root}/{each}"):
            return []
        if os.path.islink(whole) or not os.path.isdir(whole):
            return [each]
    return [file for name in os.listdir(whole) for file in _occupants(root, f"{path}/{name}")]


def _is_among(root: str, path: str, tracked: Mapping[str, str]) -> bool:
    """Where the filesystem ignores case, a file that is renamed by case alone would seem to be in its own way."""
    twin = tracked.get(path) or tracked.get(path.casefold())
    with suppress(FileNotFoundError):
        return bool(twin) and os.path.samestat(os.lstat(f"{root}/{path}"), os.lstat(f"{root}/{twin}"))
    return False
