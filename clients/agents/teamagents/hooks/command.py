"""`team hook HOST`: one event in, one answer out. Some hosts run it around every tool call, so it imports little."""

import json
import os
import sys
from contextlib import closing
from typing import Annotated, NotRequired, TypedDict

from teamagents import hosts
from teamagents.hooks import answering, faults
from teamagents.hooks.connection import Connection
from teamrpc.protocol import identity
from teamshell.shell import Shell


class HookParams(TypedDict):
    host: Annotated[hosts.HostName, "the agent host that is calling; its event is read from stdin"]
    wait: NotRequired[Annotated[bool, "wait until mail should wake the idle session"]]
    session: NotRequired[Annotated[str, "the session's id, for a wait that has no event to read it from"]]
    wake: NotRequired[Annotated[bool, "ask the model to start that wait; `team setup HOST --wake` adds this"]]


def hook(shell: Shell, params: HookParams) -> int:
    """A fault is only reported, since a failing hook can block the agent's tool call."""
    host = hosts.load(params["host"])
    try:
        data = b"" if "session" in params or os.isatty(0) else sys.stdin.buffer.read()
        if params.get("wait"):
            return 0 if identity.of_run(os.environ) else host.wait(shell.folder, params.get("session"), data)
        with closing(Connection()) as connection:
            answer = answering.answer(host, host.read_event(data), connection, params.get("wake", False))
    except Exception as fault:
        answer = faults.notice(fault)
    if answer:
        print(json.dumps(answer))
    return 0
