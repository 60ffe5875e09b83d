"""What a clone calls its machine, and itself, on a board that other clones share.

A host name will not do alone, since a Mac changes it with the network and a container with each rebuild. So the clone
keeps the first that it saw. It has a line for each place, so a copy, or a machine that mounts it, has its own.
"""

import os

from teamrpc.workspace.file_stamp import text_of


def _place(path: str) -> str:
    """It outlasts a rename of the folder or of the host."""
    return f"{text_of('/etc/machine-id').strip()}:{os.stat(os.path.dirname(path)).st_ino}"


def remembered(path: str) -> tuple[str, str]:
    """The clone's id and its machine's name, from the file at `path`. Both are empty if it has none for this place."""
    for line in text_of(path).splitlines():
        parts = line.split(" ", 2)
        if len(parts) == 3 and parts[0] == _place(path):
            return parts[1], parts[2]
    return "", ""


def remember(path: str) -> None:
    """Of processes that do this at once, the one that appends first counts."""
    try:
        with open(path, "ab") as file:
            file.write(os.fsencode(f"{_place(path)} {os.urandom(8).hex()} {os.uname().nodename}\n"))
    except OSError:
        pass  # A sandbox may forbid the write, and the first call from outside it will do it.
