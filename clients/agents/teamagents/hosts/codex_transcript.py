"""Codex runs no hook when a turn fails. It says so only in the session's transcript, which the waiter reads."""

import os
import re
from datetime import datetime, timedelta

from teamagents.hosts import failures
from teamagents.hosts.event import Trouble
from teamagents.hosts.records import field, last_records

_PASSING = ("usage_limit_exceeded", "rate_limit_exceeded", "server_overloaded", "internal_server_error", "other")
_RESET = r"(?i)try again at (?:(\w{3} \d+)\w\w, (\d{4}) )?(\d+:\d\d [AP]M)"


class Transcript:
    def __init__(self, path: str) -> None:
        self._path = path
        self._size = 0
        self._failed_turn: object = None

    def new_failure(self) -> Trouble | None:
        """Why the latest turn has failed, if it has. Each failure is given once."""
        size = os.path.getsize(self._path) if os.path.exists(self._path) else 0
        if size == self._size:
            return None
        self._size = size
        payloads = (record.get("payload") for record in last_records(self._path))
        turn = next((each for each in payloads if field(each, "type") in ("task_started", "task_complete")), None)
        if not (error := field(turn, "error")) or field(turn, "turn_id") == self._failed_turn:
            return None
        self._failed_turn = field(turn, "turn_id")
        message, kind = str(field(error, "message")), field(error, "codex_error_info")
        if isinstance(kind, dict):
            return failures.of_status(field(kind, *kind, "http_status_code"), message)
        if kind is None or kind in _PASSING:
            return failures.passing(message, _seconds_to_reset(message))
        return failures.lasting(message)


def _seconds_to_reset(message: str) -> float:
    """Codex gives the local time to the minute, with the date unless that is today's. 0 if it gives none."""
    if not (found := re.search(_RESET, message)):
        return 0
    now = datetime.now().astimezone()
    day = f"{found[1]} {found[2]}" if found[1] else f"{now:%b %d %Y}"
    try:
        reset = datetime.strptime(f"{day} {found[3]}", "%b %d %Y %I:%M %p").astimezone()
    except ValueError:
        return 0
    return (reset + timedelta(minutes=1) - now).total_seconds()
