"""The project that the team of `team demo --board` works on, and what each card changes in it."""

from typing import NamedTuple


class Edit(NamedTuple):
    path: str
    old: str
    """Empty for a new file."""
    new: str


PROJECT = {
    "api/app.py": '''\
"""The public API."""

from api import auth, routes
from api.http import Request, Response


def handle(request: Request) -> Response:
    key = auth.key_of(request)
    if key is None:
        return Response(401, {"error": "missing API key"})
    route = routes.find(request.path)
    if route is None:
        return Response(404, {"error": "no such route"})
    return route(request, key)
''',
    "api/auth.py": 'def key_of(request):\n    return request.cookies.get("session")\n',
    "api/settings.yaml": "host: 0.0.0.0\nport: 8080\nworkers: 4\n",
    "search/index.py": """\
def documents(projects):
    return [project for project in projects if not project.archived]


def rank(hits, query):
    return sorted(hits, key=lambda hit: -hit.score)
""",
    "web/prices.ts": 'export const prices = () => fetch("/v1/prices");\n',
    "tests/test_clock.py": "def test_expiry(clock):\n    clock.sleep(1)\n",
    "Dockerfile": "FROM python:3.13\nCOPY . /app\n",
}

_LIMITS = '''\
"""A token bucket for each API key."""

import math
import time
from dataclasses import dataclass, field

PER_MINUTE = 600


@dataclass
class Bucket:
    tokens: float = PER_MINUTE
    filled_at: float = field(default_factory=time.monotonic)

    def take(self) -> int:
        """Take a token. Returns 0, or else the seconds until there is one."""
        now = time.monotonic()
        self.tokens = min(PER_MINUTE, self.tokens + (now - self.filled_at) * PER_MINUTE / 60)
        self.filled_at = now
        if self.tokens < 1:
            return math.ceil((1 - self.tokens) * 60 / PER_MINUTE)
        self.tokens -= 1
        return 0


_buckets: dict[str, Bucket] = {}


def wait_for(key: str) -> int:
    # Each worker has buckets of its own.
    return _buckets.setdefault(key, Bucket()).take()
'''
_LIMITS_TEST = """\
def test_the_601st_request_is_refused(client):
    for _ in range(600):
        assert client.get("/v1/usage").status == 200
    refused = client.get("/v1/usage")
    assert (refused.status, refused.headers["Retry-After"]) == (429, "1")
"""
_FIND_ROUTE = "    route = routes.find"
_REFUSE = """\
    if wait := limits.wait_for(key):
        return Response(429, {"error": "too many requests"}, {"Retry-After": str(wait)})
"""

EDITS = {
    1: [Edit("billing/invoices.sql", "", "CREATE TABLE invoices (\n  id BIGINT PRIMARY KEY,\n  total BIGINT\n);\n")],
    2: [Edit("api/auth.py", 'request.cookies.get("session")', 'request.signed_cookies.get("session")')],
    3: [Edit("web/prices.ts", '"/v1/prices"', '"/v1/prices", { cache: "force-cache" }')],
    4: [Edit("tests/test_clock.py", "sleep", "advance")],
    6: [
        Edit("api/app.py", "auth, routes", "auth, limits, routes"),
        Edit("api/app.py", _FIND_ROUTE, _REFUSE + _FIND_ROUTE),
        Edit("api/limits.py", "", _LIMITS),
        Edit("api/settings.yaml", "workers: 4", "workers: 1 # so that there is one bucket for each key"),
        Edit("tests/api/test_limits.py", "", _LIMITS_TEST),
        Edit("uv.lock", "", 'version = 1\nrequires-python = ">=3.13"\n'),
    ],
    8: [Edit("usage/backfill.py", "", "MONTHS = range(1, 9)\n")],
    13: [Edit("api/app.py", "auth, routes", "audit, auth, routes"), Edit("api/audit.py", "", "PAGE = 100\n")],
    18: [Edit("search/index.py", "-hit.score", "(hit.title != query, -hit.score)")],
    19: [Edit("search/index.py", "[project for project in projects if not project.archived]", "list(projects)")],
    20: [Edit("Dockerfile", "3.13", "3.13-slim")],
    21: [Edit("Dockerfile", "3.13", "3.14")],
    22: [Edit("web/money.ts", "", 'export const money = new Intl.NumberFormat("en", { style: "currency" });\n')],
}
