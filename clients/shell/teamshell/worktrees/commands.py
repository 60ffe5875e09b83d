"""Running one of the team's commands: with its output streaming, and never past its time limit."""

import codecs
import marshal
import os
import select
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple, TypedDict

from teamrpc.protocol.refusal import Cancelled
from teamrpc.protocol.text import lines
from teamrpc.protocol.times import span

TIMED_OUT = 124
_TAIL = 4000
_TICK = 0.2
_WATCHER = os.path.join(os.path.dirname(__file__), "watcher.py")


class Ran(NamedTuple):
    code: int
    tail: str
    """The end of the output."""


class Watching(TypedDict, total=False):
    """The options of `run`, for a function that hands them on."""

    on_output: Callable[[str], None] | None
    stop: int | None
    on_tick: Callable[[], None] | None


def run(
    command: str,
    folder: str,
    environ: Mapping[str, str],
    limit: float,
    *,
    on_output: Callable[[str], None] | None = None,
    stop: int | None = None,
    on_tick: Callable[[], None] | None = None,
    stdin: str = "",
) -> Ran:
    """Run `command` with `sh`. Nothing that it started outlives it, or this process. Any thread may call this.

    Once the descriptor `stop` is readable, this raises `Cancelled`. `on_tick` is called a few times a second.
    """
    decode, tail = codecs.getincrementaldecoder("utf-8")("replace").decode, ""

    def take(text: str) -> None:
        nonlocal tail
        tail = (tail + text)[-_TAIL:]
        if on_output:
            on_output(text)

    deadline, next_tick = time.monotonic() + limit, time.monotonic() + _TICK
    with _started(command, folder, environ, stdin) as watcher:
        assert watcher.stdout
        output = watcher.stdout.fileno()
        while (now := time.monotonic()) < deadline:
            if on_tick and now >= next_tick:
                next_tick = now + _TICK
                on_tick()
            has_ended = watcher.poll() is not None  # A process that could not be killed may keep the pipe open.
            patience = 0 if has_ended else min(deadline - now, _TICK)
            ready = select.select([output] if stop is None else [output, stop], [], [], patience)[0]
            if stop in ready:
                raise Cancelled("command.cancelled", "stopped; nothing was recorded")
            if data := os.read(output, 65536) if ready else b"":
                take(_plain(decode(data)))
            elif ready or has_ended:
                code = watcher.wait()
                return Ran(code if code >= 0 else 128 - code, tail)
    take(f"\nended after {span(limit)} (board.verify-limit)\n")
    return Ran(TIMED_OUT, tail.rstrip("\n"))


@contextmanager
def _started(command: str, folder: str, environ: Mapping[str, str], stdin: str) -> "Iterator[subprocess.Popen[bytes]]":
    """The command's watcher, which ends it when the block does."""
    theirs, ours = os.pipe()
    with open(theirs, "rb") as their_end, open(ours, "wb") as lifeline, tempfile.TemporaryFile() as given:
        given.write(stdin.encode(errors="replace"))
        given.seek(0)
        with subprocess.Popen(
            [sys.executable, "-I", "-S", _WATCHER, str(theirs)],
            env={name: value for name, value in os.environ.items() if name.startswith(("LD_", "DYLD_"))},
            stdin=given,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=[theirs],
            start_new_session=True,
        ) as watcher:
            their_end.close()
            with lifeline:
                marshal.dump((command, folder, dict(environ)), lifeline)
                lifeline.flush()
                yield watcher


def _plain(text: str) -> str:
    """The output is a card's text too, so it does not get to drive a terminal."""
    return "\n".join("".join(lines(line)) for line in text.replace("\r\n", "\n").replace("\r", "\n").split("\n"))
