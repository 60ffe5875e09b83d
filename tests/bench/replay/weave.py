"""A file as any set of cards leaves it, which is how a scripted agent makes its change and resolves a conflict.

A weave lists every line that the file ever has, in order, as [text, the card that adds it, the card that removes it].
A line from before the plan has no card. The empty text stands for the file itself. Texts are bytes read as Latin-1.
"""

from difflib import SequenceMatcher


def lines(weave, cards):
    return [text for text, added, removed in weave if (not added or added in cards) and removed not in cards]


def split(data):
    """The lines of a file's bytes, or of None if there is no file."""
    return [] if data is None else ["", *(line.decode("latin-1") for line in data.splitlines(keepends=True))]


def write(path, weave, cards):
    found = lines(weave, cards)
    if "" in found:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes("".join(found).encode("latin-1"))
    else:
        path.unlink(missing_ok=True)


def extend(weave, card, data):
    """Add a card that leaves the file as `data`. Returns the cards that it needs.

    Those made or deleted the file, wrote a line that it changes, or wrote the lines on both sides of one that it adds.
    """
    live, new = [index for index, line in enumerate(weave) if not line[2]], split(data)
    needed = {removed or added for text, added, removed in weave if not text}
    changes = SequenceMatcher(None, [weave[index][0] for index in live], new).get_opcodes()
    for kind, start, end, new_start, new_end in reversed(changes):
        if kind == "equal":
            continue
        for index in live[start:end]:
            weave[index][2] = card
            needed.add(weave[index][1])
        if 0 < start == end < len(live) and weave[live[start - 1]][1] == weave[live[end]][1]:
            needed.add(weave[live[end]][1])
        place = live[end - 1] + 1 if end else 0
        weave[place:place] = [[text, card, None] for text in new[new_start:new_end]]
    return needed - {None}
