"""What teamrpc notes about a worktree, in that worktree's git directory."""

import os
import tempfile
from contextlib import suppress

from teamrpc.workspace.file_stamp import Reading

PORT = "team-port"
SET_UP = "team-setup"
COPIED = "team-copied"


def read(git_dir: str, name: str) -> str:
    return os.fsdecode(Reading(f"{git_dir}/{name}").data)


def write(git_dir: str, name: str, text: str) -> None:
    """Replace the file. Writing into it would follow a link that a sandboxed agent has put in its place."""
    with tempfile.NamedTemporaryFile(dir=git_dir, prefix="team-", delete=False) as file:
        file.write(os.fsencode(text))
    os.replace(file.name, f"{git_dir}/{name}")


def remove(git_dir: str, name: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(f"{git_dir}/{name}")
