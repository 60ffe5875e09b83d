"""`team board`. Help and completion import this module, so the web server is loaded only when it is to run."""

from typing import Annotated, TypedDict

from teamshell.shell import Shell


class BoardParams(TypedDict, total=False):
    port: Annotated[int, "the port on 127.0.0.1; by default 7420, or any free one if that is taken"]
    no_open: Annotated[bool, "print the link, and open no browser"]


def board(shell: Shell, params: BoardParams) -> None:
    import asyncio

    from teampage.connections import Connections
    from teampage.serving import serve

    connections = Connections(shell.checkout.root, shell.identity)
    asyncio.run(serve(shell, connections, port=params.get("port"), opens_browser=not params.get("no_open")))
