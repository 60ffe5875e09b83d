"""The agent hosts. To add one, name it in `HostName`, and write a module of that name which defines `HOST`."""

from typing import Literal, cast, get_args

from teamagents.hosts.host import Host
from teamrpc.protocol import methods

HostName = Literal["claude", "codex", "gemini", "pi"]
NAMES: tuple[str, ...] = get_args(HostName)


def load(name: str) -> Host:
    """Import only this host's module, since the hook runs around every tool call."""
    return cast(Host, methods.load(f"{__name__}.{name}.HOST"))


def load_all() -> list[Host]:
    return [load(name) for name in NAMES]
