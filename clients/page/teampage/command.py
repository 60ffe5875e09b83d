"""`team board`. Help and completion import this module, so the web server is loaded only when it is to run."""

from typing import TypedDict

from teamshell.shell import Shell


class BoardParams(TypedDict, total=False):
    """
    port: the port on 127.0.0.1; by default 7420, or any free one if that is taken
    no_open: print the link, and open no browser
    """

    port: int
    no_open: bool


def board(shell: Shell, params: BoardParams) -> None:
    import asyncio

    from teampage.connections import Connections
    from teampage.serving import serve

    asyncio.run(serve(shell, Connections(shell.checkout.root, shell.identity), params))
