"""What a clone calls its machine, and itself, on a board that other clones share.

A Mac changes its host name with the network, and a container with each rebuild, so the clone saves the first one that
it saw. The file has a line for each machine and folder, so a copy of the clone, or another machine that mounts it, gets
an id of its own.
"""

import os

from teamrpc.workspace.file_stamp import text_of


def _place(path: str) -> str:
    """This machine's id and the git directory's inode, which survive a rename of the host or of the folder."""
    return f"{text_of('/etc/machine-id').strip()}:{os.stat(os.path.dirname(path)).st_ino}"


def remembered(path: str) -> tuple[str, str]:
    """The clone's id and its machine's name, from the file at `path`. Both are empty if it has none for this place."""
    for line in text_of(path).splitlines():
        parts = line.split(" ", 2)
        if len(parts) == 3 and parts[0] == _place(path):
            return parts[1], parts[2]
    return "", ""


def remember(path: str) -> None:
    """Add a line for this place. If several processes do so at once, `remembered` takes the first."""
    try:
        with open(path, "ab") as file:
            file.write(os.fsencode(f"{_place(path)} {os.urandom(8).hex()} {os.uname().nodename}\n"))
    except OSError:
        pass  # A sandbox may forbid the write, and the first call from outside it will do it.
