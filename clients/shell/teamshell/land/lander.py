"""The loop: ask the board for its queue, take one step, and ask again. It prints nothing, and stores nothing."""

import fcntl
import select
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, NamedTuple

from teamclient import Client
from teamrpc.protocol.refusal import Cancelled, Refusal
from teamrpc.protocol.text import card_list
from teamrpc.workspace.checkout import Checkout
from teamshell.land import advancing, afterwards, merging
from teamshell.land.batch import Builder
from teamshell.land.checking import Checker
from teamshell.land.events import Event, Summary
from teamshell.land.ledger import Ledger, reason_of
from teamshell.land.steps import Steps
from teamshell.worktrees import making

if TYPE_CHECKING:
    from teamrpc.protocol.results import Queue, Queued, Workspace
    from teamshell.land.upstream import Upstream
    from teamshell.worktrees.commands import Watching

_LOCK = "team-land.lock"
_PASSING = ("store.busy", "store.full", "store.unknown", "store.unreachable")
"""What a watcher outlasts."""
_SHORTEST_REST, _LONGEST_REST = 2.0, 60.0


class Options(NamedTuple):
    approve: "Callable[[Workspace], None]"
    """Refuses unless the owner has approved these commands. It is asked before each step."""
    tell: Callable[[Event], None]
    stop: int
    """A descriptor. Once it is readable, the lander raises `Cancelled`."""
    cards: Sequence[str] = ()
    push: bool = False
    on_tick: Callable[[], None] = lambda: None
    """Called a few times a second while a command runs."""
    overlap: bool = False
    """Run two checks at a time, so as to check a card that comes during a check at once, and expected cards early."""


@contextmanager
def running(client: Client, clone: Checkout, options: Options) -> "Iterator[Lander]":
    """The clone's one lander. `client` is its alone, so that it can run in a thread."""
    merging.require_git(clone.root)
    with lock(clone) as is_ours:
        if not is_ours:
            raise Refusal("land.running", "a lander is running in this clone", "leave it to that one, or stop it")
        yield Lander(client, clone, options)


@contextmanager
def lock(clone: Checkout) -> Iterator[bool]:
    """The right to land, and to use the lander's worktrees. False if another process has it."""
    with open(f"{clone.common_dir}/{_LOCK}", "a") as file:
        try:
            # Not `flock`, which a child that is between fork and exec would keep after the lander was killed.
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_ours = True
        except (BlockingIOError, PermissionError):
            is_ours = False
        yield is_ours


def _commits(queue: "Queue") -> list[list[str | None]]:
    return [[card["commit"] for card in cards] for cards in (queue["cards"], queue["expected"])]


