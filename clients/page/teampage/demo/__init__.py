"""`team demo`, which shows a night's run; or with `--board`, the page of a busy team."""

from typing import Annotated, TypedDict

from teamrpc.protocol.refusal import Invalid
from teamrpc.protocol.remedies import run
from teamshell.demo import night
from teamshell.demo.stage import Stage, staged
from teamshell.shell import Shell


class DemoParams(TypedDict, total=False):
    port: Annotated[int, "with --board, the port on 127.0.0.1"]
    no_open: Annotated[bool, "with --board, print the link, and open no browser"]
    board: Annotated[bool, "serve the Team page for a busy team, until Ctrl-C"]


def demo(shell: Shell, params: DemoParams) -> None:
    if not params.get("board"):
        if params.keys() - {"board"}:
            raise Invalid("demo.invocation", "--port and --no-open need --board", run("team demo --board"))
        return night.show(shell)
    import asyncio

    from teampage.connections import Connections
    from teampage.demo.team import DemoTeam
    from teampage.serving import serve
    from teamrpc.protocol.identity import OWNER

    async def show(stage: Stage) -> None:
        async with DemoTeam(stage.root, stage.environ):
            connections = Connections(str(stage.root), OWNER, stage.environ)
            await serve(shell, connections, port=params.get("port"), opens_browser=not params.get("no_open"))

    shell.catch_stop_signals()  # From here on, a stop signal leaves no scratch repository behind.
    with staged() as stage:
        return asyncio.run(show(stage))
