"""The mail commands that do more than call and print. Mail is marked read only after it has been printed."""

import time
from typing import TYPE_CHECKING, Annotated, cast

from teamclient import Notification
from teamrpc.protocol import limits
from teamrpc.protocol.params import mail
from teamrpc.protocol.refusal import Invalid, Refusal
from teamrpc.protocol.remedies import call
from teamrpc.protocol.text import card_list
from teamshell.render import blocks
from teamshell.shell import Shell

if TYPE_CHECKING:
    from teamrpc.protocol import results


class InboxParams(mail.InboxParams, total=False):
    ack: Annotated[bool, "mark read what has been printed"]


def inbox(shell: Shell, params: InboxParams) -> None:
    ack = params.pop("ack", False)
    if other := ack and ("sent" if params.get("sent") else "read" if params.get("read") else None):
        raise Invalid("inbox.invocation", f"--ack and --{other} are not used together")
    result = cast("results.Inbox", shell.call("inbox", params))
    if ack and result["mail"]:
        from teamshell.commands import seeing

        result = seeing.as_much_as_is_shown(shell, result)
    shell.print_result(params, result)
    if ack and result["mail"]:
        seeing.ack_if_seen(shell, result["mail"])


def ask(shell: Shell, params: mail.AskParams) -> None:
    shell.on_waiting = lambda waiting: shell.warn(cast("results.Asked", waiting["result"]).get("warnings", ()))
    try:
        result = shell.team.ask(**params)
    except Refusal as refusal:
        if refusal.id == "ask.timeout":
            refusal.message += f"; question {refusal.details['first']['mail']['id']} stays open"
            refusal.remedies = [call("wait")]
        raise
    if "answer" in result:
        result.pop("warnings", None)  # They would count the answer itself as unread mail.
        result.pop("advice", None)
    shell.print_result(params, result)
    if "answer" in result:
        from teamshell.commands import seeing

        seeing.ack_if_seen(shell, [result["answer"]])


class ListenParams(mail.ListenParams, total=False):
    timeout: Annotated[str, "stop after this duration, or this many seconds"]


def listen(shell: Shell, params: ListenParams) -> int:
    deadline = time.monotonic() + limits.timeout(params.pop("timeout")) if "timeout" in params else None
    if list(params) == ["busy"] or (params.get("mode") == "off" and not params.get("changes")):
        shell.print_result(params, shell.call("listen", params))
        return 0
    signals, client = shell.catch_stop_signals(), shell.client
    member = shell.team.listen(**cast(mail.ListenParams, {"mode": "on", **params}))["member"]
    shell.warn([f"listening as {member['name']}"])
    while client.pump(lambda: bool(client.inbound), deadline and max(0, deadline - time.monotonic()), signals):
        _print_notification(shell, client.inbound.popleft())
    return 3 if deadline and time.monotonic() >= deadline else 0


def _print_notification(shell: Shell, notice: Notification) -> None:
    if shell.as_json:
        shell.print_json({"method": notice[0], "params": notice[1]})
    elif notice[0] == "team/mail":
        shell.say(blocks.mail(notice[1]["mail"]))
    elif notice[0] == "team/wake":
        shell.say([f"wake for mail {', '.join(str(each['id']) for each in notice[1]['mail'])}"])
    elif notice[0] == "team/changed":
        shell.say([f"changed (rev {notice[1]['rev']}) {card_list(notice[1]['cards'])}".rstrip()])
