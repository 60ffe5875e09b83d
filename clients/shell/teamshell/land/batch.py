"""The chain of merges that is to be checked, and why each other card is not in it."""

import shlex
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, Unpack

from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace import git
from teamrpc.workspace.checkout import TEAM_FILE, Checkout
from teamrpc.workspace.commits import diffs
from teamshell.land import advancing, changes, merging, search
from teamshell.land.check import Trial
from teamshell.land.committing import Committer

if TYPE_CHECKING:
    from teamrpc.protocol.results import Queued
    from teamshell.worktrees.commands import Watching

_FETCH_EVERY = 55


class Link(NamedTuple):
    commit: str
    cards: "list[Queued]"
    """The card that it merges, and then any whose commit it has thereby."""


class Batch:
    """`links` start with the base itself, whose cards are those that it has already."""

    def __init__(self, base: str, tip: str) -> None:
        self.base = base
        self.tip = tip
        self.links = [Link(tip, [])]
        self.conflicts: dict[str, list[str]] = {}
        """The files in which a card conflicts with the base."""
        self.waiting: dict[str, str] = {}

    @property
    def length(self) -> int:
        return len(self.links) - 1

    @property
    def commits(self) -> list[str]:
        return [link.commit for link in self.links]

    def cards(self, prefix: int) -> "list[Queued]":
        return [card for link in self.links[1 : prefix + 1] for card in link.cards]

    def ids(self, prefix: int) -> list[str]:
        return [card["card"] for card in self.cards(prefix)]

    def trial(self, prefix: int) -> Trial:
        return Trial(self.base, self.tip, self.commits[prefix], self.ids(prefix))


class Builder:
    def __init__(
        self, clone: Checkout, named: Sequence[str], say: Callable[[str], None], **watching: "Unpack[Watching]"
    ) -> None:
        self._clone = clone
        self._named = named
        self._say = say
        self._watching = watching
        self._sought: dict[str, tuple[float, str | None]] = {}
        self.merger = merging.Merger(clone.root)

    def build(self, base: str, tip: str, cards: "Sequence[Queued]") -> Batch:
        """Merge all that can land. A card that conflicts only with an earlier one is left for the next batch."""
        by_id, waiting = {card["card"]: card for card in cards}, self._unfit(base, tip, cards)
        order = search.in_order({id: card["after"] for id, card in by_id.items()})
        checkouts = advancing.checkouts_of(self._clone, base)
        while True:
            batch = Batch(base, tip)
            with Committer(self._clone.root) as committer:
                for id in order:
                    if id not in waiting and set(by_id[id]["after"]) <= set(batch.ids(batch.length)):
                        try:
                            self._add(batch, by_id[id], committer)
                        except Refusal as refusal:
                            waiting[id] = refusal.message
            if not (stuck := dict(self._stuck(batch, checkouts))):
                batch.waiting = waiting
                return batch
            waiting |= stuck

    def extended(self, batch: Batch, cards: "Sequence[Queued]") -> Batch:
        """The batch as it would be if these came next. It is only to be checked, so the cards need only merge."""
        longer = Batch(batch.base, batch.tip)
        longer.links = [Link(link.commit, [*link.cards]) for link in batch.links]
        with Committer(self._clone.root) as committer, suppress(Refusal):
            for card in cards:
                self._add(longer, card, committer)
        return longer

    def _add(self, batch: Batch, card: "Queued", committer: Committer) -> None:
        def merged(onto: str) -> merging.Merge:
            assert card["commit"]
            return self.merger.merge(onto, card["commit"], merging.message(card["card"], card["title"]), committer)

        last = batch.links[-1]
        merge = merged(last.commit)
        if merge.commit == last.commit:
            next(link for link in batch.links if merged(link.commit).commit == link.commit).cards.append(card)
        elif merge.commit:
            batch.links.append(Link(merge.commit, [card]))
        elif not card["after"] and not (alone := merged(batch.tip)).commit:
            batch.conflicts[card["card"]] = alone.conflicts

    def _unfit(self, base: str, tip: str, cards: "Sequence[Queued]") -> dict[str, str]:
        """The cards whose commits are not to be merged at all, each with the reason."""
        root, commits = self._clone.root, {card["card"]: card["commit"] or "" for card in cards}
        lacking = {commit: why for commit in git.absent(root, [*commits.values()]) if (why := self._fetch(commit))}
        found = {
            id: f"commit {commit[:12]} is not in this clone, and {lacking[commit]}"
            for id, commit in commits.items()
            if commit in lacking
        }
        doubtful = {id: commit for id, commit in commits.items() if id not in found and id not in self._named}
        for lost in merging.dropped(root, base, tip, [*doubtful.values()]):
            for id, commit in doubtful.items():
                if id not in found and git.contains(root, commit, lost):
                    found[id] = (
                        f"it would bring back {lost[:12]}, which {base} has dropped; on its branch, git rebase --onto "
                        f"{shlex.quote(base)} {lost[:12]} takes that out, or team land {id} lands both"
                    )
        return found

    def _fetch(self, commit: str) -> str | None:
        """Return why it cannot be had. Every change on the board wakes a watcher, so the remotes get a rest."""
        from teamshell import remotes

        when, why = self._sought.get(commit, (0.0, None))
        if not why or time.monotonic() - when > _FETCH_EVERY:
            why = remotes.fetch_commit(self._clone.root, commit, self._say, **self._watching)
            self._sought[commit] = (time.monotonic(), why)
        return why

    def _stuck(self, batch: Batch, checkouts: Sequence[Checkout]) -> Iterator[tuple[str, str]]:
        """The cards that merge, but whose changes cannot be let through, each with the reason."""
        if not (steps := diffs.along(self._clone.root, batch.commits)):
            return
        guarded = changes.team_file_paths(self._clone.root)
        obstacles = {
            path: advancing.blocked_by(each, file)
            for each in checkouts
            for path, file in changes.in_the_way(each.root, steps).items()
        }
        for link, changed in zip(batch.links[1:], steps, strict=True):
            id = link.cards[0]["card"]
            if not link.cards[0]["signed_by_owner"] and any(path.casefold() in guarded for path in changed):
                yield id, f"it changes {TEAM_FILE}, so the owner must sign it: team review {id}"
            elif reason := next((obstacles[path] for path in changed if path in obstacles), None):
                yield id, reason
