"""`team done` and `team review`: the only places that run a verify command. The board says what to run, and where."""

from contextlib import suppress
from typing import TYPE_CHECKING

from teamrpc.protocol.params.runs import DoneParams, ReviewParams
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import gist
from teamshell.shell import Shell

if TYPE_CHECKING:
    from teamrpc.protocol import results

_RUNS = 3


def done(shell: Shell, params: DoneParams) -> None:
    """Call `done`, and run verify whenever the board refuses for lack of a run. It asks again if HEAD has moved."""
    passed: DoneParams = params
    for runs in range(_RUNS + 1):
        try:
            return shell.call_and_print(passed)
        except Refusal as refusal:
            run = _run_asked_for(refusal)
        if runs < _RUNS:
            passed = _after_verify(shell, params, run)
    message = f"the work changed during each of {_RUNS} runs of tasks.verify"
    raise Refusal("done.moving", message, "stop whatever commits in this worktree, then run `team done` again")


def _after_verify(shell: Shell, params: DoneParams, run: "results.Run") -> DoneParams:
    from teamshell.commands import running

    code, counts = 1, False
    _tell_lander(shell, running=True)
    try:
        code, tail, _, counts = running.check(shell, run)
    finally:
        if code or not counts:
            _tell_lander(shell, running=False)
    if code:
        said = f": {gist(tail[-400:], 400)}" if shell.as_json and tail else ""
        message = f"tasks.verify (`{run['command']}`) failed with exit {code}{said}"
        raise Refusal("done.verify", message, "mend it, then run `team done` again")
    if not counts:
        return params
    passed: DoneParams = {**params, "verified": run["command"]}
    return {**passed, "commit": run["commit"]} if run["commit"] else passed


def _tell_lander(shell: Shell, running: bool) -> None:
    with suppress(Refusal):  # It only saves time.
        shell.team.verifying(running=running)


def review(shell: Shell, params: ReviewParams) -> int:
    try:
        result = shell.team.review(**params)
    except Refusal as refusal:
        run = _run_asked_for(refusal)
        from teamshell.commands import running

        code, tail, commit, counts = running.check(shell, run)
        if not counts:
            code, tail, commit, _ = running.check(shell, run, in_place=False)
        outcome: ReviewParams = {**params, "exit": code, "output": tail, "rev": run["rev"]}
        if commit:
            outcome["commit"] = commit
        result = shell.team.review(**outcome)
    shell.print_result(params, result)
    signed = result["card"]["review"]
    return 1 if signed and signed["exit"] else 0


def _run_asked_for(refusal: Refusal) -> "results.Run":
    if "run" not in refusal.details:
        raise refusal
    run: results.Run = refusal.details["run"]
    return run
