"""Where a checkout's board is, for a client that has to know before it connects."""

import os

from teamrpc.engine.location import Location
from teamrpc.workspace.checkout import Checkout


def has_team(folder: str) -> bool:
    checkout = Checkout.find(folder)
    return bool(checkout and Location(checkout, os.environ).has_team())


def server_command(checkout: Checkout) -> str | None:
    """The command that reaches the board, if it is behind a server."""
    return Location(checkout, os.environ).server


def store_folder(checkout: Checkout) -> str | None:
    """What a sandbox must be able to write; None where the board is reached over a connection."""
    location = Location(checkout, os.environ)
    return None if location.server or location.url else os.path.realpath(location.folder)


def make_store(checkout: Checkout) -> None:
    Location(checkout, os.environ).open().close()
