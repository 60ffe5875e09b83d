"""`team done` and `team review`: the only places that run a verify command. The board says what to run, and where."""

from typing import Any

from teamrpc.protocol.params.work import DoneParams, ReviewParams
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import gist
from teamshell.shell import Shell, call_and_print, print_result


def done(shell: Shell, params: DoneParams) -> None:
    params.pop("verified", None)
    try:
        call_and_print(shell, params)
    except Refusal as refusal:
        if refusal.id != "done.unverified":
            raise
        from teamshell.commands import running

        run = refusal.details["run"]
        code, tail, _ = running.check(shell, run)
        if code:
            said = f": {gist(tail[-400:], 400)}" if shell.as_json and tail else ""
            message = f"tasks.verify (`{run['command']}`) failed with exit {code}{said}"
            raise Refusal("done.verify", message, "mend it, then run `team done` again") from None
        call_and_print(shell, {**params, "verified": run["command"]})


def review(shell: Shell, params: ReviewParams) -> int:
    result: Any
    try:
        result = shell.call("review", params)
    except Refusal as refusal:
        if refusal.id != "review.unrun":
            raise
        from teamshell.commands import running

        run = refusal.details["run"]
        code, tail, commit = running.check(shell, run)
        outcome = {"exit": code, "output": tail, "rev": run["rev"], **({"commit": commit} if commit else {})}
        result = shell.call("review", {"card": params["card"], **outcome})
    print_result(shell, params, result)
    return 1 if result["card"]["review"]["exit"] else 0
