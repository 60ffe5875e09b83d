"""The process that `initialize` names as `processId`. LSP has a server end when that process does."""

import os

from teamrpc.workspace import processes

LOOK_EVERY = 2.0


def to_watch(pid: object) -> int | None:
    """The id, if that process started this one or shares its session.

    A client over ssh or in another pid namespace gives a number that here means nothing, or a stranger.
    """
    if type(pid) is not int or not 1 < pid < 2**31:
        return None
    try:
        return pid if os.getsid(pid) == os.getsid(0) or pid in processes.ancestors() else None
    except OSError:
        return None
