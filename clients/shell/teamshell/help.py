"""Help, made from the commands' own params."""

import textwrap
from collections.abc import Mapping
from typing import Literal, get_args

from teamrpc.protocol.methods import METHODS
from teamrpc.protocol.params import origin
from teamshell import grammar
from teamshell.command import Command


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
    for heading, group in groups.items():
        print(f"\n{heading}", *(f"  {command.name:<11} {command.summary}" for command in group), sep="\n")
    print("\nexamples:", *(f"  team {METHODS[name].example}" for name in ("next", "assign", "ask")), sep="\n")
