"""A database's URL: its form, and how it is shown."""

import re

from teamrpc.protocol.refusal import Refusal


def is_database(text: str) -> bool:
    """Whether it is meant as one, however mistyped. Taken for a folder, it would become a board of its own."""
    marks = ("://", "host=", "dbname=", "password=")
    return text.startswith(("postgres:", "postgresql:")) or any(mark in text for mark in marks)


def check(url: str) -> None:
    """libpq would take part of a password with a bare `@` or `/` for the host, and quote it in its errors."""
    scheme, _, rest = url.partition("://")
    if scheme not in ("postgresql", "postgres"):
        raise Refusal("store.address", "a store is a folder or a postgresql:// URL", "postgresql://USER@HOST/DATABASE")
    if re.search("[@/]|password=", rest.rpartition("@")[0]):
        message = "the store's URL has an @ or a / in its user, password or options"
        raise Refusal("store.address", message, "write @ as %40 and / as %2F")


def without_password(url: str) -> str:
    """The options go too, since they can hold passwords."""
    scheme, separator, rest = url.partition("://")
    if not separator or "password=" in scheme:
        return "(not a URL)"
    credentials, at, place = rest.rpartition("@")
    return f"{scheme}://{re.split('[:?]', credentials)[0]}{at}{place.partition('?')[0]}"
