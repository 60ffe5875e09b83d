"""The shell's commands: each method of the table, and those that only make sense in a shell."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from teamrpc.protocol.methods import ACTIONS, METHODS

# Methods with which the shell does more than call and print.
_SPECIAL = {
    "next": "teamshell.commands.pull:next_card",
    "done": "teamshell.commands.verify:done",
    "review": "teamshell.commands.verify:review",
    "approve": "teamshell.commands.approve:approve",
    "inbox": "teamshell.commands.mail:inbox",
    "ask": "teamshell.commands.mail:ask",
    "listen": "teamshell.commands.mail:listen",
}

# fmt: off
SHELL_ONLY = {
    "init": ("teamshell.commands.init:init",
        "Write a team file and a task file for this repository.", "init api-core billing-core"),
    "setup": ("teamagents.setup:setup",
        "Make an agent host's sessions members: hooks, tools, wakes and sandbox.", "setup claude"),
    "up": ("teamagents.seats.up:up",
        "Start the seats in tmux, each with its own identity.", "up api-core"),
    "down": ("teamagents.seats.down:down",
        "Stop the seats. Their cards, mail and uncommitted work stay.", "down"),
    "doctor": ("teamagents.doctor:doctor",
        "Check files, store, seats, hooks, sandbox and broker.", "doctor"),
    "hook": ("teamagents.hook:hook",
        "Answer one event of an agent host; `team setup` installs it.", "hook claude"),
    "mcp": ("teamagents.mcp_command:mcp",
        "Serve the board as MCP tools, on stdio.", "mcp"),
    "issues": ("teamshell.commands.pull:issues",
        "Print every record of the task source.", "issues"),
    "connect": ("teamshell.commands.connect:connect",
        "Say where this clone's board is: a database, or a server over ssh.", "connect postgresql://team@db/team"),
    "export": ("teamshell.commands.transfer:export_board",
        "Write the whole board as JSON Lines.", "export board.jsonl"),
    "import": ("teamshell.commands.transfer:import_board",
        "Make the board equal to an export.", "import board.jsonl"),
    "board": ("teampage.command:board",
        "Open the Team page: the round in a browser, live.", "board --port 8000 --no-open"),
    "broker": ("teamshell.commands.broker:broker",
        "Mirror GitHub Issues or Linear into the board, until stopped.", "broker --write-back"),
    "demo": ("teampage.demo:demo",
        "Play a real round in a scratch repository, or show its page.", "demo --board"),
    "completion": ("teamshell.help:completion",
        "Print the completion script for a shell.", "completion bash"),
}
# fmt: on
_SHELL_ACTIONS = ("init", "up", "down", "import", "broker")


class Command:
    def __init__(self, name: str) -> None:
        self.name = name
        target, self.summary, self.example = SHELL_ONLY.get(name) or (
            _SPECIAL.get(name),
            METHODS[name].summary,
            METHODS[name].example,
        )
        self.acts = name in _SHELL_ACTIONS if name in SHELL_ONLY else METHODS[name].access == "acts"
        module, _, function = (target or "teamshell.shell:call_and_print").partition(":")
        self.run: Callable[..., int | None] = getattr(import_module(module), function)
        self.params: Any = self.run.__annotations__["params"] if target else METHODS[name].params


def names() -> list[str]:
    return [*ACTIONS, *SHELL_ONLY]
