"""Reading what a host has written, whose shape is not promised."""

import json
import os
from collections.abc import Iterator, Mapping

_TAIL_BYTES = 256 * 1024


def last_records(transcript: str) -> Iterator[Mapping[str, object]]:
    """The last lines of a host's transcript, newest first. There are none if it cannot be read."""
    try:
        with open(transcript, "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL_BYTES))
            lines = file.read().split(b"\n")
    except OSError:
        return
    for line in reversed(lines):
        try:
            record = json.loads(line)
        except ValueError:
            continue  # The first may be cut short, and the last may be half written.
        if isinstance(record, dict):
            yield record


def field(record: object, *keys: str) -> object:
    """The value under these nested keys, or None."""
    for key in keys:
        record = record.get(key) if isinstance(record, dict) else None
    return record
