"""Telling a local disk from a network or VM share, on which two kernels can have the same file open.

SQLite's log is indexed in shared memory, which does not cross kernels, so a share can corrupt it. Nor do bells.
"""

import os
import sys

from teamrpc.store.base import StoreFault

_SHARES = (
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "webdav", "afs", "ceph", "lustre", "gpfs", "beegfs"),
    *("9p", "virtiofs", "drvfs", "fakeowner", "vboxsf", "vmhgfs", "prl_fs"),
)
# Any other FUSE filesystem may have a network behind it.
_LOCAL_FUSE = ("fuse.fuse-overlayfs", "fuse.gocryptfs", "fuse.encfs", "fuse.cryfs", "fuse.mergerfs")


def _table() -> list[tuple[str, str]]:
    """Each mount's folder and type, oldest first."""
    if sys.platform == "linux":
        try:
            with open("/proc/self/mounts", "rb") as file:
                rows = [line.split(b" ") for line in file]
        except OSError:
            return []  # a chroot or a sandbox without /proc
        return [(_unescaped(row[1]), os.fsdecode(row[2])) for row in rows]
    import re
    import subprocess

    listed = os.fsdecode(subprocess.run(["/sbin/mount"], capture_output=True).stdout)
    return re.findall(r"^.*? on (/.*) \(([^,)]+)", listed, re.MULTILINE)


def _unescaped(field: bytes) -> str:
    """The kernel writes a space as `\\040`."""
    return os.fsdecode(field.decode("unicode_escape").encode("latin-1") if b"\\" in field else field)


def require_local(folder: str) -> None:
    real = os.path.join(os.path.realpath(folder), "")
    # A machine's root is its own, even where a sandbox serves it over 9p.
    around = [(point, kind) for point, kind in _table() if point != "/" and real.startswith(f"{point}/")]
    kind = max(reversed(around), key=lambda mount: len(mount[0]))[1] if around else ""
    if kind in _SHARES or (kind.partition(".")[0] in ("fuse", "macfuse") and kind not in _LOCAL_FUSE):
        copy = f"stop its agents, `cp -a {folder} FOLDER`" if os.path.exists(f"{folder}/board.db") else "make FOLDER"
        raise StoreFault(
            "store.mount",
            f"{folder} is on a network or VM share ({kind}), where the store could be corrupted",
            f"keep the board on a local disk: {copy}, then `team connect FOLDER`",
            "to share it between machines, `team connect` to a server or a database (docs/machines.md)",
        )
