"""Leaving a process behind when a hook ends."""

from collections.abc import Mapping
from subprocess import DEVNULL, Popen


def start(command: list[str], folder: str | None = None, environ: Mapping[str, str] | None = None) -> None:
    """It gets none of the hook's pipes, since a host waits for those to close.

    It is a new program and not a fork, in which macOS's libraries, and so libpq, may crash.
    """
    Popen(command, cwd=folder, env=environ, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True)
