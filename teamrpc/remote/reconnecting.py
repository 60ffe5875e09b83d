"""The client's end of a spawned server: it speaks for the local checkout, and outlasts the server's process.

When that ends, listening and waits are taken up with a new one. Any other request is refused, and never sent twice.
"""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from teamrpc.protocol import limits
from teamrpc.protocol.frames import Malformed
from teamrpc.protocol.methods import METHODS
from teamrpc.protocol.params import fields
from teamrpc.protocol.refusal import Cancelled, Refusal
from teamrpc.remote.checkout import answer
from teamrpc.remote.process import ServerProcess
from teamrpc.workspace.checkout import Checkout

Message = dict[str, Any]

_START_LIMIT = 30.0
_LONGEST_PAUSE = 10.0
_OWN = "teamrpc/tether"
"""The id of the requests that the tether makes by itself."""


class _Request:
    def __init__(self, message: Message) -> None:
        self.message = message
        self.id = message["id"]
        self.params: Any = message.get("params")
        self.name = message["method"].removeprefix("team/") if message["method"].startswith("team/") else ""
        self.method = METHODS.get(self.name)
        self.answers: dict[str, Any] = {}
        self.began = time.monotonic()
        self.sent = self.cancelled = False
        self.waiting: Message | None = None
        """Its first result, once the server has said that it waits."""

    @property
    def deadline(self) -> float:
        timed = self.waiting is not None and "timeout" in self.params
        return self.began + limits.timeout(self.params["timeout"]) if timed else float("inf")


