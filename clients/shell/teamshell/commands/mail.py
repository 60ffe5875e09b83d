"""The mail commands that do more than call and print. Mail is marked read only after it has been printed."""

import json
import time
from typing import Any

from teamrpc.protocol import limits
from teamrpc.protocol.params import mail
from teamrpc.protocol.refusal import Invalid, Refusal
from teamrpc.protocol.remedies import call
from teamrpc.protocol.text import card_list
from teamshell.render import blocks
from teamshell.shell import Shell, print_result


class InboxParams(mail.InboxParams, total=False):
    ack: bool


def inbox(shell: Shell, params: InboxParams) -> None:
    ack = params.pop("ack", False)
    if ack and params.get("sent"):
        raise Invalid("inbox.invocation", "--ack and --sent are not used together")
    result = shell.call("inbox", params)
    print_result(shell, params, result)
    if ack and result["mail"]:
        shell.call("ack", {"ids": [mail["id"] for mail in result["mail"]]})


def ask(shell: Shell, params: mail.AskParams) -> None:
    try:
        result = shell.call("ask", params, lambda waiting: shell.warn(waiting["result"].get("warnings", ())))
    except Refusal as refusal:
        if refusal.id == "ask.timeout":
            refusal.message += f"; question {refusal.details['first']['mail']['id']} stays open"
            refusal.remedies = [call("wait")]
        raise
    if "answer" in result:
        result.pop("warnings", None)  # They would count the answer itself as unread mail.
    print_result(shell, params, result)
    if "answer" in result:
        shell.call("ack", {"ids": [result["answer"]["id"]]})


class ListenParams(mail.ListenParams, total=False):
    timeout: str


def listen(shell: Shell, params: ListenParams) -> int:
    deadline = time.monotonic() + limits.timeout(params.pop("timeout")) if "timeout" in params else None
    if list(params) == ["busy"] or (params.get("mode") == "off" and not params.get("changes")):
        print_result(shell, params, shell.call("listen", params))
        return 0
    signals, client = shell.catch_stop_signals(), shell.client
    shell.warn([f"listening as {shell.call('listen', {'mode': 'on', **params})['member']['name']}"])
    while client.pump(lambda: bool(client.inbound), deadline and max(0, deadline - time.monotonic()), signals):
        _print_notification(shell, *client.inbound.popleft())
    return 3 if deadline and time.monotonic() >= deadline else 0


def _print_notification(shell: Shell, method: str, params: Any) -> None:
    if shell.as_json:
        print(json.dumps({"method": method, "params": params}), flush=True)
    elif method == "team/mail":
        shell.say(blocks.mail(params["mail"]))
    elif method == "team/wake":
        shell.say([f"wake for mail {', '.join(str(mail['id']) for mail in params['mail'])}"])
    elif method == "team/changed":
        shell.say([f"changed (rev {params['rev']}) {card_list(params['cards'])}".rstrip()])
