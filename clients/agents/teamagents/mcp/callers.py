"""Which member a tool call comes from. Some hosts name the session in each call; the others start a server for each."""

import os
from collections.abc import Mapping

from teamagents import hosts, sessions
from teamclient import AsyncClient, Client
from teamrpc.protocol import identity


class Callers:
    def __init__(self) -> None:
        self._clients: dict[tuple[str, str], AsyncClient] = {}
        self._own_identity: str | None = None
        self._session_keys = [key for host in hosts.load_all() for key in host.mcp_session_keys]

    def client(self, meta: Mapping[str, object], root: str) -> AsyncClient:
        """The caller's client for the worktree `root`. `meta` is the call's `_meta`."""
        named = [value for key in self._session_keys if isinstance(value := meta.get(key), str)]
        seat = identity.of_run(os.environ)
        who = seat or (sessions.alone(named[0]).identity if named else self._session_identity(root))
        if (who, root) not in self._clients:
            # A subagent has a server of its own, whose end is not the session's. Nor is a session's end its seat's.
            self._clients[who, root] = AsyncClient(root, who, transient=bool(seat) or len(set(named)) > 1)
        return self._clients[who, root]

    def _session_identity(self, root: str) -> str:
        """The member that the hooks have tied to the host's process, if there is one.

        The session's variable comes second, since it goes stale at /clear, and not every host sets one.
        """
        if not self._own_identity:
            host = sessions.of_process(os.getppid())
            with Client(root, host, transient=True) as client:
                known = client.typed.me()["name"]
            self._own_identity = host if known else sessions.of_mcp_server().identity
        return self._own_identity

    async def close(self) -> None:
        for client in self._clients.values():
            await client.close()
