"""`team mcp`. The SDK takes a second to import, so help and completion do not load it."""

from typing import Annotated, TypedDict

from teamshell.shell import Shell


class McpParams(TypedDict, total=False):
    if_team: Annotated[bool, "offer no tools in a folder that has no team"]


def mcp(shell: Shell, params: McpParams) -> None:
    from teamagents.mcp import sdk

    sdk.leave_out_the_rest()

    import asyncio

    from teamagents.mcp.server import McpServer

    asyncio.run(McpServer(shell.folder, params.get("if_team", False)).serve())
