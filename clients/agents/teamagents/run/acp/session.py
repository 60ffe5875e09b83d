"""One session with one agent, in a new process.

    async with Session(agents.find("claude", environ), worktree, environ, policy, access) as session:
        turn = await session.prompt("…")

Whatever the agent does, `prompt` returns a `Turn`. It sets no limit on a turn's length: `cancel` ends one.
"""

import asyncio
import os
from collections.abc import Callable, Mapping
from typing import Self

from acp import PROTOCOL_VERSION, RequestError
from acp.connection import Connection

from teamagents.hosts.settings import Access
from teamagents.run.acp import failures
from teamagents.run.acp.agents import Agent
from teamagents.run.acp.listener import Listener
from teamagents.run.acp.permission import Policy
from teamagents.run.acp.process import Process
from teamagents.run.acp.settings import Seat
from teamagents.run.acp.turn import Ending, Event, Turn
from teamagents.run.acp.usage import Meter
from teamagents.run.acp.wire import Wire, at, text_at
from teamagents.setup import program
from teamrpc import __version__
from teamrpc.protocol import identity
from teamrpc.protocol.text import gist

_SECONDS_TO_CANCEL = 3


class Session:
    def __init__(
        self,
        agent: Agent,
        folder: str,
        environ: Mapping[str, str],
        policy: Policy,
        access: Access | None = None,
        on_event: Callable[[Event], None] = lambda event: None,
        seconds_to_start: float = 120,
    ) -> None:
        """`environ` has the seat's `TEAM_ID`; `access` is what its sandbox must open. The first prompt starts it."""
        self._agent, self._folder, self._seconds_to_start = agent, folder, seconds_to_start
        self._mode = (policy.trust and agent.trusted_mode) or agent.mode
        team = program.find()
        # Last on PATH, so that the Python beside `team` does not hide the project's.
        path = os.pathsep.join([environ.get("PATH", os.defpath), os.path.dirname(team)])
        self._seat = Seat(team, {**environ, "PATH": path, "GIT_EDITOR": "true", identity.UNDER_RUN: "1"}, access)
        self._settings = agent.prepare(self._seat)
        self._meter = Meter(agent)
        self._listener = Listener(agent, policy, self._meter, on_event)
        self._process = Process()
        self._wire: Wire | None = None
        self._connection: Connection | None = None
        self._id = ""
        self._cancelling = asyncio.Event()
        self._closing: asyncio.Task[None] | None = None

    @property
    def last_tool_call(self) -> float:
        """When a tool call last began or ended, or else the turn began; by `time.monotonic`."""
        return self._listener.tool_call_at

    async def prompt(self, text: str) -> Turn:
        """Run one turn. It may be called again, unless the turn has crashed or the session is closed."""
        listener = self._listener
        listener.begin_turn()
        self._cancelling.clear()
        asking, cancelling = asyncio.create_task(self._ask(text)), asyncio.create_task(self._cancelling.wait())
        try:
            await asyncio.wait([asking, cancelling], return_when=asyncio.FIRST_COMPLETED)
            if not asking.done() and self._connection and self._id and not self._closing:
                await self._connection.send_notification("session/cancel", {"sessionId": self._id})
                await asyncio.wait([asking], timeout=_SECONDS_TO_CANCEL)
        except ConnectionError:
            pass  # It died as it was cancelled.
        finally:
            is_answered = asking.done()
            asking.cancel()
            cancelling.cancel()
        reply = asking.result() if is_answered else None
        listener.flush()
        end, reason, resets_at = self._ending(reply)
        if end == "crashed" or not is_answered or not self._id:
            await self.close()
        return Turn(end, reason, listener.tool_calls, self._meter.take(reply), tuple(listener.denials), resets_at)

    def cancel(self) -> None:
        """Make the present `prompt` return. An agent that does not stop within a few seconds is ended.

        If it was seen to be retrying its model's API, the turn ends as `limited` or `unauthorized`, so a stall is told
        from a rate limit.
        """
        self._listener.is_cancelled = True
        self._cancelling.set()

    async def close(self) -> None:
        """End the agent, and all that it has started."""
        self.cancel()
        self._closing = self._closing or asyncio.create_task(self._close())
        await asyncio.shield(self._closing)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def _close(self) -> None:
        if self._connection:
            await self._connection.close()
        await self._process.end()

    async def _ask(self, text: str) -> object:
        """The agent's reply, or an `Ending` if there is none."""
        if self._closing:
            return Ending("crashed", "the session has ended")
        try:
            async with asyncio.timeout(self._seconds_to_start):
                connection = self._connection or await self._start()
            prompt = [{"type": "text", "text": text.encode(errors="replace").decode()}]
            return await connection.send_request("session/prompt", {"sessionId": self._id, "prompt": prompt})
        except RequestError as error:
            return failures.of_error(error.code, error, error.data)
        except TimeoutError:
            return self._crash(f"did not start a session within {self._seconds_to_start:g}s")
        except OSError as error:
            return self._crash(self._wire.why_ended if self._wire else f"could not be started: {error}")

    async def _start(self) -> Connection:
        seat, settings = self._seat, self._settings
        pipes = await self._process.start(self._agent.command, self._folder, {**seat.environ, **settings.variables})
        self._wire = Wire(*pipes, self._process.mark)
        self._connection = connection = Connection(self._listener.handle, self._wire)
        client = {"clientCapabilities": {}, "clientInfo": {"name": "teamrpc", "version": __version__}}
        greeting = await connection.send_request("initialize", {"protocolVersion": PROTOCOL_VERSION, **client})
        if (version := at(greeting, "protocolVersion")) != PROTOCOL_VERSION:
            raise RequestError(0, f"it speaks version {version} of ACP, not {PROTOCOL_VERSION}")
        variables = [{"name": name, "value": seat.environ[name]} for name in seat.server_variables]
        servers = [{"name": "team", "command": seat.team, "args": ["mcp"], "env": variables}] * self._agent.takes_mcp
        params = {"cwd": self._folder, "mcpServers": servers, **settings.session}
        if not (id := text_at(await connection.send_request("session/new", params), "sessionId")):
            raise RequestError(0, "it gave its session no id")
        if self._mode:
            await connection.send_request("session/set_mode", {"sessionId": id, "modeId": self._mode})
        self._id = id
        return connection

    def _crash(self, why: str) -> Ending:
        last_words = self._process.last_words or (self._wire.garbage if self._wire else "")
        return Ending("crashed", gist(f"the agent {why}{last_words and ': '}{last_words}", 300))

    def _ending(self, reply: object) -> Ending:
        listener, stop = self._listener, gist(text_at(reply, "stopReason"), 40)
        if listener.is_cancelled:
            return listener.trouble or Ending("cancelled", "the turn was cancelled")
        if isinstance(reply, Ending):
            return reply
        if listener.trouble:
            return listener.trouble
        if listener.was_just_denied or (stop == "cancelled" and listener.denials):
            return Ending("denied", f"refused: {listener.denials[-1].what}")
        if not stop:
            return Ending("crashed", "the agent ended its turn with no reason")
        return Ending("finished", "the agent ended its turn" + ("" if stop == "end_turn" else f" ({stop})"))
