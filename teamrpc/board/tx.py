"""One transaction, and the connection that it is made for."""

from __future__ import annotations

from collections.abc import Callable
from typing import IO, TYPE_CHECKING, TypeVar, cast

from teamrpc.board.facts import Facts
from teamrpc.board.model import OWNER_ID, Attempt, Card, Member, Presence
from teamrpc.board.settings import Settings
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.remedies import Advice, Remedy, run, spell
from teamrpc.store.base import Bell, Store, storable
from teamrpc.workspace.checkout import Checkout

if TYPE_CHECKING:
    from teamrpc.board import stored
    from teamrpc.protocol.methods import Awaited
    from teamrpc.protocol.vocabulary import Listening, Mode

T = TypeVar("T")


class ConnectionState:
    """What a connection keeps between its transactions."""

    store: Store
    store_in_repository = True
    store_is_shared = False

    def __init__(self, checkout: Checkout, identity: str | None, transient: bool) -> None:
        self.checkout = checkout
        """The caller's. Over ssh it is on another machine, and only its methods can look into it."""
        self.own = checkout
        """The checkout that this process runs in."""
        self.identity = identity
        self.transient = transient
        self.mode: Mode = "act"
        self.listening: Listening = "off"
        self.wants_changes = False
        self.wants_cards = True
        """Whether its wakes include those for cards that can be taken."""
        self.listening_since = 0.0
        self.is_busy = False
        self.has_written = False
        """Whether its caller has written to a card through it, and so knows of its own work."""
        self.wake_rank = 0
        """Of a member's connections that listen for wakes, the one with the highest rank gets them."""
        self.awaited: list[Awaited] = []
        """What each waiting request waits for."""
        self.member: int | None = None
        """The caller's member id at its last call. It is only used to prefetch."""
        self.sent_back: list[str] = []
        """The done cards that its calls have found rewritten, until `lander` reports them."""
        self.link = ""
        """The id of this connection's row, and of its bell."""
        self.bell: Bell | None = None
        self.home_seen: tuple[object, str | None] | None = None
        """For a store outside the repository: what `home.circumstances` last gave, and the home's folder then."""
        self.home_checkout: Checkout | None = None
        self.ownership_seen: object = None
        """The same, when the board was last found to be this repository's."""
        self.just_took: str | None = None
        """The card that this call has made its caller the holder of, until its worktree is on that card."""
        self.buffers: dict[str, IO[bytes]] = {}
        """The files of an export or import that is under way."""

    @property
    def is_subscribed(self) -> bool:
        return self.listening != "off" or self.wants_changes


class RunOutsideLock(Exception):
    """Slow work that must not hold the store's lock. The transaction is dropped, and run again after the work."""

    def __init__(self, key: str, work: Callable[[], object]) -> None:
        self.key = key
        self.work = work


class Tx:
    def __init__(self, connection: ConnectionState, facts: dict[str, str], fetched: dict[str, object]) -> None:
        self.connection = connection
        self.store = connection.store
        self.now = connection.store.now
        self.caller: Member | None = None
        self.caller_is_unbound = False
        """Whether the caller is an agent host's session that calls under its identity for the first time."""
        self.attempt: Attempt | None = None
        """Set if the caller is an agent that `team run` has started."""
        self.facts = Facts(self.store, facts)
        self.counters = dict(self.facts.counters or {})
        self.warnings: list[str] = []
        self.advice: list[Advice] = []
        self.afterwards: list[Callable[[], str | None]] = []
        """Things to do once the lock is free. Each may return a warning."""
        self.members: dict[int, Member] = {}
        self.presences: dict[int, Presence] = {}
        self.cards: dict[str, Card] = {}
        self.before: dict[str, Card | None] = {}
        """Each changed card as this transaction found it; None for a new one."""
        self.unfollowed: dict[str, Card | None] = {}
        """The same, for the changes that `blockers.follow` has yet to see."""
        self.written: set[str] = set()
        """The cards that the caller itself acted on."""
        self.read_now: set[int] = set()
        """The mail that it has marked read."""
        self.to_ring: set[int] = set()
        """The members whose bells ring after the commit."""
        self.changed = False
        """Whether the round looks different now."""
        self.edges_changed = False
        """Whether blockers changed in a way that may have closed a cycle."""
        self.is_stale = False
        """Whether it reads the board as it was, because the store would not take in a changed file or branch."""
        self._fetched = fetched
        self.settings = Settings(self.facts.settings or {})

    @property
    def me(self) -> Member:
        if not self.caller:
            raise nobody()
        return self.caller

    @property
    def caller_name(self) -> str | None:
        return self.caller.name if self.caller else None

    def is_caller(self, member_id: int | None) -> bool:
        return bool(self.caller and self.caller.id == member_id)

    def is_lead(self, member: Member) -> bool:
        return bool(member.joined) and member.name_key == self.settings.lead.lower()

    def is_seat(self, member: Member) -> bool:
        return member.name_key in self.settings.seats

    @property
    def leads(self) -> bool:
        """Whether the caller has the lead's powers."""
        return self.caller is not None and (self.caller.id == OWNER_ID or self.is_lead(self.caller))

    @property
    def in_plan_mode(self) -> bool:
        """Either the connection says so, or the caller's agent host has reported it."""
        return self.connection.mode == "plan" or bool(self.caller and self.now < (self.caller.planning_until or 0))

    def count(self, counter: stored.Counter) -> int:
        return self.counters.get(counter, 0)

    def set_count(self, counter: stored.Counter, value: int) -> int:
        self.counters[counter] = value
        return value

    def advance(self, counter: stored.Counter) -> int:
        return self.set_count(counter, self.count(counter) + 1)

    def tally(self, *stages: stored.Stage) -> int:
        """How many cards are in these stages."""
        return sum(self.counters.get(f"in {stage}", 0) for stage in stages)

    def add_to_tally(self, stage: stored.Stage, step: int) -> None:
        self.counters[f"in {stage}"] = self.tally(stage) + step

    def outside(self, key: str, work: Callable[[], T]) -> T:
        """The result of `work`, which is run once for each key, with no transaction open."""
        if key not in self._fetched:
            raise RunOutsideLock(key, work)
        return cast("T", self._fetched[key])

    def warn(self, message: str, *remedies: Remedy) -> None:
        warning = f"{message}: {spell(remedies)}" if remedies else message
        if warning not in self.warnings:
            self.warnings.append(warning)
            if remedies:
                self.advice.append({"warning": warning, "message": message, "remedies": list(remedies)})

    def log(self, kind: str, card: str | None = None, detail: str = "") -> None:
        event = {"at": self.now, "actor": self.caller_name, "kind": kind, "card": card, "detail": storable(detail)}
        self.store.insert("events", {"id": self.advance("event"), **event})
        self.changed = True


def nobody(id: str = "caller.nobody") -> Refusal:
    message = "this call has no identity: TEAM_ID names no member, and no person is at a terminal"
    return Refusal(id, message, run("export TEAM_ID=NAME"))
