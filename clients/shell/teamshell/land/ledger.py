"""The lander's dealings with the board, and the account of what it has done."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Literal

from teamclient import Client
from teamrpc.protocol.refusal import Cancelled, Refusal
from teamrpc.protocol.text import gist, printable
from teamrpc.protocol.vocabulary import ReturnCause
from teamrpc.workspace import git
from teamshell.land.events import Event

if TYPE_CHECKING:
    from teamrpc.protocol.results import LanderQueue, Queued

_LONGEST_REASON = 500
_MOST_FILES = 40
_QUIET = 300
_RETURNS: dict[ReturnCause, str] = {
    "conflict": "it conflicts with the base",
    "red": "it fails the check",
    "rewritten": "its commit has been rewritten",
    "stacked": "it carries work that is not to land",
    "rejected": "it was rejected",
}


def reason_of(fault: Refusal | OSError) -> str:
    if isinstance(fault, OSError):
        return git.readable(str(fault))
    return f"{fault.message}; {fault.repair}" if fault.repair else fault.message


def file_list(paths: Sequence[str]) -> str:
    """One to a line, whatever their names hold."""
    more = [f"and {len(paths) - _MOST_FILES:,} more"] if len(paths) > _MOST_FILES else []
    return "\n".join([*(printable(git.readable(path)) for path in paths[:_MOST_FILES]), *more])


class Ledger:
    def __init__(self, client: Client, named: Sequence[str], tell: Callable[[Event], None]) -> None:
        self.team = client.typed
        self.named = named
        self._tell = tell
        self.landed: list[str] = []
        self.unchecked: list[str] = []
        self.returned: list[str] = []
        self.waiting: dict[str, str] = {}
        self.explained: set[str] = set()
        """The cards that have been given a reason to wait in this step."""
        self.landings = 0
        self._quiet_until: dict[str, float] = {}
        self._queued: set[str] = set()
        self._said: set[str] = set()

    def queue(self, branches: Sequence[str] = ()) -> "LanderQueue":
        queue = self.team.lander(cards=[*self.named], branches=[*branches])
        queued = {card["card"] for card in queue["cards"]}
        # Any member's call can be the one in which the board finds that a commit was rewritten.
        for id in sorted({*queue["returned"], *(self._queued - queued - {*self.landed, *self.returned})}):
            with suppress(Refusal):  # It may have left the task file.
                if (work := self.team.card(card=id)["card"]["work"]) and (returned := work["returned"]):
                    self._note_return(id, returned["cause"], returned["text"])
        self._queued = queued
        self.waiting = {id: reason for id, reason in self.waiting.items() if id in queued}
        return queue

    def account_for_named(self) -> None:
        """Say why a card that was asked for by name was not in the queue."""
        for id in self.named:
            if id not in (*self.landed, *self.returned, *self.waiting):
                card = self.team.card(card=id)["card"]
                self.notice(f"#{id} has landed already" if card["landed"] else f"#{id} is in {card['lane']}, not done")

    def still_stand(self, cards: "Sequence[Queued]") -> bool:
        """Whether none has been rejected, dropped, rewritten or made to wait since the board listed it."""
        now = {card["card"]: card for card in self.queue()["cards"] if not card["held_back"]}
        ids = {card["card"] for card in cards}
        return all(
            (found := now.get(card["card"]))
            and (found["commit"], found["base"]) == (card["commit"], card["base"])
            and found["signed_by_owner"] >= card["signed_by_owner"]
            and ids.issuperset(found["after"])
            for card in cards
        )

    def note_landed(self, base: str, cards: "Sequence[Queued]", commit: str, is_checked: bool = True) -> None:
        if ids := [card["card"] for card in cards]:
            self.landings += 1
            self.landed += [id for id in ids if id not in self.landed]
            self.unchecked += [] if is_checked else ids
            self._tell(Event("landed", ids, base, commit))

    def verdict(self, card: "Queued", outcome: Literal["landed", "conflict", "red"], text: str) -> bool:
        """False if the board does not take it, as when the card has changed since. It then waits."""
        try:
            self.team.verdict(card=card["card"], outcome=outcome, text=text, commit=card["commit"] or "")
        except Cancelled:
            raise
        except Refusal as refusal:
            self.wait([card], reason_of(refusal), record=False)
            return False
        return True

    def give_back(self, card: "Queued", outcome: Literal["conflict", "red"], text: str) -> bool:
        if is_taken := self.verdict(card, outcome, text):
            self._note_return(card["card"], outcome, text)
        return is_taken

    def _note_return(self, id: str, cause: ReturnCause, evidence: str) -> None:
        self.returned += [] if id in self.returned else [id]
        self._tell(Event("returned", [id], text=_RETURNS[cause], output=evidence))

    def wait(self, cards: "Sequence[Queued]", reason: str, *, record: bool = True, output: str = "") -> None:
        """`record` is off for a reason that the board knows by itself. In one step, a card's first reason stands."""
        reason = gist(git.readable(reason), _LONGEST_REASON)
        cards = [card for card in cards if card["card"] not in self.explained]
        self.explained.update(card["card"] for card in cards)
        if new := [card["card"] for card in cards if self.waiting.get(card["card"]) != reason]:
            self.waiting |= dict.fromkeys(new, reason)
            self._tell(Event("waiting", new, text=reason, output=output))
        for card in cards if record else ():
            # Git's words can differ each time. Every new reason is mail for the lead, and wakes this lander again.
            is_due = not card["waiting"] or time.monotonic() > self._quiet_until.get(card["card"], 0)
            if is_due and card["waiting"] != reason:
                self._quiet_until[card["card"]] = time.monotonic() + _QUIET
                try:
                    self.team.verdict(card=card["card"], outcome="waiting", text=reason, commit=card["commit"] or "")
                except Refusal as refusal:
                    self.notice(refusal.message)

    def notice(self, text: str) -> None:
        """Once, however often it is found."""
        if text not in self._said:
            self._said.add(text)
            self._tell(Event("notice", [], text=text))
