"""Users' text, kept as text wherever it is shown."""

import json
import re

# Controls and line separators; marks that reorder text; and characters that show as nothing, which can hide a text from
# a person and still be read by a model.
_ALWAYS = (
    "\x00-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180e\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f"
    "\u3164\ufeff\uffa0\ufff9-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
# Emoji and some scripts need a joiner or a variation selector after a character, and no more than these.
_JOINING = "\u180b-\u180d\u200c\u200d\ufe00-\ufe0f"
UNSEEN = "|".join(
    (
        f"[{_ALWAYS}]",
        f"(?<![^ -~])(?!\ufe0f\u20e3)[{_JOINING}]",  # after ASCII, unless it makes a keycap
        f"(?<=[{_JOINING}])(?!(?<=\ufe0f)\u200d[^{_JOINING}])[{_JOINING}]",  # after another, unless it joins two emoji
    )
)
_OUR_SYMBOLS = frozenset("·…→●◐○")


def _escape(match: "re.Match[str]") -> str:
    units = match[0].encode("utf-16-be").hex(" ", 2).split()
    return " " if match[0] == "\t" else "".join(f"\\u{unit}" for unit in units)


def printable(text: str) -> str:
    """One line that cannot drive a terminal, and in which nothing is hidden."""
    # Compiling the pattern would add a millisecond to most commands.
    is_plain = text.isascii() or _OUR_SYMBOLS.issuperset(each for each in set(text) if each > "~")
    return text if is_plain and text.isprintable() else re.sub(UNSEEN, _escape, text)


def for_model(text: str) -> str:
    """A printable line in which no tag can be opened or closed. Every line that reaches a model passes through here."""
    line = printable(text)
    return re.sub(r"<(?=\s*/|[^\s\d=<-])", r"\\u003c", line) if "<" in line else line


def lines(text: str) -> list[str]:
    return [printable(line) for line in text.replace("\r\n", "\n").rstrip("\n").split("\n")]


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def gist(text: str, length: int = 120) -> str:
    """The start of a text, on one line."""
    return printable(clip(" ".join(text[: length * 4].split()), length))


def quoted(text: str, length: int = 80) -> str:
    """A JSON string on one line, fit for a model."""
    return for_model(json.dumps(clip(text, length), ensure_ascii=False))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def card_list(ids: list[str], most: int = 8) -> str:
    return ", ".join(f"#{each}" for each in ids[:most]) + (", …" if len(ids) > most else "")
