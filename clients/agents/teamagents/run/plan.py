"""What a run is to do, settled before it spends a token: its seats, their agents, and the commands to approve."""

import os
import zlib
from collections.abc import Sequence
from itertools import count, islice
from typing import TYPE_CHECKING, NamedTuple

from teamagents.run.acp import agents
from teamagents.run.acp.agents import Agent
from teamagents.run.decisions import Limits
from teamagents.seats import launches
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import gist
from teamrpc.workspace.checkout import inside
from teamshell.worktrees import consent, making

if TYPE_CHECKING:
    from teamrpc.protocol import results


class Plan(NamedTuple):
    home: str
    commit: str
    """The base's tip, at which new worktrees start."""
    seats: dict[str, Agent]
    limits: Limits
    overlap: bool
    """Whether the lander may run verify twice at a time."""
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
