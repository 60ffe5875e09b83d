"""A tracker on loopback: what the two fakes share, and the ways in which a reply can go wrong."""

import json
import os
import threading
import traceback
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

TOKEN = "not-a-real-token-0123456789"
ACCESS = {"owner": "admin", "writer": "write", "reader": "read", "stranger": "read", "robot[bot]": "write"}


def published(name):
    path = Path(os.environ.get("CI_TOOLS", Path.home() / ".cache/teamrpc-ci")) / "trackers" / name
    if not path.exists():
        pytest.skip(f"{name} is not installed; .ci/programs/trackers.sh takes it from npm")
    return path.read_text()


def timestamp(days_ago=0):
    return (datetime.now(UTC) - timedelta(days_ago)).strftime("%Y-%m-%dT%H:%M:%SZ")


@dataclass
class Request:
    method: str
    path: str
    headers: object
    body: object
    status: int = 0


@dataclass
class Reply:
    status: int
    body: object = None
    headers: dict = field(default_factory=dict)
    cut: bool = False


@dataclass
class Issue:
    number: int
    title: str = "A task"
    body: str | None = None
    closed: bool = False
    started: bool = False
    ours: bool = True
    priority: str | None = None
    assignees: tuple = ()
    milestone: str | None = None
    deadline: str | None = None
    blockers: tuple = ()
    parent: int | None = None
    labels: tuple = ()
    updated: str = field(default_factory=lambda: timestamp(days_ago=3))
    comments: list = field(default_factory=list)
    author: str = "owner"
    """One of `ACCESS`."""
    history: tuple = ()
    """On GitHub: who did what, as (login, "labeled", label) or (login, "renamed", title)."""
    particular: dict = field(default_factory=dict)
    """Fields that only one of the trackers has, as it spells them."""


class Loopback:
    """`meddle` sees each request with the function that would answer it, and may give another reply."""

    def __init__(self, checked=True):
        self.checked = checked
        self.issues = {}
        self.requests = []
        self.violations = []
        self.meddle = None
        self.ended = threading.Event()
        self._lock = threading.RLock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self._server.handle_error = lambda *_: None  # a broker that was killed
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def add(self, number, title="A task", **fields):
        with self._lock:
            recent = {"updated": timestamp()} if self.requests else {}
            self.issues[number] = Issue(number, title, **{**recent, **fields})

    def change(self, number, **fields):
        with self._lock:
            vars(self.issues[number]).update(fields, updated=timestamp())

    def delete(self, number):
        with self._lock:
            del self.issues[number]

    def children(self, issue):
        return [each for each in self.issues.values() if each.parent == issue.number]

    def comments(self, number):
        return [comment["body"] for comment in self.issues[number].comments]

    def _reply(self, request):
        def answer():
            with self._lock:
                return self.answer(request)

        try:
            return (self.meddle and self.meddle(request, answer)) or answer()
        except Exception:
            self.violations.append(traceback.format_exc()[-3000:])
            return Reply(500, {"message": "the fake has failed"})

    def _handler(self):
        fake = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def serve(self):
                size = int(self.headers.get("Content-Length", 0))
                if len(sent := self.rfile.read(size)) < size:
                    return
                request = Request(self.command, self.path, self.headers, json.loads(sent) if sent else None)
                reply = fake._reply(request)
                request.status = reply.status
                fake.requests.append(request)
                data = b"" if reply.body is None else reply.body
                data = data if isinstance(data, bytes) else json.dumps(data).encode()
                self.send_response(reply.status)
                for name, value in {"Content-Length": len(data), **reply.headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(data[: len(data) // 2] if reply.cut else data)
                self.close_connection = reply.cut

            do_GET = do_POST = do_PATCH = serve

            def log_message(self, *_):
                pass

        return Handler

    def close(self):
        self.ended.set()
        self._server.shutdown()
        self._server.server_close()
