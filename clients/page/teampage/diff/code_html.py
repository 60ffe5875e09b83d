"""Lines of code and names of files as HTML, in which nothing is hidden. A template is too slow for thousands."""

import re
from collections.abc import Iterator, Sequence
from html import escape

from markupsafe import Markup

from teampage.diff.hunks import Hunk, Line
from teampage.diff.syntax import Spans
from teamrpc.protocol.text import UNSEEN

# Also what passes for a space, and bytes that are not UTF-8.
_HIDDEN = re.compile(f"{UNSEEN}|[\xa0\u1680\u2000-\u200a\u202f\u205f\u2800\u3000\udc80-\udcff]")
_HIDDEN_IN_CODE = re.compile(f"(?!\t)(?:{_HIDDEN.pattern})")
_CARRIAGE_RETURN = '<span class="return">&lt;CR&gt;</span>'
_BLOCK = 40
"""The browser lays out only the blocks of lines that are in sight."""


def _mark(match: re.Match[str]) -> str:
    code = ord(match[0])
    label = f"0x{code - 0xDC00:02X}" if 0xDC80 <= code <= 0xDCFF else f"U+{code:04X}"
    return f'<mark class="hidden-character">&lt;{label}&gt;</mark>'


def _is_plain(text: str) -> bool:
    return text.isascii() and text.isprintable()


def _code(text: str) -> str:
    return escape(text, quote=False) if _is_plain(text) else _HIDDEN_IN_CODE.sub(_mark, escape(text, quote=False))


def name(text: str) -> Markup:
    return Markup(_HIDDEN.sub(_mark, escape(text)))


def adds_hidden_characters(hunks: Sequence[Hunk]) -> bool:
    added = (line.text.removesuffix("\r") for hunk in hunks for line in hunk.lines if line.kind == "added")
    return any(not _is_plain(text) and _HIDDEN_IN_CODE.search(text) for text in added)


def lines(hunks: Sequence[Hunk], old: Sequence[Spans] = (), new: Sequence[Spans] = ()) -> Markup:
    """`old` and `new` are the colours of the two versions."""
    parts = []
    for hunk in hunks:
        if max(hunk.lines[0].old or 0, hunk.lines[0].new or 0) > 1:
            parts.append(f'<div class="gap">{_code(hunk.heading)}</div>')
        for start in range(0, len(hunk.lines), _BLOCK):
            block = [_line(line, new if line.new else old) for line in hunk.lines[start : start + _BLOCK]]
            parts.append(f'<div class="block tens-{round(len(block) / 10)}">{"".join(block)}</div>')
    return Markup("".join(parts))


def _line(line: Line, colours: Sequence[Spans]) -> str:
    if not (number := line.new or line.old):
        return f'<div class="unended">{line.text}</div>'
    text = line.text.removesuffix("\r")
    code = "".join(_coloured(text, colours[number - 1])) if number <= len(colours) else _code(text)
    end = _CARRIAGE_RETURN if text != line.text else ""
    numbers = f'data-old="{line.old or ""}" data-new="{line.new or ""}"'
    return f'<div class="line {line.kind}" {numbers}><code>{code}{end}</code></div>'


def _coloured(text: str, spans: Spans) -> Iterator[str]:
    start = 0
    for length, colour in spans:
        part, start = _code(text[start : start + length]), start + length
        yield f'<span class="{colour}">{part}</span>' if colour and part else part
    yield _code(text[start:])
