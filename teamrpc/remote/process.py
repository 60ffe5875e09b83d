"""One run of the server's command, and the frames on its pipes."""

import os
import shlex
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from typing import cast

from teamrpc.protocol import frames
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import gist


class ServerProcess:
    def __init__(self, command: str | Sequence[str], environ: Mapping[str, str]) -> None:
        self.ended = False
        self._frames = frames.Frames(largest=float("inf"))
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the process)
        try:
            # A session of its own keeps Ctrl-C from ending the server before it has answered a cancel.
            self.popen = subprocess.Popen(
                shlex.split(command) if isinstance(command, str) else command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._stderr,
                bufsize=0,
                env={name: value for name, value in environ.items() if name != "TEAM_SERVER"},
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            self._stderr.close()
            repair = "check TEAM_SERVER, or `team connect`"
            raise Refusal("server.start", f"the server could not be started: {error}", repair) from None
        assert self.popen.stdin and self.popen.stdout
        self._input, self._output = self.popen.stdin, self.popen.stdout
        os.set_blocking(self._output.fileno(), False)

    def fileno(self) -> int:
        return self._output.fileno()

    def write(self, message: frames.Message) -> None:
        """A broken pipe is not an error here, since `read` will find that the server has ended."""
        data = memoryview(frames.encode({"jsonrpc": "2.0", **message}))
        if len(data) > frames.LARGEST_REQUEST:
            raise Refusal("frame.size", f"the request has {len(data):,} bytes; the limit is 4 MiB", "send less at once")
        try:
            while data:
                data = data[self._input.write(data) :]
        except OSError:
            pass

    def read(self) -> list[frames.Message]:
        """The messages that have arrived. Other output, such as a login banner, is skipped."""
        data = self._output.read(1024 * 1024)
        self.ended = data == b""
        self._frames.feed(data or b"")
        return [cast(frames.Message, message) for message in self._frames if isinstance(message, dict)]

    def stderr_tail(self) -> str:
        self._stderr.seek(max(0, self._stderr.seek(0, os.SEEK_END) - 300))
        return gist(self._stderr.read().decode(errors="replace"), 300)

    def close(self, timeout: float = 5) -> None:
        """Close the server's input, which ends it. Kill it if that takes longer than the timeout."""
        self._input.close()
        self._output.close()
        try:
            self.popen.wait(timeout)
        except subprocess.TimeoutExpired:
            self.popen.kill()
            self.popen.wait()
        self._stderr.close()
