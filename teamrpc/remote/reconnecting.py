"""The client's link to a server that it spawns, usually over ssh. It starts the server again when the process ends.

Listening, waiting requests and open documents carry on with the new process. Any other request is refused, and never
sent twice.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from teamrpc.protocol import frames
from teamrpc.protocol.frames import Message, RequestId, as_object
from teamrpc.protocol.refusal import Cancelled, Refusal
from teamrpc.remote.open_documents import OpenDocuments
from teamrpc.remote.process import ServerProcess
from teamrpc.remote.reporter import CheckoutReporter, answer
from teamrpc.remote.request import Request
from teamrpc.workspace.checkout import Checkout

_START_TIMEOUT = 30.0
_LONGEST_BACKOFF = 10.0
_OWN_ID = "teamrpc/reconnect"
"""The id of the `initialize` and the `team/listen` that are sent again to a new process."""


class ReconnectingServer:
    """Messages go in by `send`, `initialize` first, and come out by `deliver`.

    Its owner calls `tend` when `fileno` is readable or `due_in` is up.
    """

    def __init__(
        self, command: str | Sequence[str], root: str, environ: Mapping[str, str], deliver: Callable[[Message], None]
    ) -> None:
        self._command, self._root, self._environ, self._deliver = command, root, environ, deliver
        self._reporter = CheckoutReporter()
        self.process: ServerProcess | None = None
        self._ready = False
        """Whether the process has answered `initialize`."""
        self._ready_at = self._backoff = 0.0
        self._due = 0.0
        """When to give up on a process that is starting, or to start another."""

        # What a new process has to be told.
        self._initialize_id: RequestId | None = None
        self._initialize_params: dict[str, object] = {}
        self._options: dict[str, object] = {}
        self._listen_params: dict[str, object] = {}
        self._requests: dict[RequestId, Request] = {}
        self._notifications: list[Message] = []
        self._documents = OpenDocuments()

    # From the client

    def send(self, message: Message) -> None:
        method, params = message.get("method"), as_object(message.get("params"))
        if method == "initialize" and self._initialize_id is None:
            self._options = {**as_object(params.get("initializationOptions")), "tethered": True}
            self._initialize_id, self._initialize_params = message.get("id", _OWN_ID), params
            self._start()
            return
        if method == "team/mode" and params.get("mode") in ("plan", "act"):
            self._options["mode"] = params["mode"]
        if method == "$/cancelRequest" and (request := self._request_named_in(params)):
            request.cancelled = True
            if not request.sent:
                self._refuse(request, Cancelled(f"{request.name}.cancelled", "stopped waiting"))
        is_kept = "id" not in message and self._documents.record(message)
        if method and "id" in message:
            if message["id"] in self._requests:
                raise frames.DuplicateId()
            request = self._requests[message["id"]] = Request(message["id"], method, message.get("params"))
            if self._ready:
                self._send_request(request)
        elif self._ready:
            self._pass_on(message)
        elif method and not method.startswith("$/") and not is_kept:
            self._notifications.append(message)
        if not self.process and (self._requests or self._notifications):
            self._start()

    def _pass_on(self, message: Message) -> None:
        if message.get("method") == "textDocument/didOpen" and (checkout := Checkout.find(self._root)):
            self._describe(checkout, {})
        self._write(message)

    def _request_named_in(self, holder: object) -> Request | None:
        id = frames.id_of(holder)
        return None if id is None else self._requests.get(id)

    def _send_request(self, request: Request) -> None:
        try:
            if request.method and isinstance(request.params or {}, dict):
                checkout = Checkout.require(self._root, request.name)
                request.prepare(checkout)
                self._describe(checkout, request.answers)
            self._write(request.message())
        except Refusal as refusal:
            self._refuse(request, refusal)
        else:
            request.sent = True
            if request.cancelled:
                self._write({"method": "$/cancelRequest", "params": {"id": request.id}})

    def _describe(self, checkout: Checkout, answers: Mapping[str, object]) -> None:
        if description := self._reporter.description(checkout, answers):
            self._write(description)

    def _write(self, message: Message) -> None:
        assert self.process
        self.process.write(message)

    def _refuse(self, request: Request, refusal: Refusal) -> None:
        del self._requests[request.id]
        self._deliver(frames.error_response(request.id, refusal))

    # From the server

    def _receive(self, message: Message) -> None:
        method, id, params = message.get("method"), frames.id_of(message), as_object(message.get("params"))
        if method == "team/expects":
            if checkout := Checkout.find(self._root):
                commits = {commit: str(card) for commit, card in as_object(params["commits"]).items()}
                self._reporter.expect(checkout, commits)
        elif method == "team/waiting" and (request := self._request_named_in(params)):
            if not request.waits:  # The client is not told again after a reconnection.
                request.first_result = params["result"]
                self._deliver(message)
        elif method or id is None:
            self._deliver(message)
        elif not self._ready and id == self._initialize_id:
            self._on_initialized(message)
        elif id == _OWN_ID and "error" in message:  # It cannot listen yet, perhaps because its database is down.
            self._on_lost(Refusal.from_error(message["error"]))
        elif request := self._requests.get(id):
            self._on_response(request, message)

    def _on_initialized(self, response: Message) -> None:
        if "error" in response:
            self._on_lost(Refusal.from_error(response["error"]))
            return
        self._ready, self._ready_at = True, time.monotonic()
        if self._initialize_id == _OWN_ID:
            self._write({"method": "initialized", "params": {}})
        else:
            self._initialize_id = _OWN_ID
            self._deliver(response)
        if identity := as_object(response.get("result"), "capabilities", "experimental", "team").get("identity"):
            self._options["identity"] = identity
        if self._listens():
            self._write({"id": _OWN_ID, "method": "team/listen", "params": self._listen_params})
        while self._notifications:
            self._write(self._notifications.pop(0))
        for message in self._documents.messages():
            with suppress(Refusal):  # It is too large, as it was for the last process.
                self._pass_on(message)
        for request in list(self._requests.values()):
            self._send_request(request)

    def _on_response(self, request: Request, response: Message) -> None:
        data = as_object(response.get("error"), "data")
        if data.get("id") == "checkout.question" and (question := str(data["question"])) not in request.answers:
            try:
                request.answers[question] = answer(Checkout.require(self._root), question)
            except Refusal as refusal:
                self._refuse(request, refusal)
            else:
                self._send_request(request)
            return
        del self._requests[request.id]
        if isinstance(result := response.get("result"), dict):
            subscription = request.method and request.method.subscription
            if subscription == "sets":
                self._listen_params |= as_object(request.params) or {"mode": "on"}
            elif subscription == "ends":
                self._listen_params = {}
            self._reporter.add_warnings(result)
        self._deliver(response)

    # The process

    def fileno(self) -> int | None:
        return self.process.fileno() if self.process else None

    def due_in(self) -> float | None:
        if self._ready or not (self.process or self._is_needed()):
            return None
        return max(0.0, min([self._due, *(each.deadline for each in self._requests.values())]) - time.monotonic())

    def tend(self) -> None:
        """Deliver what has come, time out the waits that no server holds, and start a process if one is due."""
        now = time.monotonic()
        for request in [each for each in self._requests.values() if not each.sent and each.deadline <= now]:
            timeout = Refusal(
                f"{request.name}.timeout", "the timeout ran out", "wait again", first=request.first_result
            )
            self._refuse(request, timeout)
        if not (process := self.process):
            if now >= self._due and self._is_needed():
                self._start()
            return
        for message in process.read():
            if process is self.process:
                self._receive(message)
        if process is self.process and (process.ended or (not self._ready and now >= self._due)):
            why = "has ended" if process.ended else f"did not answer within {_START_TIMEOUT:.0f}s"
            said = process.stderr_tail()
            repair = "check TEAM_SERVER, or `team connect`; `team log` shows what was done"
            self._on_lost(Refusal("server.ended", f"the server {why}{said and f' ({said})'}", repair))

    def _is_needed(self) -> bool:
        return bool(self._requests or self._listens() or self._documents)

    def _listens(self) -> bool:
        return self._listen_params.get("mode", "off") != "off" or bool(self._listen_params.get("changes"))

    def _start(self) -> None:
        params = {**self._initialize_params, "processId": None, "initializationOptions": self._options}
        id = _OWN_ID if self._initialize_id is None else self._initialize_id
        try:
            self.process = ServerProcess(self._command, self._environ)
            self._due = time.monotonic() + _START_TIMEOUT
            self._write({"id": id, "method": "initialize", "params": params})
        except Refusal as refusal:
            self._on_lost(refusal)

    def _on_lost(self, refusal: Refusal) -> None:
        """Drop the process, set the time of the next try, and refuse every request that is not waiting."""
        if self.process:
            self.process.close(timeout=0.1)
        if self._ready and time.monotonic() - self._ready_at > _LONGEST_BACKOFF:
            self._backoff = 0
        self.process, self._ready = None, False
        self._reporter.server_lost()
        self._notifications.clear()
        self._due = time.monotonic() + self._backoff
        self._backoff = min(self._backoff * 2 + 0.25, _LONGEST_BACKOFF)
        if self._initialize_id != _OWN_ID:
            self._deliver(frames.error_response(self._initialize_id, refusal))
            self._initialize_id = _OWN_ID
        doubt = f"{refusal.message}; whether it carried out the request is not known"
        for request in list(self._requests.values()):
            may_have_acted = request.sent and request.method and request.method.access != "reads"
            request.sent = False
            if not request.waits or request.cancelled:
                self._refuse(request, Refusal(refusal.id, doubt, *refusal.remedies) if may_have_acted else refusal)

    def close(self) -> None:
        process, self.process, self._ready, self._listen_params = self.process, None, False, {}
        self._requests.clear()
        self._documents = OpenDocuments()
        if process:
            process.close()
