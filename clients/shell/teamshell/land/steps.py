"""One step for the cards of one base: a check, a landing, or a return. Each starts from what git shows now."""

import shlex
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import gist
from teamrpc.workspace import git
from teamrpc.workspace.checkout import Checkout
from teamshell.land import advancing, afterwards, merging, search
from teamshell.land.batch import Batch, Builder, Link
from teamshell.land.check import Outcome
from teamshell.land.checking import Checker
from teamshell.land.committing import Committer
from teamshell.land.ledger import Ledger, file_list

if TYPE_CHECKING:
    from teamrpc.protocol.results import Queued, Workspace
    from teamshell.land.upstream import Upstream

Search = Callable[[int, Sequence[search.Run]], search.Step]


class Steps:
    """It lasts for as long as the commands of the check stay the same. A method that returns True has made progress."""

    def __init__(
        self, clone: Checkout, workspace: "Workspace", ledger: Ledger, builder: Builder, checker: Checker
    ) -> None:
        self._clone = clone
        self._root = clone.root
        self._ledger = ledger
        self._builder = builder
        self._checker = checker
        self.workspace = workspace
        self.expected: list[Queued] = []
        """The cards to check early, behind those that are done."""
        self._red: dict[str, set[str | None]] = {}
        """For each commit of a base that is red, the cards' commits that have been tried on it."""
        self._obstructed: set[str] = set()
        self._blames: list[int] = []
        """For each card that was blamed, how many had landed by then."""

    def take(self, base: str, cards: "list[Queued]", upstream: "Upstream | None") -> bool:
        if not (tip := self._clone.tip(base)):
            way_out = f"git branch {shlex.quote(base)} COMMIT makes it"
            raise Refusal("land.base", f"the base, {base}, is not a branch of this clone", way_out)
        if upstream and self._level(base, tip, cards, upstream):
            return True
        if not cards:
            return self._check(Batch(base, tip), None)
        known = [card for card in cards if card["red_on"] == tip]
        if known and self.workspace["verify"] and not self._checker.last(tip):
            # An earlier lander found it red, but the owner may have mended the machine since.
            self._checker.check(self.workspace, [Batch(base, tip).trial(0)])
            if (outcome := self._checker.last(tip)) and not outcome.passed:
                self._park(base, outcome, [card for card in known if card["card"] not in self._ledger.named])
            return True
        if tip not in self._red:
            return self._follow(self._search, self._builder.build(base, tip, cards), cards, upstream)
        return self._try_each_alone(base, tip, cards, upstream)

    def _try_each_alone(self, base: str, tip: str, cards: "list[Queued]", upstream: "Upstream | None") -> bool:
        after = {card["card"]: card["after"] for card in cards}
        for card in cards:
            if card["commit"] in self._red[tip]:
                self._wait_for_base(base, tip, [card])
            elif needed := search.with_forerunners(card["card"], after):
                alone = [each for each in cards if each["card"] in needed]
                batch = self._builder.build(base, tip, alone)
                if card not in batch.cards(batch.length):
                    del batch.links[1:]
                if self._follow(search.step_on_red_base, batch, alone, upstream):
                    return True
        return False

    def _follow(self, choose: Search, batch: Batch, cards: "list[Queued]", upstream: "Upstream | None") -> bool:
        if self._settle(batch, cards):
            return True
        if not batch.length:
            return False
        if not self.workspace["verify"]:
            return self._land(batch, batch.length, upstream)
        action, prefix = choose(batch.length, self._checker.runs(batch.commits))
        if action == "check":
            self._check(batch, prefix)
            action, prefix = choose(batch.length, self._checker.runs(batch.commits))
            if action != "land":
                return True
        if action == "land":
            return self._land(batch, prefix, upstream)
        if action == "blame":
            self._blames.append(len(self._ledger.landed))
            return self._ledger.give_back(batch.cards(prefix)[0], "red", self._checker.evidence(batch.commits[prefix]))
        outcome = self._checker.last(batch.commits[0])
        assert outcome
        self._park(batch.base, outcome, batch.cards(prefix))
        return True

    def _search(self, length: int, runs: Sequence[search.Run]) -> search.Step:
        return search.step(length, runs, search.window(self._blames, len(self._ledger.landed)))

    def _check(self, batch: Batch, prefix: int | None) -> bool:
        """Check the prefix, if there is one, and beside it what will probably be due next.

        A red run is repeated alone: two checks that disturb each other must not get a card blamed.
        """
        runs, trials = self._checker.runs(batch.commits), [] if prefix is None else [batch.trial(prefix)]
        is_repeat = any(run.prefix == prefix and not run.passed for run in runs)
        if not self._checker.may_overlap or batch.tip in self._red or is_repeat:
            return bool(trials) and self._checker.check(self.workspace, trials, keep=batch.commits[1:prefix])
        coming = [card for card in self.expected if card["base"] == batch.base]
        if prefix == 0 and search.first_red(runs) == 1:  # The first card is about to be blamed.
            batch, coming = Batch(batch.base, batch.tip), [*(link.cards[0] for link in batch.links[2:]), *coming]
        batch = self._builder.extended(batch, coming)
        runs, window = self._checker.runs(batch.commits), search.window(self._blames, len(self._ledger.landed))
        if due := search.beside(prefix or 0, batch.length, runs, window):
            trials.append(batch.trial(due))
        keep = set(batch.commits[1 : search.first_red(runs)])
        if prefix:  # Its cards are submitted, so checks of longer prefixes must leave it room.
            keep -= set(self._checker.running(batch.commits[prefix + 1 :])[1:])
        return bool(trials or coming) and self._checker.check(self.workspace, trials, keep, overlap=True)

    def _settle(self, batch: Batch, cards: "list[Queued]") -> bool:
        """Deal with the cards that need no check."""
        ledger, settled = self._ledger, False
        for card in cards:
            if reason := batch.waiting.get(card["card"]):
                ledger.wait([card], reason)
            elif (files := batch.conflicts.get(card["card"])) is not None:
                settled |= ledger.give_back(card, "conflict", file_list(files))
            elif card in batch.links[0].cards:
                commit = merging.taker(self._root, batch.tip, card["commit"] or "")
                if ledger.verdict(card, "landed", commit):
                    ledger.note_landed(batch.base, [card] if card["card"] not in ledger.landed else [], commit)
                    settled = True
        return settled

    def _park(self, base: str, red: Outcome, cards: "list[Queued]") -> None:
        self._red.setdefault(red.commit, set()).update(card["commit"] for card in cards)
        ids: list[str | int] = [card["card"] for card in cards]
        team = self._ledger.team
        team.check(
            state="setup-failed" if red.in_setup else "red-base",
            base=base,
            commit=red.commit,
            cards=ids,
            text=red.output,
        )
        self._wait_for_base(base, red.commit, cards)

    def _wait_for_base(self, base: str, tip: str, cards: "list[Queued]") -> None:
        red = self._checker.last(tip)
        assert red
        reason = f"{'set-up' if red.in_setup else 'the check'} fails on {base} itself, at {tip[:12]}"
        self._ledger.wait(cards, reason, record=False, output=red.output)

    def _land(self, batch: Batch, prefix: int, upstream: "Upstream | None") -> bool:
        """Whatever has changed meanwhile is progress too, since the next step merges afresh."""
        base, cards, commit = batch.base, batch.cards(prefix), batch.commits[prefix]
        if not self._ledger.still_stand(cards):
            return True
        try:
            if not upstream or self._push(base, batch.tip, commit, upstream):
                self._advance(base, batch.tip, commit, cards)
        except Refusal as refusal:
            # A file has come into the way during the check. The next batch leaves out the card that needs its place.
            if refusal.id != "land.in-the-way" or commit in self._obstructed:
                raise
            self._obstructed.add(commit)
        return True

    def _push(self, base: str, old: str, new: str, upstream: "Upstream") -> bool:
        """A push cannot be taken back, so it is made only if the base can follow."""
        advancing.require_room(advancing.checkouts_of(self._clone, base), old, new)
        return self._clone.tip(base) == old and upstream.push(new)

    def _advance(self, base: str, old: str, new: str, cards: "list[Queued]") -> None:
        if advancing.advance(self._clone, base, old, new):
            self._ledger.note_landed(base, cards, new, is_checked=bool(self.workspace["verify"]))
            afterwards.update_submodules(self._ledger, self._clone, base, old, new)

    def _level(self, base: str, tip: str, cards: "list[Queued]", upstream: "Upstream") -> bool:
        """Make the base and its upstream the same, before anything lands on them."""
        if (theirs := upstream.tip()) == tip:
            return False
        if git.contains(self._root, tip, theirs):
            upstream.push(tip)
        elif git.contains(self._root, theirs, tip):
            taken = git.contained(self._root, theirs, [card["commit"] or "" for card in cards])
            self._advance(base, tip, theirs, [card for card in cards if card["commit"] in taken])
        else:
            with Committer(self._root) as committer:
                merge = self._builder.merger.merge(tip, theirs, f"Merge {upstream.name} into {base}\n", committer)
            way_out = f"on {base}, git pull"
            if not merge.commit:
                raise Refusal(
                    "land.upstream",
                    f"{base} conflicts with {upstream.name} in {gist(', '.join(merge.conflicts))}",
                    way_out,
                )
            batch = Batch(base, tip)
            batch.links.append(Link(merge.commit, []))
            if search.step_on_red_base(1, self._checker.runs(batch.commits)).action == "wait":
                raise Refusal("land.upstream", f"the check fails on {base} merged with {upstream.name}", way_out)
            self._follow(search.step_on_red_base, batch, [], upstream)
        return True
