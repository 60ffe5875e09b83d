"""Whether a record is the task that the board knows under its id. An id can be used again, and a task renumbered."""

import re
from collections.abc import Iterable, Mapping

from teamrpc.board.model import Card
from teamrpc.protocol.card_fields import Record
from teamrpc.protocol.remedies import call, mention
from teamrpc.protocol.text import quoted

_LIKE_A_TYPO = 0.8


class Doubts:
    """The changed records that would take another task's history, or lose their own.

    `changed` has the card of each, if there is one. `begun` are the cards whose history a new id would leave behind.
    """

    def __init__(
        self, records: Mapping[str, Record], changed: Mapping[str, Card | None], begun: Iterable[Card]
    ) -> None:
        self.refused: dict[str, str] = {}
        """For each id whose record is refused, the reason."""
        self.renamed: dict[str, str] = {}
        """For each card whose record stands under another id, that id."""
        arrived = {id: card for id, card in changed.items() if id in records}
        self._find_renamed(records, arrived, begun)
        for id, card in arrived.items():
            if card and card.source == "board":
                self.refused[id] = "`team add` has used that id"
            elif card and (id in self.renamed or _is_reused(card, records[id])):
                self.refused.setdefault(id, _why_reused(card, id in self.renamed))
        ambiguous = {id for id in self.refused if changed[id]}
        for id in arrived if ambiguous else ():
            if blocker := next((each for each in records[id].get("blocked_by") or () if each in ambiguous), None):
                self.refused.setdefault(id, f"it waits on {blocker}, which names two tasks")

    def _find_renamed(
        self, records: Mapping[str, Record], arrived: Mapping[str, Card | None], begun: Iterable[Card]
    ) -> None:
        left: dict[tuple[str, ...], list[Card]] = {}
        for each in begun:
            if each.id not in records or (each.id in arrived and _is_retitled(each, records[each.id])):
                left.setdefault(_words(each.title), []).append(each)
        for id, card in arrived.items() if left else ():
            record = records[id]
            is_new_here = not card or card.missing or _is_retitled(card, record)
            if is_new_here and (candidates := left.get(_words(str(record["title"])))):
                former = candidates.pop(0)
                if former.lane != "done" or not record.get("status"):
                    self.renamed[former.id] = id
                    self.refused[id] = (
                        f"it is #{former.id} ({former.lane}) under another id; put that id back, "
                        f"{'add `status: done`, ' * (former.lane == 'done')}or give a new task a title of its own"
                    )


def _words(title: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", title.casefold())) or (title,)


def _is_retitled(card: Card, record: Record) -> bool:
    return _words(card.title) != _words(str(record["title"]))


def _is_reused(card: Card, record: Record) -> bool:
    if not _is_retitled(card, record):
        return False
    if card.lane == "dropped" or (card.lane == "done" and card.done_by is not None):
        return not record.get("status") and bool(card.missing or not _is_reworded(card.title, str(record["title"])))
    return bool(card.missing and (card.holder is not None or card.block or card.approval))


def _is_reworded(before: str, now: str) -> bool:
    """Whether words were only added, or only taken out, or only respelt."""
    from difflib import SequenceMatcher

    old, new = _words(before), _words(now)
    if len(old) != len(new):
        return {*old} <= {*new} or {*new} <= {*old}
    return all(
        one == other or ((one + other).isalpha() and SequenceMatcher(None, one, other).ratio() >= _LIKE_A_TYPO)
        for one, other in zip(old, new, strict=True)
    )


def _why_reused(card: Card, stands_elsewhere: bool) -> str:
    why = f"that id belongs to {quoted(card.title)} ({card.lane}); give a new task a new id"
    if stands_elsewhere or card.lane not in ("done", "dropped"):
        return why
    return f"{why} or run {mention(call('reopen', card=card.id))}; if it is the same task, add `status: done`"