class ReconnectingServer:
    """Messages go in by `send`, `initialize` first, and come out by `deliver`."""

    def __init__(
        self, command: str | Sequence[str], root: str, environ: Mapping[str, str], deliver: Callable[[Message], None]
    ) -> None:
        self._command, self._root, self._environ, self._deliver = command, root, environ, deliver
        self.process: ServerProcess | None = None
        self._ready = False
        self._ready_at = 0.0
        self._greeting: Message = {}
        self._requests: dict[int | str, _Request] = {}
        self._notices: list[Message] = []
        self._listening: Message = {}
        self._described: Message | None = None
        self._warnings: list[str] = []
        self._due = self._pause = 0.0
        """When to give up on a process that is starting, or to start another."""

    def send(self, message: Message) -> None:
        method, params = message.get("method"), message.get("params")
        params = params if isinstance(params, dict) else {}
        if method == "initialize" and not self._greeting:
            options = {**(params.get("initializationOptions") or {}), "tethered": True}
            self._greeting = {**message, "params": {**params, "processId": None, "initializationOptions": options}}
            self._start()
            return
        if method == "team/mode" and params.get("mode") in ("plan", "act"):
            self._greeting["params"]["initializationOptions"]["mode"] = params["mode"]
        if method == "$/cancelRequest" and params.get("id") in [*self._requests]:
            request = self._requests[params["id"]]
            request.cancelled = True
            if not request.sent:
                self._refuse(request, Cancelled(f"{request.name}.cancelled", "stopped waiting"))
        if method and "id" in message:
            if message["id"] in self._requests:
                raise Malformed("request.id", "a request with this id is still waiting", "use a new id for each")
            request = self._requests[message["id"]] = _Request(message)
            if self._ready:
                self._transmit(request)
        elif self._ready:
            if method == "textDocument/didOpen" and (checkout := Checkout.find(self._root)):
                self._describe(checkout, {})
            self._write(message)
        elif method and not method.startswith("$/"):
            self._notices.append(message)
        if not self.process and (self._requests or self._notices):
            self._start()

    def _write(self, message: Message) -> None:
        assert self.process
        self.process.write(message)

    def _transmit(self, request: _Request) -> None:
        params = request.params
        try:
            if request.method and isinstance(params or {}, dict):
                checkout = Checkout.require(self._root, request.name)
                params = request.params = _from_root(checkout, params or {})
                if request.method.waits(params) and "key" in fields(request.method.params):
                    params.setdefault("key", os.urandom(16).hex())  # so that sending it again does not act twice
                if request.deadline < float("inf"):
                    params = {**params, "timeout": max(0.0, request.deadline - time.monotonic())}
                self._describe(checkout, request.answers)
            self._write(request.message if params is None else {**request.message, "params": params})
        except Refusal as refusal:
            self._refuse(request, refusal)
        else:
            request.sent = True
            if request.cancelled:
                self._write({"method": "$/cancelRequest", "params": {"id": request.id}})

    def _describe(self, checkout: Checkout, answers: dict[str, Any]) -> None:
        """The server keeps a description until the next, and its answers for one request."""
        parts = {"machine": checkout.machine, "root": checkout.root, "main": checkout.main, "branch": checkout.branch()}
        described = {name: part for name, part in parts.items() if part}
        if answers or described != self._described:
            self._write({"method": "team/checkout", "params": {**described, "answers": answers}})
            self._described = described

    def _refuse(self, request: _Request, refusal: Refusal) -> None:
        del self._requests[request.id]
        self._deliver({"jsonrpc": "2.0", "id": request.id, "error": refusal.as_error()})

    def _start(self) -> None:
        try:
            self.process = ServerProcess(self._command, self._environ)
            self._due = time.monotonic() + _START_LIMIT
            self._write(self._greeting)
        except Refusal as refusal:
            self._lose(refusal)

    def fileno(self) -> int | None:
        return self.process.fileno() if self.process else None

    def poll_timeout(self) -> float | None:
        if self._ready or not (self.process or self._requests or self._listens()):
            return None
        return max(0.0, min([self._due, *(each.deadline for each in self._requests.values())]) - time.monotonic())

    def _listens(self) -> bool:
        return self._listening.get("mode", "off") != "off" or bool(self._listening.get("changes"))

    def poll(self) -> None:
        now = time.monotonic()
        for request in [each for each in self._requests.values() if not each.sent and each.deadline <= now]:
            timeout = Refusal(f"{request.name}.timeout", "the timeout ran out", "wait again", first=request.waiting)
            self._refuse(request, timeout)
        if not (process := self.process):
            if now >= self._due and (self._requests or self._listens()):
                self._start()
            return
        for message in process.read():
            if process is self.process:
                self._receive(message)
        if process is self.process and (process.ended or (not self._ready and now >= self._due)):
            why = "has ended" if process.ended else f"did not answer within {_START_LIMIT:.0f}s"
            said = process.last_words()
            repair = "check TEAM_SERVER, or `team connect`; `team log` shows what was done"
            self._lose(Refusal("server.ended", f"the server {why}{said and f' ({said})'}", repair))

    def _lose(self, refusal: Refusal) -> None:
        if self.process:
            self.process.close(timeout=0.1)
        if self._ready and time.monotonic() - self._ready_at > _LONGEST_PAUSE:
            self._pause = 0
        self.process, self._ready, self._described = None, False, None
        self._notices.clear()
        self._due, self._pause = time.monotonic() + self._pause, min(self._pause * 2 + 0.25, _LONGEST_PAUSE)
        if self._greeting["id"] != _OWN:
            self._deliver({"jsonrpc": "2.0", "id": self._greeting["id"], "error": refusal.as_error()})
            self._greeting["id"] = _OWN
        unknown = f"{refusal.message}; whether it carried out the request is not known"
        for request in list(self._requests.values()):
            was_sent, request.sent = request.sent, False
            writes = request.method and request.method.access != "reads"
            if request.waiting is None or request.cancelled:
                self._refuse(
                    request, Refusal(refusal.id, unknown, *refusal.remedies) if was_sent and writes else refusal
                )

    def _receive(self, message: Message) -> None:
        method, id = message.get("method"), message.get("id")
        if method == "team/expects":
            if checkout := Checkout.find(self._root):
                self._warnings += filter(None, [checkout.lacking(message["params"]["commits"])])
        elif method == "team/waiting" and (request := self._requests.get(message["params"]["id"])):
            if request.waiting is None:
                request.waiting = message["params"]["result"]
                self._deliver(message)
        elif method or id is None:
            self._deliver(message)
        elif not self._ready and id == self._greeting["id"]:
            self._greeted(message)
        elif id == _OWN and "error" in message:  # It cannot listen yet, perhaps for want of its own database.
            self._lose(Refusal.from_error(message["error"]))
        elif request := self._requests.get(id):
            self._answered(request, message)

    def _greeted(self, response: Message) -> None:
        if "error" in response:
            self._lose(Refusal.from_error(response["error"]))
            return
        self._ready, self._ready_at = True, time.monotonic()
        team = response["result"]["capabilities"]["experimental"]["team"]
        if self._greeting["id"] == _OWN:
            self._write({"method": "initialized", "params": {}})
        else:
            self._greeting["id"] = _OWN
            self._deliver(response)
        if team["identity"]:
            self._greeting["params"]["initializationOptions"]["identity"] = team["identity"]
        if self._listens():
            self._write({"id": _OWN, "method": "team/listen", "params": self._listening})
        while self._notices:
            self._write(self._notices.pop(0))
        for request in list(self._requests.values()):
            self._transmit(request)

    def _answered(self, request: _Request, response: Message) -> None:
        data = response.get("error", {}).get("data")
        if isinstance(data, dict) and data.get("id") == "checkout.question" and data["question"] not in request.answers:
            try:
                request.answers[data["question"]] = answer(Checkout.require(self._root), data["question"])
            except Refusal as refusal:
                self._refuse(request, refusal)
            else:
                self._transmit(request)
            return
        del self._requests[request.id]
        if isinstance(result := response.get("result"), dict):
            subscription = request.method and request.method.subscription
            if subscription == "sets":
                self._listening |= request.params or {"mode": "on"}
            elif subscription == "ends":
                self._listening = {}
            if self._warnings:
                result["warnings"], self._warnings = [*result.get("warnings", ()), *self._warnings], []
        self._deliver(response)

    def close(self) -> None:
        process, self.process, self._ready, self._listening = self.process, None, False, {}
        self._requests.clear()
        if process:
            process.close()


def _from_root(checkout: Checkout, params: Message) -> Message:
    """Only this machine can follow links and other worktrees. What lies outside is left for the server to judge."""

    def relative(path: Any) -> Any:
        try:
            return checkout.relative(path) if isinstance(path, str) and path.strip() else path
        except (Refusal, ValueError):
            return path

    paths = {"paths": [*map(relative, params["paths"])]} if isinstance(params.get("paths"), list) else {}
    return {**params, **paths, **({"plan": relative(params["plan"])} if "plan" in params else {})}
