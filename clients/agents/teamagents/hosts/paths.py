"""Finding the file that a host means by a path which names no file as it stands."""

import os

from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace import git


def ending_with(folder: str, ending: str) -> list[str]:
    """The files under `folder`, other than ignored ones, whose paths end with this text."""
    name = os.path.basename(ending)
    try:
        listed = git.output(folder, "ls-files", "-z", "--recurse-submodules").split("\0")
        listed += git.output(folder, "ls-files", "-z", "--others", "--exclude-standard").split("\0")
    except Refusal:
        return [folder]  # It may be any file there.
    whole = (os.path.join(folder, path) for path in listed if name and os.path.basename(path) == name)
    return [path for path in whole if path.endswith(ending)]
