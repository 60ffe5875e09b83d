"""Telling a rate limit, an outage and bad credentials from a crash. Few agents say which in any field."""

import json
import re
from datetime import datetime

from teamagents.run.acp.turn import End, Ending
from teamagents.run.acp.wire import number_at, text_at
from teamrpc.protocol.text import gist

_CODES: dict[object, End] = {-32000: "unauthorized", -32003: "limited"}
# The first that matches counts. Gemini's rate limit speaks of billing, and OpenAI's lack of credit is a 429.
_SIGNS: tuple[tuple[End, str], ...] = (
    ("unauthorized", r"insufficient.quota|credit balance|billing_error|payment required"),
    ("limited", r"\b429\b|rate.?limit|too many requests|usage.?limit|resource.exhausted|quota"),
    ("unauthorized", r"\b40[123]\b|unauthori[sz]ed|authenticat|(api|invalid).?key|billing|/login"),
    ("limited", r"\b(50[0234]|529)\b|overloaded|unavailable|server_error|timed out|stream disconnected"),
    ("limited", r"ECONN|ENOTFOUND|EAI_AGAIN|fetch failed|connection (error|refused|failed)|(unable to|cannot) connect"),
    ("limited", r"APIError|\bretry"),
)


def of_text(text: str) -> Ending:
    end: End = next((end for end, sign in _SIGNS if re.search(sign, text[:4000], re.I)), "crashed")
    return Ending(end, gist(text, 200))


def of_claudes_retry(message: object) -> Ending:
    status = number_at(message, "error_status") or "no answer"
    return of_text(f"the model's API failed ({status}, {text_at(message, 'error')}), and the agent is retrying")


def of_error(code: object, message: object, data: object) -> Ending:
    """What the agent means by this JSON-RPC error."""
    details = text_at(data, "details") or text_at(data, "message")
    end = _CODES.get(code if isinstance(code, int) else 0) or of_text(f"{code} {message} {json.dumps(data)}").end
    return Ending(end, gist(f"{message}: {details}" if details else str(message), 200), _reset(data))


def _reset(data: object) -> float | None:
    try:
        return datetime.fromisoformat(text_at(data, "resetsAt")).timestamp()
    except (ValueError, OverflowError):
        return number_at(data, "resetsAt") or number_at(data, "rateLimit", "resetsAt")
