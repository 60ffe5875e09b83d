"""The page's connections to the board: one that looks, and those that act."""

import asyncio
import os
from collections.abc import Mapping
from contextlib import AsyncExitStack, suppress
from typing import Any, NamedTuple, Self

from teamclient import AsyncClient, Refusal
from teamrpc.protocol.identity import OWNER

_RETRY = 1.0
_RECHECK = 2.0
_NOT_YOUR_MAIL = ("answer.caller", "ack.caller")


class _Clients(NamedTuple):
    reader: AsyncClient
    """It reads and listens as the owner, which renews nobody's lease and adds no member to the team."""
    starter: AsyncClient
    lead: AsyncClient | None


class Connections:
    """`starter` is the identity of whoever started the page."""

    def __init__(self, root: str, starter: str | None, environ: Mapping[str, str] = os.environ) -> None:
        self._root, self._starter, self._environ = root, starter, environ
        self._closing = AsyncExitStack()
        self._connected: _Clients | Refusal = Refusal("page.unconnected", "the page has not reached the board yet")
        self._has_led = False
        self.name: str | None = None
        """The member that the page acts as."""
        self.changed = asyncio.Event()
        """Set at the next change, and then replaced."""
        self.dismissed = False

    async def __aenter__(self) -> Self:
        await self._connect()
        self._watching = asyncio.create_task(self._watch())
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._watching.cancel()
        await self._closing.aclose()

    @property
    def _clients(self) -> _Clients:
        if isinstance(self._connected, Refusal):
            raise self._connected.with_traceback(None)
        return self._connected

    @property
    def reader(self) -> AsyncClient:
        return self._clients.reader

    @property
    def mailboxes(self) -> set[str | None]:
        """The members whose mail the page may answer and mark read."""
        return {self.name, OWNER} if self._starter == OWNER else {self.name}

    def dismiss(self) -> None:
        """End every stream, so that the server can stop."""
        self.dismissed = True
        self._announce()

    async def act(self, method: str, params: Mapping[str, Any]) -> Any:
        _, starter, lead = self._clients
        try:
            result = await (lead or starter).call(method, params)
        except Refusal as refusal:
            if not (lead and self._starter == OWNER and refusal.id in _NOT_YOUR_MAIL):
                raise
            result = await starter.call(method, params)
        self.name = self.name or await _name_of(starter)  # A first action joins.
        return result

    def _announce(self) -> None:
        self.changed.set()
        self.changed = asyncio.Event()

    def _client(self, identity: str | None, transient: bool) -> AsyncClient:
        return AsyncClient(self._root, identity, anonymous=not identity, transient=transient, environ=self._environ)

    async def _connect(self) -> None:
        async with AsyncExitStack() as opened:
            reader = starter = await opened.enter_async_context(self._client(OWNER, transient=True))
            await reader.listen(changes=True)
            if self._starter != OWNER:
                starter = await opened.enter_async_context(self._client(self._starter, transient=True))
            name, lead = await _name_of(starter), None
            # A member that starts the page keeps its name: under a second one it could sign its own cards.
            if (name in (None, OWNER) or self._has_led) and (vacant := await _vacant_lead(reader)):
                client = await opened.enter_async_context(self._client(await self._identity(vacant), transient=False))
                with suppress(Refusal):  # Such as plan mode, or a lead that came first.
                    name, lead = (await client.join(name=vacant))["member"]["name"], client
                    self._has_led = True
                    await client.listen(mode="on")
            self.name, self._connected, self._closing = name, _Clients(reader, starter, lead), opened.pop_all()

    async def _identity(self, lead: str) -> str:
        """An agent joins as itself. Otherwise the lead's name serves, so `TEAM_ID=lead` is the page's own member."""
        if self._starter and self._starter != OWNER:
            return self._starter
        async with self._client(lead, transient=True) as namesake:
            has_another_name = await _name_of(namesake) not in (None, lead)
        return os.urandom(16).hex() if has_another_name else lead

    async def _watch(self) -> None:
        """Pass on word of changes. If a server process ends, or the lead's place is given away, connect again."""
        while True:
            listeners = [asyncio.create_task(self._listen(client)) for client in set(self._clients) if client]
            if self._clients.lead:
                listeners.append(asyncio.create_task(self._await_displacement()))
            try:
                self._connected = await next(asyncio.as_completed(listeners))
            finally:
                for listener in listeners:
                    listener.cancel()
            await self._closing.aclose()
            while isinstance(self._connected, Refusal):
                if self._connected.id != "page.displaced":
                    self._announce()
                    await asyncio.sleep(_RETRY)
                try:
                    await self._connect()
                except Refusal as refusal:
                    self._connected = refusal
            self._announce()

    async def _await_displacement(self) -> Refusal:
        """The team file may come to name another lead, or make a seat of this one."""
        while True:
            await asyncio.sleep(_RECHECK)
            with suppress(Refusal):
                agents = (await self.reader.round(limit=1))["agents"]
                if not any(agent["lead"] and agent["name"] == self.name and not agent["seat"] for agent in agents):
                    self._has_led = False
                    return Refusal("page.displaced", "the page is no longer the lead")

    async def _listen(self, client: AsyncClient) -> Refusal:
        """Until the connection ends, with its reason."""
        notifications = client.notifications()
        try:
            while True:
                if (await anext(notifications))[0] == "team/changed":
                    self._announce()
        except Refusal as refusal:
            return refusal


async def _name_of(client: AsyncClient) -> str | None:
    with suppress(Refusal):
        return (await client.me())["name"]
    return None


async def _vacant_lead(reader: AsyncClient) -> str | None:
    """The lead's name, unless a seat has it or a member that has not gone."""
    round = await reader.round(limit=1)
    leads = [agent for agent in round["agents"] if agent["lead"]]
    return None if any(lead["seat"] or lead["state"] in ("live", "quiet") for lead in leads) else round["lead"]
