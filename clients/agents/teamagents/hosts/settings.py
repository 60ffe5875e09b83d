"""The kinds of setting that a host can ask `team setup` for. `part` names a setting in the output."""

from typing import NamedTuple

Key = str | tuple[str, ...]
"""Dotted; or its parts, if one of them may have a dot."""


class McpServer(NamedTuple):
    """The entry for `team mcp`. The user may change its `defaults` afterwards."""

    path: str
    key: str
    defaults: dict[str, object]


class WritableFolders(NamedTuple):
    """The list of folders that the sandbox may write. The store's folder is added to it."""

    path: str
    key: Key
    value: str | None = None
    """If they are listed as the keys of a table, the value that each has there."""


class ListItem(NamedTuple):
    part: str
    path: str
    key: Key
    item: str


class Value(NamedTuple):
    """A value that `--remove` leaves in place, since the user may have come to rely on it."""

    part: str
    path: str
    key: str
    value: object


class WholeFile(NamedTuple):
    """A file that holds nothing of the user's. `comment` starts a comment in its language."""

    part: str
    path: str
    comment: str
    text: str


class Access(NamedTuple):
    """What one seat's sandbox is to allow, besides its own folder."""

    writable: list[str]
    read_only: list[str]
    """Files inside those folders that stay closed."""
    scratch: str
    """A folder that the seat cannot write, for any files that the host needs to arrange this."""


Setting = McpServer | WritableFolders | ListItem | Value | WholeFile
