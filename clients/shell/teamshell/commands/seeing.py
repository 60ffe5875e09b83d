"""Marking printed mail read, but only if it can have been seen: `head` and agent hosts both cut what they show."""

import fcntl
import json
import os
import select
import stat
import termios
import time
from typing import TYPE_CHECKING

from teamrpc.protocol.remedies import call, spell
from teamrpc.protocol.text import for_model
from teamshell.render import blocks
from teamshell.shell import Shell

if TYPE_CHECKING:
    from teamrpc.protocol import results

_SHOWN_TO_MODEL = 8000
"""Bytes of a command's output that every agent host passes on whole."""
_SECONDS_TO_READ = 2
_MILLISECONDS_TO_CLOSE = 50


def _fits(shell: Shell, mail: "list[results.Mail]") -> bool:
    if not shell.is_read_by_model:
        return True
    lines = [json.dumps(mail)] if shell.as_json else [line for each in mail for line in blocks.mail(each)]
    return sum(len(for_model(line).encode(errors="replace")) + 1 for line in lines) <= _SHOWN_TO_MODEL


def as_much_as_is_shown(shell: Shell, inbox: "results.Inbox") -> "results.Inbox":
    """The first messages that an agent host will show whole, and at least one."""
    count = 1
    while count < len(inbox["mail"]) and _fits(shell, inbox["mail"][: count + 1]):
        count += 1
    page = inbox["mail"][:count]
    return inbox if page == inbox["mail"] else {**inbox, "mail": page, "cursor": str(page[-1]["id"])}


def ack_if_seen(shell: Shell, mail: "list[results.Mail]") -> None:
    ids = [str(each["id"]) for each in mail]
    ack = spell([call("ack", ids=ids)])
    if not _fits(shell, mail):
        shell.warn([f"your host may have cut this mail, so it stays unread; read `team inbox > FILE`, then {ack}"])
    elif _reader_has_left():
        shell.warn([f"the output was cut short, so the mail stays unread; once you have seen it all, {ack}"])
    else:
        shell.team.ack(ids=ids)


def _reader_has_left() -> bool:
    """Whether stdout is a pipe whose reader stopped early. `head` reads more than it prints, and then exits."""
    if not stat.S_ISFIFO(os.fstat(1).st_mode):
        return False
    closed = select.poll()
    closed.register(1, 0)  # An error or a hang-up is reported whatever is asked for.
    deadline = time.monotonic() + _SECONDS_TO_READ
    while any(fcntl.ioctl(1, termios.FIONREAD, bytes(4))) and time.monotonic() < deadline:
        if closed.poll(2):
            return True
    return bool(closed.poll(_MILLISECONDS_TO_CLOSE))
