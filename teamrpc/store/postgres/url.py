"""A database's URL: its form, and how it is shown."""

import re

from teamrpc.protocol.refusal import Refusal


def is_database(text: str) -> bool:
    """Whether the text is meant as a database, even if mistyped. Taken for a folder, it would start a new board."""
    marks = ("://", "host=", "dbname=", "password=")
    return text.startswith(("postgres:", "postgresql:")) or any(mark in text for mark in marks)


def check(url: str) -> None:
    """Refuse a bad URL. Given a password with a bare `@` or `/`, libpq would quote part of it as the host."""
    scheme, _, rest = url.partition("://")
    if scheme not in ("postgresql", "postgres"):
        raise Refusal("store.address", "a store is a folder or a postgresql:// URL", "postgresql://USER@HOST/DATABASE")
    if re.search("[@/]|password=", rest.rpartition("@")[0]):
        message = "the store's URL has an @ or a / in its user, password or options"
        raise Refusal("store.address", message, "write @ as %40 and / as %2F")


def without_password(url: str) -> str:
    """The URL for showing. Its options are removed too, since they can hold passwords."""
    scheme, separator, rest = url.partition("://")
    if not separator or "password=" in scheme:
        return "(not a URL)"
    credentials, at, address = rest.rpartition("@")
    return f"{scheme}://{re.split('[:?]', credentials)[0]}{at}{address.partition('?')[0]}"
