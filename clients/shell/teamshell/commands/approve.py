"""`team approve`: at a terminal it shows the contract and asks, so that the signature is for what was seen."""

import os

from teamrpc.protocol.params import CardParams, Key, Rev
from teamrpc.protocol.refusal import Invalid, Refusal
from teamrpc.protocol.remedies import call
from teamshell.render import blocks
from teamshell.shell import Shell


class ApproveParams(CardParams, total=False):
    rev: Rev
    key: Key


def approve(shell: Shell, params: ApproveParams) -> None:
    if "rev" not in params:
        if shell.as_json or not os.isatty(0):
            repair = f"`team show {params['card']}` prints the contract and its rev"
            raise Invalid("approve.invocation", "approve needs the rev at which you read the contract", repair)
        card = shell.team.show(card=params["card"])["card"]
        shell.say([f"{card['id']}  {card['title']}", *blocks.contract(card)])
        if card["contract"] and not shell.confirm("Approve this contract?"):
            raise Refusal("approve.declined", "not approved", call("reject", card=card["id"], reason=...))
        params["rev"] = card["rev"]
    shell.call_and_print(params)
