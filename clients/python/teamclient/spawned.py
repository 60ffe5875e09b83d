"""A server process, spoken to over its stdio. It offers the same face as a connection in this process."""

import os
import select
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from teamrpc import frames
from teamrpc.checkout import Checkout
from teamrpc.refusal import Refusal
from teamrpc.text import gist

_START_LIMIT = 60.0
_INITIALIZE = 0


class Spawned:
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
        self._root, self._respond, self._notify = root, respond, notify
        self._frames = frames.Frames(largest=float("inf"))
        self._pending: set[int | str] = {_INITIALIZE}
        self._ended: Refusal | None = None
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the process)
        try:
            # A session of its own keeps Ctrl-C from ending the server before it has answered a cancel.
            self.process = subprocess.Popen(
                shlex.split(command) if isinstance(command, str) else command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._stderr,
                bufsize=0,
                env=environ,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            self._stderr.close()
            raise Refusal("server.start", f"the server could not be started: {error}", "check TEAM_SERVER") from None
        assert self.process.stdin and self.process.stdout
        self._input, self._output = self.process.stdin, self.process.stdout
        os.set_blocking(self._output.fileno(), False)
        options = {"identity": identity, "anonymous": identity is None, "transient": transient, "mode": mode}
        given = {
            "processId": None,
            "rootUri": Path(root).as_uri(),
            "capabilities": {},
            "initializationOptions": options,
        }
        self._write(id=_INITIALIZE, method="initialize", params=given)
        deadline = time.monotonic() + _START_LIMIT
        while _INITIALIZE in self._pending:
            if not select.select([self._output], [], [], max(0, deadline - time.monotonic()))[0]:
                self._end(f"the server did not answer within {_START_LIMIT:.0f}s")
            self.tend()
        if self._ended:
            self.close()
            raise self._ended
        self._write(method="initialized", params={})

    def _write(self, **message: Any) -> None:
        data = memoryview(frames.encode({"jsonrpc": "2.0", **message}))
        if len(data) > frames.LARGEST_REQUEST:
            raise Refusal("frame.size", f"the request has {len(data):,} bytes; the limit is 4 MiB", "send less at once")
        try:
            while data:
                data = data[self._input.write(data) :]
        except (OSError, ValueError):
            self._end("the server has ended")

    def request(self, id: int | str, name: str, params: dict[str, Any]) -> None:
        if self._ended:
            raise self._ended
        Checkout.require(self._root, name)
        self._pending.add(id)
        self._write(id=id, method=f"team/{name}", params=params)

    def cancel(self, id: int | str) -> None:
        self._write(method="$/cancelRequest", params={"id": id})

    def fileno(self) -> int:
        if self._ended:
            raise self._ended
        return self._output.fileno()

    def patience(self) -> None:
        return None

    def tend(self) -> None:
        data = self._output.read(1024 * 1024)
        if data == b"":
            self._end("the server has ended")
        self._frames.feed(data or b"")
        for message in self._frames:
            if not isinstance(message, dict):
                continue  # such as a login banner
            if "method" in message:
                self._notify(message["method"], message.get("params"))
            elif message.get("id") in self._pending:
                self._pending.remove(message["id"])
                outcome = Refusal.from_error(message["error"]) if "error" in message else message["result"]
                if message["id"] != _INITIALIZE:
                    self._respond(message["id"], outcome)
                elif isinstance(outcome, Refusal):
                    self._ended = outcome

    def _end(self, why: str) -> None:
        self._stderr.seek(max(0, self._stderr.seek(0, os.SEEK_END) - 300))
        said = gist(self._stderr.read().decode(errors="replace"), 300)
        unknown = "; whether it carried out the request is not known" if self._pending - {_INITIALIZE} else ""
        repair = "check TEAM_SERVER; `team log` shows what was done"
        self._ended = self._ended or Refusal("server.ended", f"{why}{unknown}{said and f' ({said})'}", repair)
        for id in self._pending - {_INITIALIZE}:
            self._respond(id, self._ended)
        self._pending.clear()

    def close(self) -> None:
        """The server ends when its input does."""
        self._input.close()
        self._output.close()
        try:
            self.process.wait(5)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        self._stderr.close()
