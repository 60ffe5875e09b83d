"""Limits and forms of the values that callers pass, whichever transport they came by."""

from collections.abc import Mapping

from teamrpc.protocol import times
from teamrpc.protocol.refusal import Invalid, Refusal
from teamrpc.protocol.text import quoted

LONGEST_IN_ROUND = 2000
"""The round cuts a message, or a check's output, to this many characters."""
LONGEST_TITLE = 500
LARGEST_TEXT = 256 * 1024
LONGEST_LIST = 1000
LONGEST_EXPORT_LINE = 64 * 1024 * 1024
"""In bytes. A card with its notes, each text at its limit and escaped throughout, takes about half of that."""
LARGEST_PAGE = 1024 * 1024
"""A page of cards or mail ends early once its texts have this many characters."""


def text_fault(text: str) -> str | None:
    if "\0" in text:
        return "holds a NUL character"
    try:
        size = len(text) if text.isascii() else len(text.encode())
    except UnicodeEncodeError:
        return "is not valid UTF-8"
    return f"has {size:,} bytes; the limit is 256 KiB" if size > LARGEST_TEXT else None


def check(params: Mapping[str, object]) -> None:
    for field, value in params.items():
        if isinstance(value, list) and len(value) > LONGEST_LIST:
            raise Refusal("limit.list", f"{field} has {len(value):,} items; the limit is 1,000", "use several calls")
        for each in value if isinstance(value, list) else (value,):
            if isinstance(each, str) and (fault := text_fault(each)):
                too_large = len(each.encode(errors="replace")) > LARGEST_TEXT
                repair = "put it in a file, and name the file" if too_large else "pass plain text, in UTF-8"
                raise Refusal("limit.text", f"{field} {fault}", repair)
            if isinstance(each, int) and abs(each) > 2**31 - 1:
                raise Invalid("params.range", f"{field} is out of range", "pass a smaller number")


def filled(field: str, text: str) -> str:
    if not text.strip():
        raise Invalid("params.empty", f"{field} is empty", f"say something in {field}")
    return text


def duration(field: str, text: str) -> float:
    try:
        return times.seconds(text)
    except ValueError as error:
        raise Invalid("params.duration", f"{field}: {quoted(text)} {error}", f"{field} 10m") from None


def timeout(value: object) -> float:
    """A duration, or a number of seconds."""
    try:
        length = float(str(value))  # As text, a huge integer is infinite and no overflow.
    except ValueError:
        return duration("timeout", str(value))
    if not 0 <= length < 1e9:
        raise Invalid("params.duration", "timeout is out of range", "timeout 30s")
    return length


def since(text: str, now: float) -> float:
    """A duration before now, or a moment."""
    try:
        return times.typed_moment(text) if text[4:5] == "-" else now - duration("since", text)
    except ValueError:
        raise Invalid("params.time", f"since: {quoted(text)} is not an RFC 3339 time", "since 12h") from None


def page(limit: int) -> int:
    if not 1 <= limit <= LONGEST_LIST:
        raise Invalid("params.limit", "limit must be from 1 to 1,000", "page on with cursor")
    return limit


def number(field: str, value: int | str) -> int:
    """A mail id or a cursor, which may come as text."""
    text = str(value).strip().removeprefix("#")
    if not (text.isascii() and text.isdigit() and len(text) < 16):
        raise Invalid("params.number", f"{field}: {quoted(text)} is not a number", "use one that a result gave")
    return int(text)
