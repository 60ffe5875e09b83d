"""Ten ports for each worktree, so that the tests and servers of two worktrees can run at once."""

import glob
import os
import zlib

from teamrpc.workspace.checkout import Checkout
from teamshell.worktrees import notes

_FIRSTS = range(20000, 32000, 10)  # Linux gives the ports from 32768 on to outgoing connections.


def first(checkout: Checkout) -> int:
    """The port that is noted for the worktree, or else a free one. The path picks it, so repositories seldom clash."""
    git_dirs = glob.glob(f"{glob.escape(checkout.common_dir)}/worktrees/*")
    taken = {notes.read(each, notes.PORT) for each in git_dirs if each != checkout.git_dir}
    start, noted = zlib.crc32(os.fsencode(checkout.root)) % len(_FIRSTS), notes.read(checkout.git_dir, notes.PORT)
    free: list[int] = [port for port in (*_FIRSTS[start:], *_FIRSTS[:start]) if str(port) not in taken]
    return next((port for port in free if str(port) == noted), free[0])
