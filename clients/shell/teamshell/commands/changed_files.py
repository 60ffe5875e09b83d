"""The files of `team diff --json`, each with what an editor needs to show it side by side."""

from typing import TypedDict

from teamrpc.workspace import git
from teamrpc.workspace.commits.diffs import KINDS, SUBMODULE

_LARGEST_SHOWN = 1024 * 1024
_ABSENT = "000000"


class ChangedFile(TypedDict):
    path: str
    added: int | None
    """None for a binary file."""
    removed: int | None
    old: str | None
    """The blob to show. None on both sides if `note` has to stand for the change."""
    new: str | None
    note: str | None


def read(folder: str, listing: str) -> list[ChangedFile]:
    """`listing` is git's `--raw --numstat -z`, without renames: a header and a path for each file, then its counts."""
    fields = listing.split("\0")[:-1]
    count = len(fields) // 3
    headers = [header.removeprefix(":").split() for header in fields[: 2 * count : 2]]
    sides = [[(header[0], header[2]), (header[1], header[3])] for header in headers]
    sizes = git.blob_sizes(folder, {id for both in sides for mode, id in both if mode not in (_ABSENT, SUBMODULE)})
    return [_file(both, counts, sizes) for both, counts in zip(sides, fields[2 * count :], strict=True)]


def _file(sides: list[tuple[str, str]], counts: str, sizes: dict[str, int]) -> ChangedFile:
    (old_mode, old), (new_mode, new) = sides
    added, removed, path = counts.split("\t", 2)
    is_text, summary = added != "-", _summary(sides, added != "-", sizes)
    if old_mode == _ABSENT:
        kind = f"new {KINDS[new_mode]}"
    elif new_mode == _ABSENT:
        kind = "deleted"
    else:
        kind = f"{KINDS[old_mode]} → {KINDS[new_mode]}" if old_mode != new_mode else ""
    is_shown = not summary and old != new
    return {
        "path": git.readable(path),
        "added": int(added) if is_text else None,
        "removed": int(removed) if is_text else None,
        "old": old if is_shown and old_mode != _ABSENT else None,
        "new": new if is_shown and new_mode != _ABSENT else None,
        "note": "; ".join(filter(None, (kind, summary))) or None,
    }


def _summary(sides: list[tuple[str, str]], is_text: bool, sizes: dict[str, int]) -> str | None:
    """What to say in place of a change that cannot be read line by line."""
    present = [id for mode, id in sides if mode != _ABSENT]
    if any(mode == SUBMODULE for mode, _ in sides):
        return "commit " + " → ".join(id[:12] for id in present)
    if is_text and max(sizes[id] for id in present) <= _LARGEST_SHOWN:
        return None
    return f"{'too large to show' if is_text else 'binary'}, {' → '.join(f'{sizes[id]:,}' for id in present)} bytes"
