"""A server process, spoken to over its stdio. It offers the same face as a connection in this process."""

import select
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from teamrpc.protocol.refusal import Refusal
from teamrpc.remote.reconnecting import Message, ReconnectingServer

_INITIALIZE = 0


class Spawned(ReconnectingServer):
    def __init__(
        self,
        command: str | Sequence[str],
        root: str,
        identity: str | None,
        respond: Callable[[int | str, Any], None],
        notify: Callable[[str, Any], None],
        transient: bool,
        mode: str,
        environ: Mapping[str, str],
    ) -> None:
        super().__init__(command, root, environ, self._arrive)
        self._respond, self._notify = respond, notify
        self._initialized: Any = None
        options = {"identity": identity, "anonymous": identity is None, "transient": transient, "mode": mode}
        given = {"rootUri": Path(root).as_uri(), "capabilities": {}, "initializationOptions": options}
        self.send({"id": _INITIALIZE, "method": "initialize", "params": given})
        while self._initialized is None and self.process:
            select.select([self.process], [], [], self.poll_timeout())
            self.poll()
        if isinstance(self._initialized, Refusal):
            raise self._initialized
        self.send({"method": "initialized", "params": {}})

    def _arrive(self, message: Message) -> None:
        if "method" in message:
            self._notify(message["method"], message.get("params"))
            return
        outcome = Refusal.from_error(message["error"]) if "error" in message else message["result"]
        if message["id"] == _INITIALIZE:
            self._initialized = outcome
        elif message["id"] is not None:
            self._respond(message["id"], outcome)

    def request(self, id: int | str, name: str, params: Mapping[str, object]) -> None:
        self.send({"id": id, "method": f"team/{name}", "params": params})

    def cancel(self, id: int | str) -> None:
        self.send({"method": "$/cancelRequest", "params": {"id": id}})
