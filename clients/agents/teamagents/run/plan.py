"""What a run is to do, settled before it spends a token: its seats and their agents, and whether the base is sound."""

import os
import zlib
from collections.abc import Sequence
from functools import partial
from itertools import count, islice
from typing import TYPE_CHECKING, NamedTuple

from teamagents.run.acp import agents
from teamagents.run.acp.agents import Agent
from teamagents.run.decisions import Limits
from teamagents.seats import launches
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import gist, lines
from teamrpc.workspace.checkout import inside
from teamshell.shell import Shell
from teamshell.worktrees import commands, consent, making, reviews, setup

if TYPE_CHECKING:
    from teamrpc.protocol import results

_SHOWN_OUTPUT = 15


class Plan(NamedTuple):
    home: str
    commit: str
    """The base's tip, at which new worktrees start."""
    seats: dict[str, Agent]
    limits: Limits
    trust: bool
    watch: bool
    unchecked: bool
    notify: str | None


def choose_seats(team: "results.Runner", agent: str | None, number: int | None) -> tuple[dict[str, str], list[str]]:
    """Each seat's agent as it was given, and a warning for each seat of the team file that is left out."""
    declared = {each["name"]: agent or _agent_of(each) for each in team["workers"]}
    if number or (agent and not declared):
        if not (agent := agent or next(filter(None, declared.values()), None)):
            raise _no_seats("no agent is named, here or in the team file")
        stem = agent if agent in agents.AGENTS else "seat"
        names = (name for each in count(1) if (name := f"{stem}-{each}") not in team["in_use"])
        return dict.fromkeys(islice(names, number or 1), agent), []
    left_out = [
        f"{name} is left alone, since it {'is running already' if given else 'names no agent'}"
        for name, given in declared.items()
        if not given or name in team["running"]
    ]
    if not (chosen := {name: given for name, given in declared.items() if given and name not in team["running"]}):
        raise _no_seats(gist("; ".join(left_out), 400) or "the team file declares no seat that takes cards")
    return chosen, left_out


def _no_seats(why: str) -> Refusal:
    return Refusal("run.seats", why, {"command": "team run --agent claude --seats 4"}, "give a seat an `agent`")


def _agent_of(seat: "results.Worker") -> str | None:
    """A launch's options are for the agent's own screen, so only its program counts."""
    names = (os.path.basename(launches.program_of(seat) or ""), (seat["cli"] or "").lower().partition("-")[0])
    return seat["agent"] or next((name for name in names if name in agents.AGENTS), None)


def label(agent: Agent) -> str:
    """Seats with one label share their pauses. A command may hold a secret, so the board gets only a checksum."""
    if agent.name in agents.AGENTS:
        return agent.name
    return f"{gist(os.path.basename(agent.command[0]), 40)}-{zlib.crc32(repr(agent.command).encode()):08x}"


def require_trusted(home: str, trust: Sequence[str] | None) -> None:
    folder = os.path.realpath(f"{home}/{making.FOLDER}")
    trusted = [os.path.realpath(os.path.join(home, os.path.expanduser(each))) for each in trust or ()]
    if trust is not None and not any(inside(each, folder) for each in trusted):
        message = f"seats would start in {folder}, which is under no folder of `trust`"
        raise Refusal("up.trust", message, "add it to `trust` in the team file")


def team_commands(workspace: "results.Workspace", settings: "results.RunSettings") -> list[consent.Commands]:
    """What the owner approves, and has to approve again if it changes during the run."""
    return [*consent.setup_and_verify(workspace), *consent.setting("run.allow", settings["allow"])]


def agent_commands(given: dict[str, str]) -> list[consent.Commands]:
    """The team file's agents that are more than a known name. Each is approved once, whichever seats it has."""
    return consent.setting("the seats' agents", sorted({each for each in given.values() if each not in agents.AGENTS}))


def try_base(shell: Shell, home: str, commit: str, workspace: "results.Workspace", may_be_red: bool) -> None:
    """Agents cannot finish a card while verify fails. One red run may be a flake, so it takes two."""
    base, verify = workspace["base"], None if may_be_red else workspace["verify"]
    if not verify and not workspace["setup"]:
        return
    steps = " and ".join(name for name, given in (("set-up", workspace["setup"]), ("verify", verify)) if given)
    shell.say([] if shell.as_json else [f"trying {steps} on a fresh checkout of {base}"])
    with reviews.borrowed(home, commit) as worktree:
        if failed := setup.prepare(worktree, workspace):
            raise Refusal("run.setup", f"{base} cannot be set up{_shown(shell, failed.tail)}", "mend workspace.setup")
        if not verify:
            return
        run = partial(commands.run, verify, worktree.path, worktree.environ(workspace), workspace["limit"])
        if run().code and (failed := run()).code:
            message = f"tasks.verify fails on a fresh checkout of {base}, with exit {failed.code}"
            raise Refusal(
                "run.red-base",
                message + _shown(shell, failed.tail),
                "if it passes in your own, commit what is missing, or have workspace.setup install it",
                "add --red-base if a card is to mend it",
            )


def _shown(shell: Shell, output: str) -> str:
    """Print the end of the output; or for --json, return it as the end of a message."""
    shell.warn(lines(output)[-_SHOWN_OUTPUT:] if output.strip() else [])
    return f": {gist(output[-400:], 400)}" if shell.as_json and output.strip() else ""
