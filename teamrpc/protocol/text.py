"""Users' text, kept as text wherever it is shown."""

import json

# Controls, line separators and the marks that reorder text on screen.
_UNSAFE = (*range(0x20), *range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A))
_ESCAPES = {code: f"\\u{code:04x}" for code in _UNSAFE}
_ESCAPES_IN_LINE = {**_ESCAPES, ord("\t"): " "}
_ESCAPES_IN_QUOTE = {**_ESCAPES, ord("<"): "\\u003c"}


def printable(text: str) -> str:
    """One line that cannot drive a terminal."""
    return text if text.isprintable() else text.translate(_ESCAPES_IN_LINE)


def lines(text: str) -> list[str]:
    return [printable(line) for line in text.replace("\r\n", "\n").rstrip("\n").split("\n")]


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def gist(text: str, length: int = 120) -> str:
    """The start of a text, on one line."""
    return printable(clip(" ".join(text[: length * 4].split()), length))


def quoted(text: str, length: int = 80) -> str:
    """A JSON string on one line, in which no tag can be opened or closed."""
    return json.dumps(clip(text, length), ensure_ascii=False).translate(_ESCAPES_IN_QUOTE)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def card_list(ids: list[str], most: int = 8) -> str:
    return ", ".join(f"#{each}" for each in ids[:most]) + (", …" if len(ids) > most else "")
