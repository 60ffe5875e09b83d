"""The page's connections to the board: one to read through, and those through which it acts as a member."""

import asyncio
import os
from collections.abc import Mapping
from contextlib import AsyncExitStack, suppress
from hashlib import sha256
from typing import Literal, NamedTuple, Self

from teamclient import AsyncClient, Refusal
from teamrpc.protocol.identity import OWNER, mode
from teamrpc.protocol.remedies import Warned
from teamrpc.protocol.results import Me

_RETRY = 1.0
_RECHECK = 2.0
_NOT_YOUR_MAIL = ("answer.caller", "ack.caller")


class _Clients(NamedTuple):
    reader: AsyncClient
    """It reads and listens as the owner, which renews nobody's lease and adds no member to the team."""
    user: AsyncClient
    """It calls as whoever ran `team board`."""
    lead: AsyncClient | None
    """It calls as the lead, if the page has joined the team under that name."""

    @property
    def actor(self) -> AsyncClient:
        return self.lead or self.user


class Connections:
    """`user` is the identity of whoever ran `team board`. docs/page.md says whom the page then acts as."""

    def __init__(self, root: str, user: str | None, environ: Mapping[str, str] = os.environ) -> None:
        self.root, self._user, self._environ = root, user, environ
        self._closing = AsyncExitStack()
        self._connected: _Clients | Refusal = Refusal("page.unconnected", "the page has not reached the board yet")
        self._was_lead = False
        self._me: Me | None = None
        self.user_is_owner = user == OWNER
        self.in_plan_mode = mode(environ) == "plan"
        place = (os.uname().nodename, root, environ.get("TEAM_STORE"), environ.get("TEAM_SERVER"))
        self.board_id = sha256(ascii(place).encode()).hexdigest()[:16]
        """The same in every run for this board. By it, a tab knows when another board has come to have its port."""
        self.changed = asyncio.Event()
        """Set at the next change, and then replaced."""
        self.streams_ended = False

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
    def name(self) -> str | None:
        """The member that the page acts as."""
        return self._me["name"] if self._me else None

    def acts_as(self, role: Literal["owner", "lead"]) -> bool:
        """Whether the page's member has that role's powers. The owner has the lead's too."""
        return self._me is not None and self._me["role"] in ("owner", role)

    @property
    def has_identity(self) -> bool:
        return bool(self._user or self.name)

    async def moves(self, cards: list[str | int]) -> dict[str, list[str]]:
        """The actions that the page may take on each card. The owner's include all of the lead's."""
        client = self._clients.user if self.user_is_owner else self._clients.actor
        return (await client.moves(cards=cards))["moves"] if cards else {}

    @property
    def mailboxes(self) -> set[str | None]:
        """The members whose mail the page may answer and mark read."""
        return {self.name, OWNER} if self.user_is_owner else {self.name}

    def end_streams(self) -> None:
        """End every stream of updates, so that the server can stop."""
        self.streams_ended = True
        self.announce()

    async def act(self, method: str, params: Mapping[str, object], as_owner: bool = False) -> Warned:
        """Call a method as the page's member. The owner's page also deals with the owner's mail while it leads."""
        clients = self._clients
        if as_owner and not self.user_is_owner:
            raise Refusal("page.action", "only a page that the owner started acts as the owner", "reload the page")
        try:
            result: Warned = await (clients.user if as_owner else clients.actor).call(method, params)
        except Refusal as refusal:
            if not (clients.lead and self.user_is_owner and refusal.id in _NOT_YOUR_MAIL):
                raise
            result = await clients.user.call(method, params)
        self._me = self._me if self.name else await _who_is(clients.user)  # A first action joins the team.
        return result

    def announce(self) -> None:
        """Have every stream read its view again."""
        self.changed.set()
        self.changed = asyncio.Event()

    def _client(self, identity: str | None, transient: bool) -> AsyncClient:
        return AsyncClient(self.root, identity, anonymous=not identity, transient=transient, environ=self._environ)

    async def _connect(self) -> None:
        async with AsyncExitStack() as opened:
            reader = user = await opened.enter_async_context(self._client(OWNER, transient=True))
            await reader.listen(changes=True)
            if not self.user_is_owner:
                user = await opened.enter_async_context(self._client(self._user, transient=True))
            me, lead = await _who_is(user), None
            name = me["name"] if me else None
            # A member that starts the page keeps its name: under a second one it could sign its own cards.
            if (name in (None, OWNER) or self._was_lead) and (vacant := await _vacant_lead(reader)):
                client = await opened.enter_async_context(
                    self._client(await self._lead_identity(vacant), transient=False)
                )
                with suppress(Refusal):  # Such as plan mode, or a lead that came first.
                    await client.join(name=vacant)
                    me, lead = await _who_is(client), client
                    self._was_lead = True
                    await client.listen(mode="on")
            self._me, self._connected, self._closing = me, _Clients(reader, user, lead), opened.pop_all()

    async def _lead_identity(self, lead: str) -> str:
        """The identity with which to join as the lead.

        An agent uses its own. Otherwise it is the lead's name, so that `TEAM_ID=lead` is the page's own member.
        """
        if self._user and not self.user_is_owner:
            return self._user
        async with self._client(lead, transient=True) as namesake:
            me = await _who_is(namesake)
        return os.urandom(16).hex() if me and me["name"] not in (None, lead) else lead

    async def _watch(self) -> None:
        """Announce the board's changes. Connect again if a server process ends, or the page stops being the lead."""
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
                    self.announce()
                    await asyncio.sleep(_RETRY)
                try:
                    await self._connect()
                except Refusal as refusal:
                    self._connected = refusal
            self.announce()

    async def _await_displacement(self) -> Refusal:
        """Return once the team file names another lead, or makes the lead a seat."""
        while True:
            await asyncio.sleep(_RECHECK)
            with suppress(Refusal):
                agents = (await self.reader.round(limit=1))["agents"]
                if not any(agent["lead"] and agent["name"] == self.name and not agent["seat"] for agent in agents):
                    self._was_lead = False
                    return Refusal("page.displaced", "the page is no longer the lead")

    async def _listen(self, client: AsyncClient) -> Refusal:
        """Announce changes until the connection ends, and return why it did."""
        notifications = client.notifications()
        try:
            while True:
                if (await anext(notifications))[0] == "team/changed":
                    self.announce()
        except Refusal as refusal:
            return refusal


async def _who_is(client: AsyncClient) -> Me | None:
    with suppress(Refusal):
        return await client.me()
    return None


async def _vacant_lead(reader: AsyncClient) -> str | None:
    """The lead's name, unless a seat has it or a member that has not gone."""
    round = await reader.round(limit=1)
    leads = [agent for agent in round["agents"] if agent["lead"]]
    return None if any(lead["seat"] or lead["state"] in ("live", "quiet") for lead in leads) else round["lead"]
