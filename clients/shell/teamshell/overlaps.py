"""Which cards' work would conflict, with the base or with each other. Trial merges tell, so nothing is changed."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, NamedTuple, TypedDict

from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace import git
from teamrpc.workspace.checkout import Checkout
from teamrpc.workspace.commits import diffs, merges
from teamrpc.workspace.unfinished import card_changes, snapshot

if TYPE_CHECKING:
    from teamrpc.protocol.results import CardWork

_AT_ONCE = 4


class Overlap(TypedDict):
    cards: list[str]
    """One card alone conflicts with its base."""
    paths: list[str]


class Found(TypedDict):
    overlaps: list[Overlap]
    warnings: list[str]
    """The cards that could not be looked at, or not in full."""


class _Trial(NamedTuple):
    """A card's work, merged with its base."""

    card: str
    changes: card_changes.Changes
    merged: str
    conflicts: list[str]
    touched: diffs.Changes
    inherited: set[str]
    """The paths that only the work which it is stacked on changes."""


def find(checkout: Checkout, cards: Sequence["CardWork"], pairs: bool = True, with_drivers: bool = True) -> Found:
    """`cards` come from the method `works`. Without `pairs`, only conflicts with the base are looked for."""
    folder = checkout.root
    found: Found = {"overlaps": [], "warnings": []}
    by_base: dict[str | None, list[_Trial]] = defaultdict(list)
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        tried = [(each, pool.submit(_try, checkout, each, with_drivers)) for each in cards]
    for each, future in tried:
        try:
            trial = future.result()
        except Refusal as refusal:
            if refusal.id != "diff.unseen":
                raise
            found["warnings"].append(f"#{each['card']} is left out: {refusal.message}")
            continue
        if trial:
            by_base[each["work"]["base"]].append(trial)
            found["warnings"] += trial.changes.warnings
            found["overlaps"] += _overlap([trial], trial.conflicts)
    suspects = [pair for trials in by_base.values() for pair in _could_conflict(trials)] if pairs else []
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        conflicts = pool.map(lambda pair: _conflicts(folder, pair[0], pair[1], with_drivers), suspects)
        for pair, paths in zip(suspects, conflicts, strict=True):
            found["overlaps"] += _overlap(pair, paths)
    return found


def _try(checkout: Checkout, card: "CardWork", with_drivers: bool) -> _Trial | None:
    folder, changes = checkout.root, card_changes.of(checkout, card["card"], card["work"])
    if isinstance(changes, str) or changes.old == changes.new:
        return None
    base, merged = changes.base, changes.new
    conflicts: list[str] = []
    if changes.fork != base:
        tree, conflicts, _ = merges.merge(folder, base, changes.new, with_drivers)
        merged = snapshot.commit(folder, tree, [base, changes.new], "Trial merge")
    touched, inherited = diffs.between(folder, base, merged), set()
    if changes.old != changes.fork:
        inherited = _paths(folder, changes.fork, changes.old) - _paths(folder, changes.old, changes.new)
    return _Trial(card["card"], changes, merged, conflicts, touched, inherited)


def _paths(folder: str, old: str, new: str) -> set[str]:
    return set(diffs.between(folder, old, new))


def _could_conflict(trials: list[_Trial]) -> list[list[_Trial]]:
    """The pairs in which one changes the other's path, puts a folder there, or adds to a folder that it renamed."""
    changing: dict[str, set[int]] = defaultdict(set)
    removing_from: dict[str, set[int]] = defaultdict(set)
    for number, trial in enumerate(trials):
        for path, change in trial.touched.items():
            changing[path].add(number)
            for folder in () if change.after else diffs.folders_of(path):
                removing_from[folder].add(number)
    pairs: set[tuple[int, int]] = set()
    for number, trial in enumerate(trials):
        others: set[int] = set()
        for path, change in trial.touched.items():
            others |= changing[path]
            for folder in () if change.before else diffs.folders_of(path):
                others |= changing[folder] | removing_from[folder]
        pairs.update((min(number, other), max(number, other)) for other in others - {number})
    return [[trials[one], trials[other]] for one, other in sorted(pairs)]


def _conflicts(folder: str, one: _Trial, other: _Trial, with_drivers: bool) -> list[str]:
    if one.changes.fork == other.changes.fork:  # What the base has gained since plays no part.
        return merges.merge(folder, one.changes.new, other.changes.new, with_drivers).conflicts
    conflicts = merges.merge(folder, one.merged, other.merged, with_drivers).conflicts
    return [path for path in conflicts if path not in one.conflicts and path not in other.conflicts]


def _overlap(trials: list[_Trial], conflicts: list[str]) -> list[Overlap]:
    paths = [git.readable(path) for path in conflicts if not any(path in each.inherited for each in trials)]
    return [{"cards": [each.card for each in trials], "paths": paths}] if paths else []
