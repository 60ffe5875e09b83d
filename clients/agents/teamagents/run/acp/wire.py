"""JSON lines for the SDK's connection. Its own reader has no limits, and waits for ever on an agent that has died."""

import asyncio
import json
from collections.abc import Mapping

from teamrpc.protocol.text import gist

LONGEST_LINE = 4 << 20
_MOST_OPEN_REQUESTS = 200


def at(value: object, *keys: str) -> object:
    """What lies under these keys of a JSON value, or None. Agents' messages differ too much for the SDK's models."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: object, *keys: str) -> str:
    return found if isinstance(found := at(value, *keys), str) else ""


def list_at(value: object, *keys: str) -> list[object]:
    return found if isinstance(found := at(value, *keys), list) else []


def number_at(value: object, *keys: str) -> float | None:
    found = at(value, *keys)
    return found if isinstance(found, int | float) and not isinstance(found, bool) and 0 <= found < 1e15 else None


class Wire:
    def __init__(self, output: asyncio.StreamReader, input: asyncio.WriteTransport, mark: str) -> None:
        """A line that has only `mark` and a number gives the agent's exit code."""
        self._output, self._input, self._exit = output, input, f"{mark} ".encode()
        self._open_requests = 0
        self.garbage = ""
        """The last line that was no message."""
        self.why_ended = "closed its output"

    async def send(self, message: Mapping[str, object]) -> None:
        self._open_requests -= "method" not in message
        if not self._input.is_closing():
            self._input.write(json.dumps(message).encode() + b"\n")

    async def receive(self) -> dict[str, object] | None:
        """The next message, or None once the agent is of no more use."""
        while line := await self._line():
            if line.startswith(self._exit) and (code := line.removeprefix(self._exit).strip()).isdigit():
                return self._end(f"exited with code {int(code)}")
            if len(line) > LONGEST_LINE:
                if b'"id"' in line[:200]:  # One side would wait for ever.
                    return self._end(f"sent a message of over {LONGEST_LINE >> 20} MiB")
            elif message := _message(line):
                self._open_requests += "method" in message and "id" in message
                if self._open_requests > _MOST_OPEN_REQUESTS or self._input.get_write_buffer_size() > LONGEST_LINE:
                    return self._end("sent requests faster than it read the answers")
                return message
            elif line.strip():
                self.garbage = gist(line[:400].decode(errors="replace"), 100)
        return None

    def _end(self, why: str) -> dict[str, object] | None:
        self.why_ended = why
        return None

    async def _line(self) -> bytearray:
        """Of a line that is too long, only enough to show that it is."""
        await asyncio.sleep(0)  # A flood from one agent must leave time for the others.
        line, is_whole = bytearray(), False
        while not is_whole:
            try:
                part, is_whole = await self._output.readuntil(b"\n"), True
            except asyncio.LimitOverrunError as overrun:
                part = await self._output.read(overrun.consumed)
            except asyncio.IncompleteReadError as end:
                part, is_whole = end.partial, True
            if len(line) <= LONGEST_LINE:
                line += part
        return line

    async def close(self) -> None:
        """The pipes are the process's to close."""


def _message(line: bytearray) -> dict[str, object] | None:
    try:
        message = json.loads(line.decode(errors="replace"))
    except (ValueError, RecursionError):
        return None
    if not isinstance(message, dict) or not isinstance(message.get("error") or {}, dict):
        return None
    return message if isinstance(message.get("method"), str) or "result" in message or "error" in message else None
