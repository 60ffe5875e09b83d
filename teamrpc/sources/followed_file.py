"""Loading a changed file into the board without holding the write lock while it is parsed."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Generic, TypeVar

from teamrpc.board import home
from teamrpc.board.transaction import transact
from teamrpc.board.tx import ConnectionState, Tx
from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace.file_stamp import Reading

if TYPE_CHECKING:
    from teamrpc.board import stored

_ATTEMPTS = 5

State = TypeVar("State", bound="stored.FileVersion")
Apply = Callable[[Tx], State]
"""Writes what a file holds to the board, and returns the state to record for that file."""


class FollowedFile(ABC, Generic[State]):
    """A file in the home checkout, at `folder`. A fact records its state: the version last read, and how that went."""

    def __init__(self, connection: ConnectionState, folder: str, path: str) -> None:
        self.connection, self.folder, self.path = connection, folder, path

    @abstractmethod
    def state(self, tx: Tx) -> State | None: ...

    @abstractmethod
    def save_state(self, tx: Tx, state: State) -> None: ...

    @abstractmethod
    def parse(self, reading: Reading) -> Apply[State]: ...

    def load(self) -> None:
        """Parse outside the lock, then apply under it. Start again if the file or its state changed in between."""
        for _ in range(_ATTEMPTS):
            if self._try_to_load():
                return

    def _try_to_load(self) -> bool:
        known = transact(self.connection, self.state)
        reading = Reading(f"{self.folder}/{self.path}")
        known_digest = known.get("digest") if known else None
        unchanged = known_digest == reading.digest
        if unchanged and not reading.stamp:
            return True
        apply: Apply[State] = (lambda tx: known.copy()) if known and unchanged else self.parse(reading)

        def commit(tx: Tx) -> bool:
            if home.folder(tx) != self.folder:
                return True  # Another clone has become the home meanwhile.
            current = self.state(tx)
            if (current.get("digest") if current else None) != known_digest or not reading.is_current():
                return False
            home.keep(tx, self.folder)
            state = apply(tx)
            state["stamp"], state["digest"] = reading.stamp, reading.digest
            self.save_state(tx, state)
            return True

        if not unchanged:
            return transact(self.connection, commit, write=True)
        try:
            return transact(self.connection, commit, write=True, timeout=0)
        except Refusal:
            return True  # Only the stamp was to be saved, and a later call can do that.
