"""The order in which cards are pulled, and who may pull them."""

import re
from functools import lru_cache

from teamrpc.board.model import Card
from teamrpc.board.settings import Settings
from teamrpc.protocol.card_fields import Stored

_GAP = 2**16
PRIORITY_WORDS = {
    word: level
    for level, words in enumerate(("p0 urgent critical", "p1 high", "p2 medium normal", "p3 low", "p4"))
    for word in words.split()
}


@lru_cache(maxsize=256)
def priority_rank(priority: str | None) -> str:
    """A text that sorts numbers first, then the usual words by meaning, then other words, then no priority."""
    if not priority:
        return "4"
    word = priority.casefold()
    if word in PRIORITY_WORDS:
        return f"2{PRIORITY_WORDS[word]}"
    if re.fullmatch(r"[+-]?([0-9]{1,15}(\.[0-9]*)?|\.[0-9]+)", word):
        return f"1{round(float(word) * 10**6) + 10**22:023}"
    return f"3{word}"


def pool(fields: Stored) -> str:
    """Who may pull a card: its assignee, then all that it requires. Cards of one pool are all takeable or all not."""
    required = {word.casefold() for word in (*fields.get("needs", ()), *fields.get("repos", ()))}
    return "\n".join([fields.get("assignee", "").removeprefix("@").lower(), *sorted(required)])


def sort_key(card: Card, settings: Settings) -> str:
    """A text by which cards sort in pull order: by priority, then by position, with done cards last."""
    priority = card.fields.get("priority")
    if card.hurried:
        rank = f"{min(card.hurried, priority_rank(priority))} "  # The extra space sorts it before others of this rank.
    elif priority:
        rank = priority_rank(priority)
    else:
        rank = "5" if card.source == "board" else f"4{card.id}" if settings.fallback == "id" else "4"
    return f"{int(card.lane == 'done')}{rank} {card.position:013x}"


def is_sort_key(text: str) -> bool:
    return text[-14:-13] == " "


def positions(stored: list[int | None], lowest: int, last: int) -> list[int]:
    """Rising positions that keep as many stored ones as they can, so that a new first line moves no other card.

    All are above `lowest`, and new ones at the end are above `last`.
    """
    placed = [position for position in stored if position is not None]
    if sorted(placed) == stored and len(set(placed)) == len(placed):
        return placed
    from bisect import bisect_left

    # The positions to keep are the longest increasing subsequence of the stored ones.
    tails: list[int] = []
    tail_indexes: list[int] = []
    previous: dict[int, int | None] = {}
    for index, position in enumerate(stored):
        if position is not None:
            length = bisect_left(tails, position)
            previous[index] = tail_indexes[length - 1] if length else None
            tails[length : length + 1], tail_indexes[length : length + 1] = [position], [index]
    kept: list[tuple[int, int]] = []
    link = tail_indexes[-1] if tail_indexes else None
    while link is not None:
        kept.append((link, stored[link] or 0))
        link = previous[link]

    found: list[int] = []
    for index, position in reversed(kept):
        between = index - len(found)
        step = min(_GAP, (position - (found[-1] if found else lowest)) // (between + 1))
        if not step:
            return positions([None] * len(stored), lowest, last)
        found += range(position - step * between, position + 1, step)
    start = max([last, *found[-1:]])
    return found + [start + _GAP * number for number in range(1, len(stored) - len(found) + 1)]
