"""`team mcp`. The SDK takes a second to import, so help and completion do not load it."""

from typing import Annotated, TypedDict

from teamshell.shell import Shell


class McpParams(TypedDict, total=False):
    if_team: Annotated[bool, "offer no tools in a folder that has no team"]


def mcp(shell: Shell, params: McpParams) -> None:
    import asyncio

    from teamagents.mcp.server import McpServer
    from teamclient.location import has_team

    asyncio.run(McpServer(shell.folder, offers_tools=not params.get("if_team") or has_team(shell.folder)).serve())
