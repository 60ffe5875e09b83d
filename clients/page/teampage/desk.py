"""The page's connections to the board: one that looks, and those that act."""

import asyncio
import os
from collections.abc import Mapping
from contextlib import AsyncExitStack, suppress
from typing import Any, Self

from teamclient import AsyncClient, Refusal
from teamrpc.identity import OWNER

_RETRY = 1.0
_NOT_YOUR_MAIL = ("answer.caller", "ack.caller")


class Desk:
    """`starter` is the identity of whoever started the page."""

    reader: AsyncClient
    """It only reads and listens, as the owner: that renews nobody's lease and adds no member to the team."""

    def __init__(self, root: str, starter: str | None, environ: Mapping[str, str] = os.environ) -> None:
        self._root, self._starter, self._environ = root, starter, environ
        self._connections = AsyncExitStack()
        self._as_lead: AsyncClient | None = None
        self._holds_the_lead = False
        self.name: str | None = None
        """The member that the page acts as."""
        self.mailboxes: set[str | None] = set()
        """The members whose mail it may answer and mark read."""
        self.changed = asyncio.Event()
        """Set at the next change, and then replaced."""
        self.dismissed = False

    async def __aenter__(self) -> Self:
        await self._connect()
        self._watching = asyncio.create_task(self._watch())
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._watching.cancel()
        await self._connections.aclose()

    def dismiss(self) -> None:
        """End every stream, so that the server can stop."""
        self.dismissed = True
        self._announce()

    async def act(self, method: str, params: Mapping[str, Any]) -> Any:
        try:
            result = await (self._as_lead or self._as_starter).call(method, params)
        except Refusal as refusal:
            if not (self._as_lead and self._starter == OWNER and refusal.id in _NOT_YOUR_MAIL):
                raise
            result = await self._as_starter.call(method, params)
        if not self.name and self._starter:
            self.name = await _name_of(self._as_starter)  # A first action joins.
            self.mailboxes = {self.name}
        return result

    def _announce(self) -> None:
        self.changed.set()
        self.changed = asyncio.Event()

    def _open(self, identity: str | None, transient: bool) -> AsyncClient:
        client = AsyncClient(self._root, identity, anonymous=not identity, transient=transient, environ=self._environ)
        self._connections.push_async_callback(client.close)
        return client

    async def _connect(self) -> None:
        self.reader = self._open(OWNER, transient=True)
        await self.reader.listen(changes=True)
        self._as_starter = self._open(self._starter, transient=True)
        self.name = await _name_of(self._as_starter)
        self._as_lead = None
        # A member that starts the page keeps its name: under a second one it could sign its own cards.
        if self.name in (None, OWNER) or self._holds_the_lead:
            await self._join_as_lead()
        self.mailboxes = {self.name, OWNER} if self._starter == OWNER else {self.name}

    async def _join_as_lead(self) -> None:
        team = await self.reader.round(limit=1)
        name, lead = team["lead"], next((agent for agent in team["agents"] if agent["lead"]), None)
        if lead and (lead["seat"] or lead["state"] not in ("gone", "absent")):
            return
        identity = self._starter
        if identity in (None, OWNER):
            # The lead's name as the identity lets `TEAM_ID=lead team …` be the same member as the page,
            # unless that identity has since taken another name.
            taken = await _name_of(self._open(name, transient=True)) not in (None, name)
            identity = os.urandom(16).hex() if taken else name
        client = self._open(identity, transient=False)
        with suppress(Refusal):  # Such as plan mode, or a lead that came first.
            self.name = (await client.join(name=name))["member"]["name"]
            self._as_lead, self._holds_the_lead = client, True
            await client.listen(mode="on")

    async def _watch(self) -> None:
        """Pass on word of changes. If a server process ends, connect again."""
        while True:
            listeners = [asyncio.create_task(self._listen(each)) for each in (self.reader, self._as_lead) if each]
            try:
                await asyncio.wait(listeners, return_when=asyncio.FIRST_COMPLETED)
            finally:
                for listener in listeners:
                    listener.cancel()
            while True:
                self._announce()
                await asyncio.sleep(_RETRY)
                await self._connections.aclose()
                with suppress(Refusal):
                    await self._connect()
                    break
            self._announce()

    async def _listen(self, client: AsyncClient) -> None:
        with suppress(Refusal):
            async for method, _ in client.notifications():
                if method == "team/changed":
                    self._announce()


async def _name_of(client: AsyncClient) -> str | None:
    with suppress(Refusal):
        return (await client.me())["name"]
    return None
