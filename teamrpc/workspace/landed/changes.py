"""A card's own changes, and whether a version of a file has one of them."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache
from typing import NamedTuple

from teamrpc.workspace.commits.diffs import Change, Changes, File
from teamrpc.workspace.landed import objects
from teamrpc.workspace.landed.edits import Edit
from teamrpc.workspace.landed.history import History


class Work(NamedTuple):
    commit: str
    start: str | None = None


def stacked_on(history: History, work: Work) -> str | None:
    """The commit that the work follows, if the base lacks that one too."""
    is_stacked = work.start and not history.merged_by(work.start) and history.contains(work.commit, work.start)
    return work.start if is_stacked else None


def own(history: History, works: Iterable[Work]) -> dict[Work, Changes]:
    """What each work changes, leaving out what it merged from the base and what it is stacked on."""
    forks = {work: fork for work in works if (fork := history.fork(work.commit))}
    pairs: dict[Work, list[tuple[str, str]]] = {}
    for work, fork in forks.items():
        start = stacked_on(history, work) or fork
        pairs[work] = [(start, work.commit)]
        if (first_fork := history.fork(start) or fork) != fork:
            pairs[work] += [(first_fork, fork), (fork, work.commit)]
    diffs = objects.diffs(history.folder, (pair for each in pairs.values() for pair in each), renames=True)
    found = {}
    for work, (since_start, *merging) in pairs.items():
        found[work] = diffs[since_start]
        if merging:
            # A stacked card merged the base on its way. The files that this brought are compared with the base's.
            merged, since_fork = (diffs[pair] for pair in merging)
            found[work] = {path: change for path, change in found[work].items() if path not in merged}
            found[work] |= {path: change for path, change in since_fork.items() if path in merged}
    return found


def with_source(changes: Changes, path: str) -> Change:
    """The change of a path. For a renamed file, `before` is the file under its old name."""
    change = changes[path]
    source = changes.get(change.other_path or "")
    return Change(source.before, change.after) if source and change.after else Change(change.before, change.after)


def reverse(change: Change) -> Change:
    return Change(change.after, change.before)


def present(folder: str, questions: Collection[tuple[Change, File | None]]) -> set[tuple[Change, File | None]]:
    """Those pairs of a change and a version of the file in which the version has the change."""
    found = set()
    to_read: dict[str, list[tuple[str, str, Change, File]]] = defaultdict(list)
    for change, file in questions:
        before, after = change.before, change.after
        if file == after:
            found.add((change, file))
        elif before and after and file and _has_mode(before, after, file):
            if after.blob in (before.blob, file.blob):
                found.add((change, file))
            elif file.blob != before.blob and all(map(_is_regular, (before, after, file))):
                to_read[file.blob].append((before.blob, after.blob, change, file))
    sides = dict(objects.texts(folder, {blob for each in to_read.values() for row in each for blob in row[:2]}))
    edit = cache(lambda old, new: Edit(sides[old], sides[new]))
    for blob, text in objects.texts(folder, to_read):
        for old, new, change, file in to_read[blob]:
            if old in sides and new in sides and edit(old, new).is_in(text):
                found.add((change, file))
    return found


def _has_mode(before: File, after: File, file: File) -> bool:
    """If the change leaves a file's mode alone, the base may have set or cleared its executable bit."""
    return file.mode == after.mode or (before.mode == after.mode and _is_regular(after) and _is_regular(file))


def _is_regular(file: File) -> bool:
    return file.mode.startswith("100")
