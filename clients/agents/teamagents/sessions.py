"""Who an agent host's session is, as its hooks and its MCP server see it."""

import os

from teamrpc.engine.location import Location
from teamrpc.protocol.identity import OWNER
from teamrpc.workspace.checkout import Checkout


def has_team(folder: str) -> bool:
    checkout = Checkout.find(folder)
    return bool(checkout and Location(checkout, os.environ).has_team())


def explicit_identity() -> str | None:
    """An agent is never the owner: if `TEAM_ID` says so, that was inherited from the terminal that started it."""
    explicit = os.environ.get("TEAM_ID", "").strip()
    return explicit if explicit not in ("", OWNER) else None


def of_process(pid: int) -> str:
    """A second identity for a session's member. It outlasts /clear, and the host's MCP servers can work it out."""
    return f"process:{os.uname().nodename}:{pid}"


def store_folder(checkout: Checkout) -> str | None:
    """What a sandbox must be able to write; None where the board is reached over a connection."""
    location = Location(checkout, os.environ)
    return None if location.server or location.url else os.path.realpath(location.folder)


def make_store(checkout: Checkout) -> None:
    Location(checkout, os.environ).open().close()
