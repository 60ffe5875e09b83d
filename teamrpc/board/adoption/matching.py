"""Which record is which card, when ids may be missing, repeated or numbered anew."""

from collections import Counter, deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from difflib import SequenceMatcher
from hashlib import blake2b
from itertools import islice
from typing import NamedTuple

from teamrpc.board.adoption.entries import Entry

_ALIKE = 0.6
_CANDIDATES = 5


class Look(NamedTuple):
    """What a record looks like, by which it is recognised in a later run."""

    id: str
    title: str
    under: str
    """A digest of its ancestors' titles."""
    after: str
    """A digest of the title before it."""


_Key = Callable[[Look], Hashable]
_MayReword = Callable[[int, str], bool]
"""Whether the record at a place may take over a card that has another title."""
_SAME_ID: list[_Key] = [lambda look: look, lambda look: look[:3], lambda look: look[:2]]
_RENUMBERED: list[_Key] = [lambda look: look[1:3], lambda look: look.title]
_RETITLED: list[_Key] = [lambda look: look.id or None]


def digest(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=6).hexdigest()


def _within(look: Look) -> str:
    """What `under` is for its children."""
    return digest(look.under + look.title)


def looks(entries: Sequence[Entry]) -> list[Look]:
    found: dict[Entry | None, Look] = {None: Look("", "", "", "")}
    previous = ""
    for entry in entries:
        above, title = found.get(entry.parent, found[None]), entry.record["title"]
        found[entry] = Look(entry.record["id"].lower(), title, _within(above), digest(previous))
        previous = title
    return [found[entry] for entry in entries]


def match(new: Sequence[Look], old: Mapping[str, Look], renumbers: bool, may_reword: _MayReword) -> dict[int, str]:
    """The card for each place in `new` that has one. `old` is by card, in order. The surest signs go first."""
    cards: dict[int, str] = {}
    free = dict(old)
    for key in (*_SAME_ID, *(_RENUMBERED if renumbers else ()), *_RETITLED):
        waiting: dict[Hashable, deque[str]] = {}
        for card, look in free.items():
            waiting.setdefault(key(look), deque()).append(card)
        waiting.pop(None, None)
        for place, look in enumerate(new if free else ()):
            if place not in cards and (queue := waiting.get(key(look))):
                cards[place] = queue.popleft()
                del free[cards[place]]

    _match_by_children(new, old, cards, free, may_reword)
    _match_alike(new, old, cards, free, may_reword)
    return cards


def _match_by_children(
    new: Sequence[Look], old: Mapping[str, Look], cards: dict[int, str], free: dict[str, Look], may_reword: _MayReword
) -> None:
    """A heading or an item that was worded anew is the old one if most of its children were that one's."""
    old_parents = {_within(look): card for card, look in free.items() if not look.id}
    votes: dict[str, Counter[str | None]] = {}
    for place, look in reversed(list(enumerate(new))):
        if place not in cards and not look.id and (counts := votes.get(_within(look))):
            [(card, count)] = counts.most_common(1)
            if card and card in free and 2 * count > counts.total() and may_reword(place, card):
                cards[place] = card
                del free[card]
        former_parent = old_parents.get(old[cards[place]].under) if place in cards else None
        votes.setdefault(look.under, Counter())[former_parent] += 1


def _match_alike(
    new: Sequence[Look], old: Mapping[str, Look], cards: dict[int, str], free: dict[str, Look], may_reword: _MayReword
) -> None:
    """A reworded item has no id to go by. It is like an old one that lay between the same neighbours."""
    gaps: dict[str, dict[str, Look]] = {"": {}}
    gap = gaps[""]
    for card, look in old.items():
        if card not in free:
            gap = gaps[card] = {}
        elif not look.id:
            gap[card] = look
    gap = gaps[""]
    for place, look in enumerate(new):
        if place in cards:
            gap = gaps[cards[place]]
        elif not look.id:
            near = [card for card in islice(gap, _CANDIDATES) if may_reword(place, card)]
            likeness, card = max(((_likeness(look.title, gap[card].title), card) for card in near), default=(0, ""))
            if likeness >= _ALIKE:
                cards[place] = card
                del gap[card]


def _likeness(one: str, other: str) -> float:
    """From 0 to 1. It compares the starts of words, and a title that only gained or lost words is alike enough."""
    words, others = ([word.strip(".,:;`*")[:4] for word in title.casefold().split()] for title in (one, other))
    shared = sum(block.size for block in SequenceMatcher(None, words, others).get_matching_blocks())
    likeness = 2 * shared / (len(words) + len(others))
    return max(likeness, _ALIKE) if shared == min(len(words), len(others)) > 1 else likeness
