"""The agents that are known by name, each a row of its quirks. Any other is known by its command."""

import os
import shlex
import shutil
from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from teamagents.run.acp import settings
from teamrpc.protocol.refusal import Refusal, did_you_mean
from teamrpc.protocol.text import gist


class Agent(NamedTuple):
    name: str
    command: tuple[str, ...]
    packages: str = ""
    """What npm installs it from."""
    also_runs: tuple[str, ...] = ()
    mode: str | None = None
    """The session mode in which its edits can be refused."""
    trusted_mode: str | None = None
    """The mode under `--trust`, if that is another."""
    prepare: Callable[[settings.Seat], settings.Settings] = settings.plain
    takes_mcp: bool = True
    """Whether it is given the team's stdio MCP server with a new session. Codex gets it in its settings."""
    tokens: Literal["turn", "session", "request"] | None = "turn"
    """What the counts that it reports are of. None if they add up to nothing."""
    trouble: str | None = None
    """How a message begins by which it shows that the model's API has failed. It may still end its turn as usual."""

    @property
    def counts_tokens(self) -> bool:
        """Whether a budget of tokens can be enforced."""
        return self.tokens is not None

    @property
    def install(self) -> str:
        return f"npm install -g {self.packages}"


# fmt: off
AGENTS = {each.name: each for each in (
    Agent("claude", ("claude-agent-acp",), "@agentclientprotocol/claude-agent-acp",
        mode="default", prepare=settings.claude),
    Agent("codex", ("codex-acp",), "@agentclientprotocol/codex-acp",
        mode="workspace-write", trusted_mode="agent-full-access", prepare=settings.codex, takes_mcp=False),
    Agent("gemini", ("gemini", "--acp", "--skip-trust"), "@google/gemini-cli",  # Untrusted, it starts no MCP server.
        mode="default", trouble=r"\[Retry \d+/"),
    Agent("pi", ("pi-acp",), "pi-acp @earendil-works/pi-coding-agent",
        also_runs=("pi",), takes_mcp=False, tokens=None,
        trouble=r"Retrying \(attempt|Retry finished"),
    Agent("opencode", ("opencode", "acp"), "opencode-ai",
        prepare=settings.opencode, tokens=None),
    Agent("qwen", ("qwen", "--acp"), "@qwen-code/qwen-code",
        mode="default", prepare=settings.qwen, tokens="request"),
    Agent("copilot", ("copilot", "--acp"), "@github/copilot",
        takes_mcp=False, tokens="session", trouble=r"Error: |Info: Request failed"),
)}
# fmt: on


def find(given: str, environ: Mapping[str, str]) -> Agent:
    """The agent with this name or command, with its program's full path. A name may be followed by more options."""
    try:
        program, *options = shlex.split(given)
    except ValueError:
        raise Refusal("run.agent", f"the agent `{gist(given)}` is not a command", _choices()) from None
    by_program = {each.command[0]: each for each in AGENTS.values()}
    known = AGENTS.get(program) or by_program.get(os.path.basename(program))
    agent = known or Agent(gist(given, 60), (program,))
    program = program if "/" in program else agent.command[0]
    path, *others = found = [shutil.which(each, path=environ.get("PATH")) for each in (program, *agent.also_runs)]
    if not path or not all(others):
        missing = gist((program, *agent.also_runs)[found.index(None)])
        if known:
            raise Refusal(
                "run.agent", f"{known.name} needs {missing}, which is not on PATH", {"command": known.install}
            )
        raise Refusal("run.agent", f"there is no program {missing}{did_you_mean(program, AGENTS)}", _choices())
    fixed = agent.command[1:]
    return agent._replace(command=(os.path.abspath(path), *fixed, *(each for each in options if each not in fixed)))


def _choices() -> str:
    return f"name one of {', '.join(AGENTS)}, or give a command that speaks ACP"
