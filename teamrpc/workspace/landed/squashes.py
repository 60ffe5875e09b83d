"""Finding a card's changes in the base when its commit is not there."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from teamrpc.workspace.commits.diffs import Change, Changes, File
from teamrpc.workspace.landed import changes
from teamrpc.workspace.landed.changes import Work, reverse, with_source
from teamrpc.workspace.landed.history import History
from teamrpc.workspace.landed.versions import Versions

_State = tuple[File | None, ...]
"""The base's version of each of a card's files, in the order of the card's changes."""


class Search(NamedTuple):
    taken: dict[Work, str]
    """The base's commit that took each work's changes."""
    paths: dict[Work, set[str]]
    """Each work's files, also under the names that the base has given them."""


def find(history: History, works: Collection[Work], later: Collection[str]) -> Search:
    """Look for each work's changes in the base. `later` are the tips of the works' branches, which may have gone on."""
    if not works:
        return Search({}, {})
    own = changes.own(history, [*works, *(Work(commit) for commit in later if history.sees(commit))])
    found, paths = _search(history, own)

    # A squash of a whole branch also takes the earlier cards on it, even where the later commits changed their lines.
    waiting = [work for work in works if work not in found and own.get(work)]
    tops = {work.commit for work in found}
    below = {top: [work for work in waiting if history.contains(top, work.commit)] for top in tops}
    wholes = changes.own(history, [Work(top) for top, carried in below.items() if carried])
    for whole, into in _search(history, wholes).taken.items():
        for work in below[whole.commit]:
            if work not in found and (work.commit == whole.commit or _keeps(history, wholes[whole], own[work])):
                found[work] = into
    return Search(found, paths)


def _keeps(history: History, whole: Changes, part: Changes) -> bool:
    """Whether a branch still changes every file that an earlier part of it did, and has undone none of that."""
    if not part.keys() <= whole.keys():
        return False
    undoing = [(reverse(change), whole[path].after) for path, change in part.items()]
    return not changes.present(history.folder, undoing)


def _search(history: History, own: Mapping[Work, Changes]) -> Search:
    forks = {work: fork for work in own if own[work] and (fork := history.fork(work.commit))}
    paths = {work: set(own[work]) for work in own}
    if not forks:
        return Search({}, paths)
    versions = Versions(history, set(forks.values()), {path for work in forks for path in own[work]})
    for work, fork in forks.items():
        paths[work].update(name for path in own[work] for _, name, _ in versions.since(fork, path, own[work]))
    states = {work: each for work, fork in forks.items() if (each := _states(versions, fork, own[work]))}
    wanted = {work: [with_source(own[work], path) for path in own[work]] for work in states}
    questions = {
        work: [list(zip(wanted[work], state, strict=True)) for state in states[work].values()] for work in states
    }
    present = changes.present(history.folder, {each for work in states for files in questions[work] for each in files})
    # Whether a change was undone is costly to ask, and matters only for a card whose changes the base once had.
    seen = [work for work in states if any(map(present.issuperset, questions[work]))]
    undoing = {(reverse(change), file) for work in seen for files in questions[work] for change, file in files}
    present |= changes.present(history.folder, undoing)
    taken = {work: _taken_at(wanted[work], states[work], present) for work in seen}
    return Search({work: history.line[position] for work, position in taken.items() if position is not None}, paths)


def _states(versions: Versions, fork: str, own: Changes) -> dict[int, _State]:
    """The card's files in the base: at the fork, as -1, and after each commit that changes one, by its position.

    Empty if the base has not touched them all.
    """
    state: list[File | None] = []
    steps: dict[int, dict[int, File | None]] = defaultdict(dict)
    for index, path in enumerate(own):
        trail = list(versions.since(fork, path, own))
        if not trail:
            return {}
        state.append(trail[0][2].before)
        for position, _, change in trail:
            steps[position][index] = change.after
    found = {-1: tuple(state)}
    for position in sorted(steps):
        for index, file in steps[position].items():
            state[index] = file
        found[position] = tuple(state)
    return found


def _taken_at(
    wanted: list[Change], states: Mapping[int, _State], present: Collection[tuple[Change, File | None]]
) -> int | None:
    """The position at which the base came to have every change, unless it has undone them since."""
    taken = None
    without: set[_State] = set()  # the states known to lack the work; going back to one is a revert
    old_files: set[tuple[Change, File | None]] = set()  # the same for single files
    for position, state in states.items():
        files = list(zip(wanted, state, strict=True))
        if all(each in present for each in files):
            taken = position if taken is None and without else taken
        elif (
            taken is None
            or state in without
            or all((change, file) in old_files or (reverse(change), file) in present for change, file in files)
        ):
            taken = None
            without.add(state)
            old_files.update(each for each in files if each not in present)
    return taken
