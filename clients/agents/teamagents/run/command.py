"""`team run`: its options, what it checks first, and what it reports at the end."""

import fcntl
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, TypedDict

from teamrpc.protocol import limits
from teamrpc.protocol.refusal import Invalid, Refusal
from teamrpc.protocol.text import card_list, counted, quoted
from teamshell.render import usage
from teamshell.shell import Line, Shell

if TYPE_CHECKING:
    from teamagents.run.plan import Plan
    from teamrpc.protocol import results

CARDS_LEFT = 4
_LOCK = "team-run.lock"
_MOST_SEATS = 64
_MOST_LISTED = 30

RunParams = TypedDict(
    "RunParams",
    {
        "agent": Annotated[str, "claude, codex, gemini, pi, opencode, qwen, copilot, or a command that speaks ACP"],
        "seats": Annotated[int, "run this many seats of its own, and not the team file's"],
        "watch": Annotated[bool, "stay for new cards and answers"],
        "budget": Annotated[str, "begin no card after this many tokens, such as 5M"],
        "for": Annotated[str, "begin no card after this long, such as 8h"],
        "notify": Annotated[str, "a command to run for each new row in NEEDS YOU and at the end, with JSON on stdin"],
        "trust": Annotated[bool, "allow agents all but held paths; for containers"],
        "unchecked": Annotated[bool, "run though there is no tasks.verify"],
        "red_base": Annotated[bool, "run though tasks.verify fails on the base, since a card is to mend that"],
        "yes": Annotated[bool, "approve new or changed commands without being asked"],
    },
    total=False,
)


def run(shell: Shell, params: RunParams) -> int:
    if not 1 <= params.get("seats", 1) <= _MOST_SEATS:
        raise Invalid("run.invocation", f"seats must be from 1 to {_MOST_SEATS}")
    seconds = limits.duration("for", params["for"]) if "for" in params else None
    budget = _tokens(params["budget"]) if "budget" in params else None
    shell.team.runner()  # Anybody but the owner is refused before a file is written.
    with _alone(shell):
        planned, warnings = _plan(shell, params, budget, seconds)
        from teamagents.run import running

        result = running.run(shell, planned, warnings)
    shell.document(result) if shell.as_json else shell.say(_closing(result))
    return CARDS_LEFT if result["left"] else 0


def _tokens(text: str) -> int:
    if not (found := re.fullmatch(r"([0-9]{1,12}(?:\.[0-9]{1,6})?)([kmb]?)", re.sub("[,_]", "", text.strip().lower()))):
        raise Invalid("run.invocation", f"budget is a number of tokens such as 500k or 5M, not {quoted(text)}")
    return round(float(found[1]) * {"": 1, "k": 1e3, "m": 1e6, "b": 1e9}[found[2]])


@contextmanager
def _alone(shell: Shell) -> Iterator[None]:
    with open(f"{shell.checkout.common_dir}/{_LOCK}", "a") as lock:
        try:
            # Not `flock`, which a child that is between fork and exec would keep after the run was killed.
            fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise Refusal(
                "run.running", "`team run` is running in this clone", "leave it to that one, or stop it"
            ) from None
        yield


def _plan(shell: Shell, params: RunParams, budget: int | None, seconds: float | None) -> "tuple[Plan, list[str]]":
    """Every check that comes before the first agent, the quick ones first. It returns the warnings too."""
    from teamagents.run import plan
    from teamagents.run.acp import agents
    from teamagents.run.decisions import Limits
    from teamagents.seats import places, trial
    from teamrpc.workspace.checkout import TEAM_FILE, Checkout
    from teamshell.worktrees import consent, making

    team, workspace = shell.team.runner(), shell.team.workspace()
    home, base = making.home_of(shell.checkout, workspace), workspace["base"]
    if not base or not Checkout.require(home).base_tip(base):
        message = f"the base, {base}, has no commit" if base else "there is no base: the home checkout is on no branch"
        raise Refusal("run.base", message, "commit on a branch there", "set workspace.base")
    commit = places.start_commit(home, base, workspace["branch"])
    if not workspace["verify"] and not params.get("unchecked"):
        message = "there is no tasks.verify, so whatever an agent calls done would land"
        has_file = Checkout.require(home).has_team_file()
        repair = f"set it in {TEAM_FILE} to your test command" if has_file else "team init --verify 'TEST COMMAND'"
        raise Refusal("run.unchecked", message, repair, "add --unchecked")
    plan.require_trusted(home, team["trust"])
    places.adopt_worktrees(home, shell.team.health()["seats"])
    given, warnings = plan.choose_seats(team, params.get("agent"), params.get("seats"))
    warnings += team.get("warnings", ())
    seats = {name: agents.find(each, os.environ) for name, each in given.items()}
    if budget is not None and (blind := next((each for each in seats.values() if not each.counts_tokens), None)):
        message = f"{blind.name} does not report its tokens, so a budget could not be kept"
        raise Refusal("run.budget", message, "use --for, or another agent")
    wanted = plan.team_commands(workspace, team["settings"]) + ([] if "agent" in params else plan.agent_commands(given))
    consent.require(shell, wanted, yes=params.get("yes", False))
    pair = trial.try_base(shell, home, commit, workspace, "add --red-base", params.get("red_base", False), twice=True)
    if pair == "clashed":
        warnings.append(
            "tasks.verify fails when it runs twice at a time, so the seats' runs of it may disturb each other; "
            "have it use only its own worktree's files, and the ports from TEAM_PORT"
        )
    if gated := team["gated"]:
        warnings.append(f"these cards are gated, and will need a signature: {card_list(gated, _MOST_LISTED)}")
    flags = {name: bool(params.get(name)) for name in ("trust", "watch", "unchecked")}
    flags["overlap"] = pair == "had room"
    return plan.Plan(home, commit, seats, Limits(budget, seconds), notify=params.get("notify"), **flags), warnings


def _closing(night: "results.Night") -> Iterator[Line]:
    landed, left = night["landed"], night["left"]
    used = f"; {usage.summary(night['usage'])}" if night["usage"]["attempts"] else ""
    yield [(f"team run: {counted(len(landed), 'card')} landed, {len(left) or 'none'} left", "bold"), used]
    for each in left[:_MOST_LISTED]:
        yield [f"  #{each['card']}  ", (each["reason"], "yellow")]
    if len(left) > _MOST_LISTED:
        yield f"  and {len(left) - _MOST_LISTED:,} more: team list"
