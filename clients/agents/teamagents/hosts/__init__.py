"""The agent hosts. To add one, name it in `HostName`, and write a module of that name which defines `HOST`."""

from importlib import import_module
from typing import Literal, get_args

from teamagents.hosts.host import Host

HostName = Literal["claude", "codex", "gemini", "pi"]
NAMES: tuple[str, ...] = get_args(HostName)


def load(name: str) -> Host:
    """Import only this host's module, since the hook runs around every tool call."""
    host: Host = import_module(f"{__name__}.{name}").HOST
    return host


def load_all() -> list[Host]:
    return [load(name) for name in NAMES]
