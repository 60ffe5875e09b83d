"""The longest chain of cards that must land one after another."""

from collections.abc import Collection, Mapping, Sequence


def longest(waits: Mapping[str, Sequence[str]], parents: Collection[str], end: str | None = None) -> list[str]:
    """The chain that ends at `end`, or the longest of all, from its first card on. A cycle is cut where it closes.

    `waits` has what each card waits on, which for a parent includes its children. A parent takes no turn of its own,
    so it adds nothing to the length of a chain that comes through a child.
    """
    lengths: dict[str, int] = {}  # 0 while a card's blockers are being measured
    before: dict[str, str] = {}
    stack = sorted(waits, reverse=True) if end is None else [end] if end in waits else []
    while stack:
        if lengths.get(card := stack.pop()):
            continue
        most, ahead = 0, []
        for other in waits[card]:
            length = lengths.get(other) if other in waits else 1
            if length is None:
                ahead.append(other)
            elif length > most:
                most, before[card] = length, other
        if ahead:
            lengths[card] = 0
            stack += (card, *ahead)
        else:
            lengths.pop(card, None)
            lengths[card] = most + (card not in parents) or 1
    # A parent is measured after its children, so from the back it wins a tie with its own last child.
    chain = [end or max(reversed(lengths), key=lengths.__getitem__)] if lengths else []
    while chain and chain[-1] in before:
        chain.append(before[chain[-1]])
    return chain[::-1]
