"""Whether the base has taken a card's work: its commit, or its changes after a squash, a rebase or a cherry-pick.

This runs whenever the base moves, in the server too. So git is asked about all cards at once, and only to read.
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace.landed import objects, rewriting, squashes
from teamrpc.workspace.landed.changes import Work
from teamrpc.workspace.landed.history import History


class Submission(NamedTuple):
    commit: str
    branch: str | None
    """Its author's branch, if that is in this clone."""
    start: str | None
    """The commit that its own changes follow: another card's, if it is stacked. None stands for the merge base."""


class Finding(NamedTuple):
    outcome: Literal["landed", "rewritten"]
    commit: str
    """The card's commit, as submitted or in the rewritten form that landed. For `rewritten`, the branch's new tip."""
    into: str | None
    """For `landed`, the commit on the base's first-parent line that took it."""


class Answer(NamedTuple):
    findings: dict[str, Finding]
    """A card that still waits has none."""
    paths: dict[str, set[str]]
    """The paths of each card that still waits. It cannot land until the base gains its commit or changes one of them.

    A card whose history this clone lacks is left out.
    """


def find(folder: str, tip: str, submissions: Mapping[str, Submission]) -> Answer:
    """What has become of each card, with the base at the commit `tip`."""
    if not submissions:
        return Answer({}, {})
    branches = objects.branch_tips(folder)
    heads = {card: branches[each.branch] for card, each in submissions.items() if each.branch in branches}
    works = {card: Work(each.commit, each.start) for card, each in submissions.items()}
    history = History(folder, tip, [*heads.values(), *(commit for work in works.values() for commit in work if commit)])
    found, paths = _taken(history, works, heads)
    for card, head in heads.items():
        work, branch = works[card], submissions[card].branch
        if card in found or not history.sees(work.commit, head):
            paths.pop(card, None)
            continue
        if history.contains(head, work.commit):
            continue
        found[card] = Finding("rewritten", head, None)
        if branch and (form := rewriting.new_form(history, work, branch, head)):
            anew = History(folder, tip, [head, form.commit, form.start or head])
            found |= _taken(anew, {card: form}, {card: head}).findings
    return Answer(found, paths)


def _taken(history: History, works: Mapping[str, Work], heads: Mapping[str, str]) -> Answer:
    """The cards whose commit the base has, or else whose changes it has. `heads` are their branches' tips."""
    merged = {card: into for card, work in works.items() if (into := history.merged_by(work.commit))}
    rest = {card: work for card, work in works.items() if card not in merged and history.sees(work.commit)}
    later = {heads[card] for card in rest if card in heads}
    squashed, paths = squashes.find(history, set(rest.values()), later)
    taken = merged | {card: squashed[work] for card, work in rest.items() if work in squashed}
    return Answer(
        {card: Finding("landed", works[card].commit, into) for card, into in taken.items()},
        {card: paths[work] for card, work in rest.items() if work in paths},
    )


def gained(folder: str, old_tip: str, tip: str) -> list[tuple[str, str]] | None:
    """A pair (first parent, commit) for each commit that the base has gained. None if it has also lost any."""
    try:
        listed = objects.ask(folder, "rev-list", "--left-right", "--parents", f"{old_tip}...{tip}", "--")
    except Refusal:  # The old tip may have been pruned. The caller then asks `lost`, which refuses if git is broken.
        return None
    commits = [line.split() for line in listed.splitlines()]
    if any(commit.startswith("<") or not parents for commit, *parents in commits):
        return None
    return [(parents[0], commit[1:]) for commit, *parents in commits]


def touched(folder: str, steps: list[tuple[str, str]]) -> set[str]:
    """The paths that change in what `gained` gave."""
    return {path for changes in objects.diffs(folder, steps).values() for path in changes}


def lost(folder: str, old_tip: str, tip: str) -> set[str] | None:
    """The commits that the base had at `old_tip` and no longer has. None if git no longer knows `old_tip`.

    Where a shallow clone hides the history between the two, nothing is shown to be lost.
    """
    history = History(folder, tip, [old_tip])
    if not history.knows(old_tip):
        return None
    return history.unmerged() if not history.merged_by(old_tip) and history.sees(old_tip) else set()
