"""Durations as people type them, and moments as the wire carries them."""

import re
import time
from functools import lru_cache
from typing import overload

DAY = 86400.0
WEEK = 7 * DAY
_LONGEST = 3650 * DAY
_UNITS = {
    spelling: seconds
    for seconds, spellings in {
        0.001: "ms",
        1.0: "s sec secs second seconds",
        60.0: "m min mins minute minutes",
        3600.0: "h hr hrs hour hours",
        DAY: "d day days",
        WEEK: "w week weeks",
    }.items()
    for spelling in spellings.split()
}


def seconds(duration: str) -> float:
    """Read `2s`, `1.5h`, `1h30m` or `10 minutes`. A bare number other than 0 could mean any unit, so it is refused."""
    text = duration.strip().lower()
    if text == "0":
        return 0.0
    part = r"([0-9]{1,12}(?:\.[0-9]{1,12})?|\.[0-9]{1,12}) ?([a-z]+) ?"
    parts = re.findall(part, text) if len(text) < 60 and re.fullmatch(f"(?:{part})+", text) else []
    if not parts or any(unit not in _UNITS for _, unit in parts):
        raise ValueError("is not a duration such as 2s, 10m or 1.5h")
    total = sum(float(number) * _UNITS[unit] for number, unit in parts)
    if total > _LONGEST:
        raise ValueError("is longer than ten years")
    return total


def span(length: float) -> str:
    """A length of time in its largest whole unit."""
    for unit, size in (("d", DAY), ("h", 3600), ("m", 60)):
        if length >= size:
            return f"{int(length // size)}{unit}"
    return f"{max(0, int(length))}s"


@overload
def rfc3339(moment: float) -> str: ...
@overload
def rfc3339(moment: float | None) -> str | None: ...
def rfc3339(moment: float | None) -> str | None:
    if moment is None:
        return None
    whole, millis = divmod(round(moment * 1000), 1000)
    return f"{_to_the_second(whole)}.{millis:03}Z"


@lru_cache(maxsize=1024)
def _to_the_second(moment: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(moment))


@lru_cache(maxsize=4096)
def moment(text: str) -> float:
    """The inverse of `rfc3339`. It counts the days itself, since `datetime` would add 1.5 ms to `team round`."""
    year, month, day = int(text[:4]), int(text[5:7]), int(text[8:10])
    year, month = (year, month - 3) if month > 2 else (year - 1, month + 9)  # From March on, a leap day comes last.
    days = year * 365 + year // 4 - year // 100 + year // 400 + (153 * month + 2) // 5 + day - 719469
    return days * DAY + int(text[11:13]) * 3600 + int(text[14:16]) * 60 + float(text[17:-1])


def typed_moment(text: str) -> float:
    """Read a time as a person types it, in any form of RFC 3339. One with no zone is in UTC."""
    from datetime import UTC, datetime

    parsed = datetime.fromisoformat(text)
    return parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
