"""An agent's process. All that it starts ends with its session, and also if the runner is killed."""

import asyncio
import os
import signal
import sys
from collections.abc import Mapping, Sequence
from subprocess import DEVNULL, PIPE, Popen

from teamagents.seats import processes
from teamrpc.protocol.text import gist
from teamshell.worktrees.watcher import adopt_orphans

# The agent's parent adopts whatever the agent leaves behind, and so has to stay. It reports the exit code on stdout,
# since a child that is left running keeps that pipe from closing. If the runner is dead, that must not kill it.
_PARENT = f'trap : PIPE; "$@"; printf "\\n%s %d\\n" "${processes.MARK}" $?; exec sleep 2147483647'
# The watcher waits for its stdin to close, as it does however the runner ends. Until then it is only a small shell.
_WATCHER = 'read _; exec "$@"'
_ENDING = "import sys; from teamagents.seats import processes; processes.end(sys.argv[1:])"
_KEPT_BYTES = 2000


class Process:
    def __init__(self) -> None:
        self.mark = f"run-{os.urandom(8).hex()}"
        self._watcher: Popen[bytes] | None = None
        self._parent: Popen[bytes] | None = None
        self._pipes: list[asyncio.BaseTransport] = []
        self._errors = _Tail()

    async def start(
        self, command: Sequence[str], folder: str, environ: Mapping[str, str]
    ) -> tuple[asyncio.StreamReader, asyncio.WriteTransport]:
        """Its stdout and stdin. It is in a session of its own, so that Ctrl-C reaches only the runner."""
        self._watcher = Popen(
            ["/bin/sh", "-c", _WATCHER, "team-watcher", sys.executable, "-P", "-c", _ENDING, self.mark],
            cwd="/",
            stdin=PIPE,
            stdout=DEVNULL,
            stderr=DEVNULL,
            start_new_session=True,
        )
        self._parent = parent = Popen(
            ["/bin/sh", "-c", _PARENT, "team-agent", *command],
            cwd=folder,
            env={**environ, processes.MARK: self.mark},
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            start_new_session=True,
            preexec_fn=_become_parent,
        )
        loop, output = asyncio.get_running_loop(), asyncio.StreamReader()
        self._pipes.append((await loop.connect_read_pipe(lambda: self._errors, parent.stderr))[0])
        self._pipes.append(
            (await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(output), parent.stdout))[0]
        )
        self._pipes.append(input := (await loop.connect_write_pipe(asyncio.Protocol, parent.stdin))[0])
        return output, input

    @property
    def last_words(self) -> str:
        """The end of its stderr, on one line."""
        return gist(" ".join(self._errors.data.decode(errors="replace").split())[-200:], 200)

    async def end(self) -> None:
        # The mark is not enough: just after an agent has exited its parent is in `exec`, and shows no variables.
        await asyncio.to_thread(processes.end, [self.mark], [self._parent.pid] if self._parent else [])
        for pipe in self._pipes:
            pipe.close()
        for each in filter(None, (self._parent, self._watcher)):
            each.kill()
            each.wait()
        if self._watcher and self._watcher.stdin:
            self._watcher.stdin.close()


def _become_parent() -> None:
    adopt_orphans()
    # A hang-up is how an agent is first asked to end. Under `nohup`, it would inherit that this is ignored.
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


class _Tail(asyncio.Protocol):
    data = b""

    def data_received(self, data: bytes) -> None:
        self.data = (self.data + data[-_KEPT_BYTES:])[-_KEPT_BYTES:]
