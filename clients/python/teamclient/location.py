"""Where a checkout's board is, for a client that has to know before it connects."""

import os

from teamrpc.engine.location import Location
from teamrpc.workspace.checkout import Checkout


def board_of(folder: str) -> tuple[str | None, ...] | None:
    """What tells the folder's board from any other; None if it has no team."""
    checkout = Checkout.find(folder)
    location = checkout and Location(checkout, os.environ)
    return (location.server, location.url, location.folder) if location and location.has_team() else None


def has_team(folder: str) -> bool:
    return bool(board_of(folder))


def server_command(checkout: Checkout) -> str | None:
    """The command that reaches the board, if it is behind a server."""
    return Location(checkout, os.environ).server


def store_folder(checkout: Checkout) -> str | None:
    """What a sandbox must be able to write; None where the board is reached over a connection."""
    location = Location(checkout, os.environ)
    return None if location.server or location.url else os.path.realpath(location.folder)


def make_store(checkout: Checkout) -> None:
    Location(checkout, os.environ).open().close()
