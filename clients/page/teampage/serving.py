"""Serving the page on loopback until a stop signal."""

import asyncio
import secrets
import socket
import subprocess
import sys

import uvicorn

from teampage.connections import Connections
from teampage.guard import Guard
from teampage.routes import application
from teamrpc.protocol.refusal import Invalid, Refusal
from teamshell.shell import Shell

_LOOPBACK = "127.0.0.1"
_USUAL_PORT = 7420


def _listen(port: int | None) -> socket.socket:
    if port is not None and not 0 <= port <= 65535:
        raise Invalid("board.port", "port must be from 0 to 65535", "team board --port 0 picks a free one")
    try:
        listener = socket.create_server((_LOOPBACK, _USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        message = f"cannot listen on {_LOOPBACK}:{port}: {error.strerror.partition(' (')[0] if error.strerror else ''}"
        raise Refusal("board.port", message, "choose another port, or leave --port out") from None
    # Connections inherit it. Without it, the end of a small write can wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _open_browser(link: str) -> None:
    """In a process of its own, since `webbrowser` waits for some browsers to end, and some take over the terminal."""
    nowhere = subprocess.DEVNULL
    # Not as an argument, which other users could read. On macOS, `webbrowser` keeps it out of sight as well.
    command = [sys.executable, "-P", "-c", "import webbrowser; webbrowser.open_new_tab(input())"]
    opener = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=nowhere, stderr=nowhere, start_new_session=True)
    assert opener.stdin
    with opener.stdin:
        opener.stdin.write(link.encode())


async def serve(shell: Shell, connections: Connections, *, port: int | None, opens_browser: bool) -> None:
    stop_signals, loop = shell.catch_stop_signals(), asyncio.get_running_loop()
    with _listen(port) as listener:
        port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
        link = f"http://{_LOOPBACK}:{port}/?token={token}"
        app = Guard(application(connections), token, port, token_is_visible=opens_browser)
        config = uvicorn.Config(
            app,
            log_level="error",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_graceful_shutdown=2,
            # Left out, these two are read from WEB_CONCURRENCY and FORWARDED_ALLOW_IPS, which are other servers'.
            workers=1,
            forwarded_allow_ips=[],
        )
        server = uvicorn.Server(config)

        def stop() -> None:
            loop.remove_reader(stop_signals)
            connections.end_streams()
            server.should_exit = True

        async with connections:
            shell.report({"url": link, "port": port, "acting_as": connections.name}, lambda: [link])
            shell.warn([f"the page acts as {connections.name or 'nobody, who may only read and add'}; Ctrl-C stops it"])
            if opens_browser:
                _open_browser(link)
            loop.add_reader(stop_signals, stop)
            await server.serve([listener])
