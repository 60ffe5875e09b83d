"""A typed Python client for teamrpc: `Client`, and `AsyncClient` for asyncio."""

from typing import TYPE_CHECKING

from teamclient.base import Notification
from teamclient.client import Client
from teamrpc.protocol.refusal import Cancelled, Invalid, Refusal

if TYPE_CHECKING:
    from teamclient.async_client import AsyncClient

__all__ = ["AsyncClient", "Cancelled", "Client", "Invalid", "Notification", "Refusal"]


if not TYPE_CHECKING:  # A type checker would take any misspelt import for one that this supplies.

    def __getattr__(name: str) -> type:
        """asyncio takes longer to import than a whole shell command may."""
        if name != "AsyncClient":
            raise AttributeError(name)
        from teamclient.async_client import AsyncClient

        return AsyncClient
