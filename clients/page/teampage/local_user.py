"""Which user of this machine made a loopback connection."""

import os


def is_another_user(client_port: int, server_port: int) -> bool:
    """Linux lists every socket with its owner. Root counts as us, since it relays for WSL and for containers."""
    for table in ("/proc/net/tcp", "/proc/net/tcp6"):
        try:
            with open(table) as sockets:
                rows = [line.split() for line in sockets][1:]
        except OSError:
            continue
        for _, near, far, _, _, _, _, user, *_ in rows:
            is_the_one = near.endswith(f":{client_port:04X}") and far.endswith(f":{server_port:04X}")
            if is_the_one and int(user) not in (0, os.geteuid()):
                return True
    return False
