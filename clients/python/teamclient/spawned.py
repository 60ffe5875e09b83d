"""A server process, spoken to over its stdio. It has the same methods as a `Connection` in this process."""

import select
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from teamrpc.protocol.frames import Message, RequestId, as_object
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.vocabulary import Mode
from teamrpc.remote.reconnecting import ReconnectingServer

_INITIALIZE = 0


class Spawned(ReconnectingServer):
    def __init__(
        self,
        command: str | Sequence[str],
        root: str,
        identity: str | None,
        respond: Callable[[RequestId, dict[str, object] | Refusal], None],
        notify: Callable[[str, object], None],
        transient: bool,
        mode: Mode,
        environ: Mapping[str, str],
    ) -> None:
        super().__init__(command, root, environ, self._on_message)
        self._respond, self._notify = respond, notify
        self._initialized: dict[str, object] | Refusal | None = None
        options = {"identity": identity, "anonymous": identity is None, "transient": transient, "mode": mode}
        given = {"rootUri": Path(root).as_uri(), "capabilities": {}, "initializationOptions": options}
        self.send({"id": _INITIALIZE, "method": "initialize", "params": given})
        while self._initialized is None and self.process:
            select.select([self.process], [], [], self.due_in())
            self.tend()
        if isinstance(self._initialized, Refusal):
            raise self._initialized
        self.send({"method": "initialized", "params": {}})

    def _on_message(self, message: Message) -> None:
        if "method" in message:
            self._notify(message["method"], message.get("params"))
            return
        outcome = Refusal.from_error(message["error"]) if "error" in message else as_object(message["result"])
        if message["id"] == _INITIALIZE:
            self._initialized = outcome
        elif message["id"] is not None:
            self._respond(message["id"], outcome)

    def request(self, id: RequestId, name: str, params: Mapping[str, object]) -> None:
        self.send({"id": id, "method": f"team/{name}", "params": params})

    def cancel(self, id: RequestId) -> None:
        self.send({"method": "$/cancelRequest", "params": {"id": id}})
