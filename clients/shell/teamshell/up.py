"""`team up`: giving each seat an identity."""

from typing import TypedDict

from teamrpc.refusal import Invalid
from teamshell.shell import Shell


class UpParams(TypedDict, total=False):
    """
    no_launch: only record each seat's identity, and print it
    """

    seats: list[str]
    no_launch: bool
    home: bool


def up(shell: Shell, params: UpParams) -> None:
    if not params.pop("no_launch", False):
        raise Invalid("up.invocation", "up needs --no-launch")
    result = shell.call("seat", params)
    seats = [{"name": seat["name"], "identity": seat["identity"]} for seat in result["seats"]]
    shell.report({**result, "seats": seats}, lambda: [f"{seat['name']}  TEAM_ID={seat['identity']}" for seat in seats])
