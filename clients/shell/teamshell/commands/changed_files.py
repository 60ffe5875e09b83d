"""The files of `team diff --json`, each with what an editor needs to show it side by side."""

from typing import TypedDict

from teamrpc.workspace import git
from teamrpc.workspace.commits import diffs
from teamrpc.workspace.commits.diffs import KINDS, Edit

_LARGEST_SHOWN = 1024 * 1024


class ChangedFile(TypedDict):
    path: str
    added: int | None
    """None for a binary file."""
    removed: int | None
    old: str | None
    """The blob to show. None on both sides if `note` has to stand for the change."""
    new: str | None
    note: str | None


def read(folder: str, old: str, new: str) -> list[ChangedFile]:
    edits = diffs.edits(folder, old, new)
    sizes = git.blob_sizes(folder, {id for edit in edits for id in edit.blobs})
    return [_file(edit, sizes) for edit in edits]


def _file(edit: Edit, sizes: dict[str, int]) -> ChangedFile:
    before, after = (KINDS[each.mode] if each else "" for each in (edit.before, edit.after))
    if before and after:
        kind = f"{before} → {after}" if before != after else ""
    else:
        kind = f"new {after}" if after else "deleted"
    summary, (old, new) = _summary(edit, sizes), edit.blobs
    is_shown = not summary and old != new
    return {
        "path": git.readable(edit.path),
        "added": edit.added,
        "removed": edit.removed,
        "old": old if is_shown and old else None,
        "new": new if is_shown and new else None,
        "note": "; ".join(filter(None, (kind, summary))) or None,
    }


def _summary(edit: Edit, sizes: dict[str, int]) -> str | None:
    """What to say in place of a change that cannot be read line by line."""
    if edit.submodule_commits:
        return "commit " + " → ".join(id[:12] for id in edit.submodule_commits)
    is_text, lengths = edit.added is not None, [sizes[id] for id in edit.blobs if id]
    if is_text and max(lengths) <= _LARGEST_SHOWN:
        return None
    return f"{'too large to show' if is_text else 'binary'}, {' → '.join(f'{each:,}' for each in lengths)} bytes"
