"""A hook's connection to the board. The MCP server keeps one from event to event, which is most of what it saves."""

from collections.abc import Iterator
from contextlib import contextmanager

from teamagents.hosts.host import Caller
from teamclient import Client


class Connection:
    def __init__(self) -> None:
        self._caller: Caller | None = None
        self._client: Client | None = None

    @contextmanager
    def of(self, caller: Caller) -> Iterator[Client]:
        """The caller's client. A fault closes it, so that the next event starts afresh."""
        if not self._client or caller != self._caller:
            self.close()
            self._caller, self._client = caller, Client(caller.folder, caller.identity, transient=True)
        try:
            yield self._client
        except Exception:
            self.close()
            raise

    def close(self) -> None:
        client, self._client = self._client, None
        if client:
            client.close()
