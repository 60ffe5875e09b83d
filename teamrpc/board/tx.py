"""One transaction, and the connection that it is made for."""

import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

from teamrpc.board.model import OWNER_ID, Card, Member
from teamrpc.board.settings import Settings
from teamrpc.protocol.refusal import Refusal
from teamrpc.store.base import Bell, Store, encode, storable
from teamrpc.workspace.checkout import Checkout

T = TypeVar("T")

_parse = lru_cache(maxsize=32)(json.loads)


class ConnectionState:
    """What a connection keeps between its transactions."""

    store: Store
    store_in_repository = True
    store_is_shared = False

    def __init__(self, checkout: Checkout, identity: str | None, transient: bool) -> None:
        self.checkout = checkout
        """The caller's. Over ssh it is on another machine, and only its methods can look into it."""
        self.own = checkout
        """This process's."""
        self.identity = identity
        self.transient = transient
        self.mode = "off"
        self.changes = False
        self.wake_rank = 0
        self.waits: list[str] = []
        """The methods of the requests that are waiting."""
        self.member: int | None = None
        """Who the identity was at the last call; only ever a hint."""
        self.link = ""
        self.bell: Bell | None = None
        self.buffers: dict[str, Any] = {}
        """The files of an export or import that is under way."""


class RunOutsideLock(Exception):
    """Slow work that must not hold the store's lock. The transaction is dropped and run again after it."""

    def __init__(self, key: str, work: Callable[[], Any]) -> None:
        self.key = key
        self.work = work


class Tx:
    def __init__(self, connection: ConnectionState, facts: dict[str, str], fetched: dict[str, Any]) -> None:
        self.connection = connection
        self.store = connection.store
        self.now = connection.store.now
        self.caller: Member | None = None
        self.counters: dict[str, Any] = json.loads(facts.get("counters", "{}"))
        self.warnings: list[str] = []
        self.afterwards: list[Callable[[], str | None]] = []
        """Checks to make once the lock is free; each may return a warning."""
        self.members: dict[int, Member] = {}
        self.presences: dict[int, Any] = {}
        self.cards: dict[str, Card] = {}
        self.before: dict[str, Card | None] = {}
        """Each changed card as this turn found it; None for a new one."""
        self.written: set[str] = set()
        """The cards that the caller itself acted on."""
        self.concerned: set[int] = set()
        """The members whose bells ring after the commit."""
        self.changed = False
        """Whether the round looks different now."""
        self.edges_changed = False
        self._facts = facts
        self._fetched = fetched
        self.settings = Settings(self.fact("settings") or {})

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

    def fact(self, name: str) -> Any:
        """A stored value. It is shared between turns, so it is replaced and never changed in place."""
        return _parse(self._facts.get(name, "null"))

    def set_fact(self, name: str, value: Any) -> None:
        text = encode(value)
        if text != self._facts.get(name, "null"):
            self.store.run("facts.set", id=name, value=text)
            self._facts[name] = text
            if name == "settings":
                self.settings = Settings(value)

    def count(self, counter: str) -> int:
        return int(self.counters.get(counter, 0))

    def advance(self, counter: str, step: int = 1) -> int:
        self.counters[counter] = self.count(counter) + step
        return self.count(counter)

    def outside(self, key: str, work: Callable[[], T]) -> T:
        """The result of `work`, run once and with no transaction open."""
        if key not in self._fetched:
            raise RunOutsideLock(key, work)
        result: T = self._fetched[key]
        return result

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    def log(self, kind: str, card: str | None = None, detail: str = "") -> None:
        event = {"at": self.now, "actor": self.caller_name, "kind": kind, "card": card, "detail": storable(detail)}
        self.store.insert("events", {"id": self.advance("event"), **event})
        self.changed = True


def nobody(id: str = "caller.nobody") -> Refusal:
    message = "this call has no identity: TEAM_ID names no member, and no person is at a terminal"
    return Refusal(id, message, "export TEAM_ID=NAME")