class Lander:
    def __init__(self, client: Client, clone: Checkout, options: Options) -> None:
        self._client = client
        self._options = options
        self._ledger = Ledger(client, options.cards, options.tell)
        self.workspace = client.typed.workspace()
        if not self.workspace["is_home_clone"] and not options.push:
            message = "this clone is not the home checkout's, so the team would not see what lands here"
            raise Refusal("land.elsewhere", message, "add --push, or land in the home checkout")
        client.typed.listen(mode="off", changes=True)
        # Not the caller's own worktree, which may be deleted, or have a card's merge attributes.
        self._clone = Checkout.require(making.home_of(clone, self.workspace), "land")
        self._watching: Watching = {"stop": options.stop, "on_tick": self._tick}
        self._checker = Checker(
            self._clone.root, client.typed, options.tell, self._meanwhile, self._has_news, options.overlap
        )
        self._queued: list[list[str | None]] = []
        """The commits that were in the queue at the start of this step, and those that were expected."""
        self._warned_after = 0
        """After how many landings holders were last told of overlaps."""
        self._upstreams: dict[str, Upstream] = {}
        self._bases = dict.fromkeys(filter(None, [self.workspace["base"]]))
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._checker.abandon()
        self._checker.outcomes.clear()
        builder = Builder(self._clone, self._options.cards, self._ledger.notice, **self._watching)
        self._steps = Steps(self._clone, self.workspace, self._ledger, builder, self._checker)

    @property
    def summary(self) -> Summary:
        ledger = self._ledger
        return {
            "landed": ledger.landed,
            "returned": ledger.returned,
            "waiting": [{"card": id, "reason": why} for id, why in ledger.waiting.items()],
            "checks": self._checker.count,
            "unchecked": ledger.unchecked,
        }

    def land(self) -> None:
        """Land all that can land."""
        at_first = self._ledger.landings
        try:
            while self._step():
                pass
        finally:
            self._checker.abandon()
        self._warn_of_overlaps()
        if self._ledger.landings > at_first and not self._ledger.waiting and not self._steps.expected:
            self._start_afresh()  # Nothing that it remembers is of use any more.
        self._ledger.account_for_named()
        self.delete_spent_branches()

    def delete_spent_branches(self) -> None:
        afterwards.delete_branches(self._ledger, self._clone, self.workspace["branch"], list(self._bases))

    def watch(self) -> None:
        """And keep landing. Git rings no bell, so while cards wait it looks again now and then, ever more rarely."""
        rest = _SHORTEST_REST
        while True:
            try:
                self.land()
            except Refusal as refusal:
                if refusal.id not in _PASSING:
                    raise
                self._ledger.notice(refusal.message)
            self._options.tell(Event("idle", []))
            patience = rest if self._ledger.waiting else _LONGEST_REST
            is_woken = self._client.pump(lambda: bool(self._client.inbound), patience, self._options.stop)
            rest = _SHORTEST_REST if is_woken else min(2 * rest, _LONGEST_REST / 4)

    def _step(self) -> bool:
        self._stop_if_asked()
        self._client.inbound.clear()
        self._ledger.explained.clear()
        ledger, listed = self._ledger, self._ledger.queue()
        queue, self._queued = listed["cards"], _commits(listed)
        workspace, self.workspace = self.workspace, ledger.team.workspace()
        if (workspace["setup"], workspace["verify"]) != (self.workspace["setup"], self.workspace["verify"]):
            self._start_afresh()
        self._steps.workspace = self.workspace
        self._steps.expected = listed["expected"] if self._checker.may_overlap and self.workspace["verify"] else []
        by_base: dict[str, list[Queued]] = {}
        for card in queue:
            if reason := card["held_back"]:
                ledger.wait([card], reason, record=False)
            else:
                by_base.setdefault(card["base"] or "", []).append(card)
        self._bases |= dict.fromkeys([*by_base, *filter(None, (card["base"] for card in self._steps.expected))])
        # A step with no cards pushes, or checks the expected ones. No done card of any base waits for that.
        idle = [base for base in self._bases if base not in by_base or self._steps.expected]
        if any(self._step_on(*each) for each in by_base.items()) or any(self._step_on(base, []) for base in idle):
            return True
        for card in queue:
            if card["after"] and not card["held_back"]:
                ledger.wait([card], f"it lands after {card_list(card['after'])}", record=False)
        return False

    def _step_on(self, base: str, cards: "list[Queued]") -> bool:
        try:
            advancing.recover(self._clone)
            if not (cards or self._steps.expected or self._options.push):
                return False
            self._options.approve(self.workspace)
            return self._steps.take(base, cards, self._upstream(base, cards))
        except (Refusal, OSError) as fault:
            self._stop_if_asked()  # Ctrl-C also ends git, which is then no reason for a card to wait.
            if isinstance(fault, BrokenPipeError):
                raise
            if cards:
                self._ledger.wait(cards, reason_of(fault))
            else:
                self._ledger.notice(reason_of(fault))
            return False

    def _upstream(self, base: str, cards: "list[Queued]") -> "Upstream | None":
        if not self._options.push or not self._clone.tip(base):
            return None
        from teamshell.land.upstream import Upstream

        if base not in self._upstreams:
            self._upstreams[base] = Upstream(self._clone.root, base, self._watching)
        self._upstreams[base].fetch_if_due({card["commit"] or "" for card in cards})
        return self._upstreams[base]

    def _meanwhile(self) -> None:
        """While a check runs, which is also the time for what no card should have to wait for."""
        self._stop_if_asked()
        self._tick()
        self._warn_of_overlaps()

    def _warn_of_overlaps(self) -> None:
        if self._warned_after < self._ledger.landings:
            self._warned_after = self._ledger.landings
            afterwards.warn_of_overlaps(self._ledger, self._clone)

    def _has_news(self) -> bool:
        if self._client.inbound:
            self._client.inbound.clear()
            with suppress(Refusal):  # A store that is away for a moment is no reason to lose a check.
                return _commits(self._ledger.team.queue()) != self._queued
        return False

    def _tick(self) -> None:
        self._client.pump(lambda: False, 0)
        self._options.on_tick()

    def _stop_if_asked(self) -> None:
        if select.select([self._options.stop], [], [], 0)[0]:
            raise Cancelled("land.cancelled", "stopped")
