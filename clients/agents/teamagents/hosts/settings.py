"""The kinds of setting that a host can ask `team setup` for. A `key` is dotted, and `part` names it in the output."""

from typing import NamedTuple


class McpServer(NamedTuple):
    """The entry for `team mcp`. The user may change its `defaults` afterwards."""

    path: str
    key: str
    defaults: dict[str, object]


class WritableFolders(NamedTuple):
    """The list of folders that the sandbox may write. The store's folder is added to it."""

    path: str
    key: str


class ListItem(NamedTuple):
    part: str
    path: str
    key: str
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


Setting = McpServer | WritableFolders | ListItem | Value | WholeFile
