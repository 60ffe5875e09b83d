"""Why a turn has failed, as the board needs to know it: whether waiting will help, and for how long."""

import re

from teamagents.hosts.event import Trouble

# Some providers report an empty account with the status of a rate limit.
_UNPAID = r"insufficient_quota|credit balance|^Quota exceeded\. Check your plan"


def passing(message: str, retry_after: float = 0) -> Trouble:
    """A rate limit or an outage."""
    if re.search(_UNPAID, message):
        return lasting(message)
    # A little late, since a try just before the reset costs a whole back-off.
    return {"failure": "limit", "detail": message[:1000], "retry_after": int(retry_after) + 2 if retry_after > 0 else 0}


def lasting(message: str) -> Trouble:
    """One that only a person can mend, such as bad credentials."""
    return {"failure": "fault", "detail": message[:1000]}


def of_status(status: object, message: str, retry_after: float = 0) -> Trouble:
    """By the HTTP status. A request that got none may get one later."""
    is_refused = isinstance(status, int) and 400 <= status < 500 and status not in (408, 409, 429)
    return lasting(message) if is_refused else passing(message, retry_after)
