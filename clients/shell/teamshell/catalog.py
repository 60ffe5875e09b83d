"""The table of commands: each action of the protocol, and those that only make sense in a shell."""

from teamrpc.protocol import methods
from teamshell.command import Command

# The methods with which the shell does more than call and print.
_FUNCTIONS = {
    "next": "teamshell.commands.pull:next_card",
    "done": "teamshell.commands.verify:done",
    "review": "teamshell.commands.verify:review",
    "approve": "teamshell.commands.approve:approve",
    "inbox": "teamshell.commands.mail:inbox",
    "ask": "teamshell.commands.mail:ask",
    "listen": "teamshell.commands.mail:listen",
}
_FIXED_USAGE = {"next": "usage: team next [--mine | --release] [--wait] [--json]"}

# fmt: off
_PLAN_TO_MAIN = [
    Command("demo", "teampage.demo:demo",
        "Watch scripted agents take a plan to main, or see the page.", "demo --board"),
    Command("init", "teamshell.commands.init:init",
        "Write a team file and a task file for this repository.", "init --verify 'npm test'", acts=True),
    Command("adopt", "teamshell.adopt.command:adopt",
        "Bring in a Markdown plan, or another tool's backlog.", "adopt plan.md --dry-run"),
    Command("run", "teamagents.run.command:run",
        "Have agents work through the cards unattended, and land them.", "run --agent claude --seats 4", acts=True),
    Command("peek", "teamagents.run.peek:peek",
        "What a seat has just said and done.", "peek api-core"),
    Command("board", "teampage.command:board",
        "Open the Team page: the round in a browser, live.", "board --port 8000 --no-open"),
    Command("diff", "teamshell.commands.diff:diff",
        "Show a card's own changes against its base, uncommitted ones too.", "diff 4 --stat"),
    Command("overlaps", "teamshell.commands.overlaps:overlaps",
        "List the cards whose work would conflict, with each other or the base.", "overlaps"),
    Command("land", "teamshell.land.command:land",
        "Merge the done cards into the base, each checked on top of the others.", "land --watch", acts=True),
]
_SETTING_UP = [
    Command("setup", "teamagents.setup.command:setup",
        "Make an agent host's sessions members: hooks, tools, wakes and sandbox.", "setup claude"),
    Command("up", "teamagents.seats.up:up",
        "Start the seats in tmux, each with its own identity.", "up api-core", acts=True),
    Command("down", "teamagents.seats.down:down",
        "Stop the seats. Their cards, mail and uncommitted work stay.", "down", acts=True),
    Command("doctor", "teamagents.doctor:doctor",
        "Check files, store, seats, hooks, sandbox and broker.", "doctor"),
    Command("connect", "teamshell.commands.connect:connect",
        "Say where this clone's board is: a database, or a server over ssh.", "connect postgresql://team@db/team"),
    Command("broker", "teamshell.commands.broker:broker",
        "Mirror GitHub Issues or Linear into the board, until stopped.", "broker --write-back", acts=True),
    Command("issues", "teamshell.commands.pull:issues",
        "Print every record of the task source.", "issues"),
    Command("export", "teamshell.commands.transfer:export_board",
        "Write the whole board as JSON Lines.", "export board.jsonl"),
    Command("import", "teamshell.commands.transfer:import_board",
        "Make the board equal to an export.", "import board.jsonl", acts=True),
    Command("hook", "teamagents.hooks.command:hook",
        "Answer one event of an agent host; `team setup` installs it.", "hook claude",
        exit_when_invalid=1),  # Agent hosts take a hook's exit 2 as a veto.
    Command("mcp", "teamagents.mcp.command:mcp",
        "Serve the board as MCP tools, on stdio.", "mcp"),
    Command("completion", "teamshell.commands.completion:completion",
        "Print the completion script for a shell.", "completion bash"),
]
# fmt: on

_METHODS = {
    heading: [
        Command(name, _FUNCTIONS.get(name), method.summary, method.example, fixed_usage=_FIXED_USAGE.get(name))
        for name, method in group.items()
    ]
    for heading, group in methods.GROUPS.items()
}
GROUPS = {"From a plan to main": _PLAN_TO_MAIN, **_METHODS, "Setting up": _SETTING_UP}
COMMANDS = {command.name: command for group in GROUPS.values() for command in group}
