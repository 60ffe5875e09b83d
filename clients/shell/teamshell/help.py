"""Help, made from the commands' own params."""

import textwrap
from collections.abc import Mapping
from typing import Literal, get_args

from teamrpc.protocol.params import origin
from teamshell import grammar
from teamshell.command import Command

_EVERYDAY = ("init", "adopt", "run", "round", "answer", "board")
FIRST_STEPS = {
    "team init --verify 'npm test'": "the command that runs your tests",
    "team adopt plan.md": "a Markdown checklist; or: team add 'A first task'",
    "team run --agent claude --seats 4": "or codex, gemini, opencode, qwen, …",
    "team round since 12h": "in the morning",
}


def _spelled(field: str, kind: object, bare: bool = False) -> str:
    name = field.replace("_", "-")
    value = "|".join(get_args(kind)) if origin(kind) is Literal else name.upper() + "…" * (origin(kind) is list)
    return f"--{name}" if kind is bool else value if bare else f"--{name} {value}"


def usage(command: Command) -> str:
    if command.fixed_usage:
        return command.fixed_usage
    first = grammar.bare_fields(command.params)[:1]
    parts = []
    for name, field in grammar.typed_fields(command.params).items():
        spelled = _spelled(name, field.kind, bare=name in first).replace(" ", "\0")  # so that no line breaks there
        parts.append(spelled if field.required else f"[{spelled}]")
    line = " ".join([f"usage: team {command.name}", *parts, "[--json]"])
    return textwrap.fill(line, 100, subsequent_indent=" " * 9, break_on_hyphens=False).replace("\0", " ")


def of_command(command: Command) -> None:
    rows = {_spelled(name, field.kind): field.meaning for name, field in grammar.typed_fields(command.params).items()}
    rows["--json"] = "print one JSON document"
    width = min(28, max(map(len, rows)))
    print(usage(command), "", command.summary, "", sep="\n")
    print(*(f"  {flag:<{width}}  {meaning}" for flag, meaning in rows.items()), sep="\n")
    print("", "example:", f"  team {command.example}", sep="\n")


def overview(groups: Mapping[str, list[Command]]) -> None:
    print("usage: team [COMMAND] [FIELD VALUE]… [--json]\n\nOne board for the coding agents on a repository.")
    print("With no command, `team` prints the round. `team COMMAND --help` has the fields and an example.")
    by_name = {command.name: command for group in groups.values() for command in group}
    others = {heading: [each for each in group if each.name not in _EVERYDAY] for heading, group in groups.items()}
    for heading, group in {"Every day": [by_name[name] for name in _EVERYDAY], **others}.items():
        print(f"\n{heading}", *(f"  {command.name:<11} {command.summary}" for command in group), sep="\n")
    print("\nTo begin:", *(f"  {command:<35} # {hint}" for command, hint in FIRST_STEPS.items()), sep="\n")
