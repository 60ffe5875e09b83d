"""Handing a Claude Code hook's work to the session's MCP server, which has the board open already.

The guard on edits and the wake have to be commands: a host lets an edit through when its MCP server is down, and only a
command can wake it. So the command asks the server, and runs `team hook` if no answer comes. A request is two lines, a
verb and the event. An answer is one line. mcp/relayed.py is the other end.

Before an edit this file is run by its path, with no site-packages, in a third of the time that `team` takes to start.
"""

import os
import sys
from _socket import AF_UNIX, socket  # `socket` itself takes longer to import than the answer takes to come.

_SECONDS_TO_ANSWER = 2
_WAIT = """read -r said || exec "$@"; test -z "$said" || { printf '%s\\n' "$said" >&2; exit 2; }"""


def path() -> str:
    """The socket of the server that has the same parent as this process."""
    return os.path.expanduser(f"~/.cache/teamrpc/{os.getppid()}@{os.uname().nodename}")


def _send(verb: bytes, event: bytes) -> socket:
    server = socket(AF_UNIX)
    server.settimeout(_SECONDS_TO_ANSWER)
    server.connect(path())
    server.sendall(b"%s\n%s\n" % (verb, event.replace(b"\n", b" ")))
    return server


def guard(event: bytes, otherwise: list[str]) -> None:
    """Print the server's answer to the event before a tool call, or else become the command `otherwise`."""
    answer = b""
    try:
        server = _send(b"guard", event)
        while part := server.recv(65536):
            answer += part
    except OSError:
        pass
    if answer.endswith(b"\n"):
        sys.stdout.buffer.write(answer)
        return
    # The command takes this process's place, since it knows its host by its parent. A child hands it the event.
    reading, writing = os.pipe()
    if not os.fork():
        os.close(reading)
        with open(writing, "wb") as pipe:
            pipe.write(event)
        return
    os.dup2(reading, 0)
    os.execv(otherwise[0], otherwise)


def wait(event: bytes, otherwise: list[str]) -> None:
    """Leave the wait to the server, and become a shell, which idles in a tenth of Python's memory.

    The shell wakes the session by printing the answer and exiting with 2. It runs `otherwise` if the server goes away.
    This returns only if there is no server.
    """
    try:
        server = _send(b"wait", event)
    except OSError:
        return
    server.setblocking(True)
    os.dup2(server.fileno(), 0)
    os.execv("/bin/sh", ["sh", "-c", _WAIT, "team-wait", *otherwise])


if __name__ == "__main__":
    guard(sys.stdin.buffer.read(), sys.argv[1:])
