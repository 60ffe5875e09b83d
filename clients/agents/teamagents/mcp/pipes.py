"""Stdin and stdout for the SDK, served by the event loop. Its own go through threads, which every hook would wait for.

Like its own, these take the host's pipes away from descriptors 0 and 1, so that no child process can disturb them.
"""

import asyncio
import os
import stat
import sys

import anyio

LONGEST_LINE = 1 << 30  # An event holds the whole text of a file that is to be written.


class Input(anyio.AsyncFile[str]):
    def __init__(self) -> None:
        super().__init__(sys.stdin)
        self._pipe, self._lines = os.dup(0), asyncio.StreamReader(LONGEST_LINE)
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), 0)
        asyncio.get_running_loop().add_reader(self._pipe, self._receive)

    @staticmethod
    def if_piped() -> "Input | None":
        """An event loop cannot watch a plain file."""
        mode = os.fstat(0).st_mode
        return Input() if stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode) else None

    def _receive(self) -> None:
        try:
            data = os.read(self._pipe, 65536)
        except ConnectionError:
            data = b""
        self._lines.feed_data(data)
        if not data:
            asyncio.get_running_loop().remove_reader(self._pipe)
            self._lines.feed_eof()

    async def readline(self) -> str:
        return (await self._lines.readline()).decode(errors="replace")


class Output(anyio.AsyncFile[str]):
    def __init__(self) -> None:
        super().__init__(os.fdopen(os.dup(1), "w", encoding="utf-8"))
        os.dup2(2, 1)

    async def write(self, text: str) -> int:
        return self.wrapped.write(text)

    async def flush(self) -> None:
        self.wrapped.flush()
