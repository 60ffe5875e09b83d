"""Facts are the small stored values that every transaction reads. Assigning to one writes it to the store."""

from __future__ import annotations

import json
from functools import lru_cache
from typing import TYPE_CHECKING, Generic, TypeVar

from teamrpc.store.base import Store, encode

if TYPE_CHECKING:
    from teamrpc.board import stored

T = TypeVar("T")

_parse = lru_cache(maxsize=32)(json.loads)


class _Fact(Generic[T]):
    """Parsed values are shared between transactions, so replace one and never change it in place."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, facts: Facts, owner: type) -> T | None:
        value: T | None = _parse(facts.texts.get(self._name, "null"))
        return value

    def __set__(self, facts: Facts, value: T | None) -> None:
        text = encode(value)
        if text != facts.texts.get(self._name, "null"):
            facts.store.run("facts.set", id=self._name, value=text)
            facts.texts[self._name] = text


class Facts:
    counters: _Fact[dict[str, int]] = _Fact("counters")
    started: _Fact[dict[str, int]] = _Fact("started")
    """For each machine and the database, a moment that moves forward when it sleeps or restarts; see `clock.py`."""
    settings: _Fact[dict[str, object]] = _Fact("settings")
    home: _Fact[stored.Home] = _Fact("home")
    repository: _Fact[list[str]] = _Fact("repository")
    """In a database: the first commits, remotes and clones by which the team's repository is known."""
    team_file: _Fact[stored.TeamFileState] = _Fact("team file")
    source: _Fact[stored.SourceState] = _Fact("source")
    task_file: _Fact[stored.FollowedTasks] = _Fact("task file")
    plans: _Fact[dict[str, stored.WatchedPlan]] = _Fact("plans")
    """The plan files of unfinished cards, by card id."""
    cycles: _Fact[list[str]] = _Fact("cycles")
    """The cards that are marked as standing in a cycle."""
    landing: _Fact[stored.LandingCheck] = _Fact("landing")
    lander: _Fact[stored.Lander] = _Fact("lander")
    run: _Fact[stored.Run] = _Fact("run")
    """The last `team run`."""
    verifying: _Fact[dict[str, stored.Verifying]] = _Fact("verifying")
    """By card, for the attempts under way."""
    base: _Fact[str] = _Fact("base")
    """The home checkout's last branch that was not a card's. It is the base if the team file names none."""
    broker: _Fact[stored.Broker] = _Fact("broker")
    outbox: _Fact[stored.Outbox] = _Fact("outbox")

    def __init__(self, store: Store, texts: dict[str, str]) -> None:
        self.store = store
        self.texts = texts
