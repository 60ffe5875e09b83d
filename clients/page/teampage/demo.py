"""`team demo`, which with `--board` serves the page for a busy team in a scratch repository."""

from teampage.command import BoardParams
from teamrpc.refusal import Invalid
from teamshell import demo as in_terminal
from teamshell.shell import Shell


class DemoParams(BoardParams, total=False):
    """
    board: serve the Team page for a busy team, until Ctrl-C
    port: with --board, the port on 127.0.0.1
    no_open: with --board, print the link, and open no browser
    """

    board: bool


def demo(shell: Shell, params: DemoParams) -> None:
    if not params.get("board"):
        if params.keys() - {"board"}:
            raise Invalid("demo.invocation", "--port and --no-open need --board", "team demo --board")
        return in_terminal.demo(shell, {})
    import asyncio

    from teampage.busy_team import BusyTeam
    from teampage.desk import Desk
    from teampage.serving import serve
    from teamrpc.identity import OWNER

    async def show(stage: in_terminal.Stage) -> None:
        async with BusyTeam(stage.root, stage.environ):
            await serve(shell, Desk(str(stage.root), OWNER, stage.environ), params)

    shell.catch_stop_signals()  # From here on, a stop signal leaves no scratch repository behind.
    with in_terminal.staged(shell) as stage:
        return asyncio.run(show(stage))
