"""Help and completion, made from the commands' own params."""

import argparse
import textwrap
from typing import Literal, TypedDict, get_args, get_origin

from teamrpc import __version__
from teamrpc.protocol.methods import METHODS
from teamrpc.protocol.params import fields
from teamrpc.protocol.text import printable
from teamshell import catalog, grammar
from teamshell.catalog import Command
from teamshell.shell import Shell

# Where each group of `team --help` begins.
_GROUPS = {
    "next": "Doing the work",
    "round": "Leading",
    "add": "Cards",
    "send": "Mail and members",
    "init": "Setting up",
}
_MEANINGS = {
    "seats": "seats' names; left out, all that are not stopped",
    "home": "make this checkout the one whose team file and task file count",
    "replace": "erase this board's own history",
    "card": "a card's id",
    "rev": "the card's rev when you looked at it",
    "timeout": "stop after this duration",
    "ack": "mark read what has been printed",
    "shell": "the shell that will read it",
}


def _meaning(command: Command, field: str) -> str:
    """A shell-only command explains its own fields in its params' docstring, one `field: meaning` a line."""
    own = dict(line.strip().split(": ", 1) for line in (command.params.__doc__ or "").splitlines() if ": " in line)
    return own.get(field) or fields(command.params)[field].meaning or _MEANINGS[field]


def _spelled(field: str, kind: object, bare: bool = False) -> str:
    name = field.replace("_", "-")
    value = "|".join(get_args(kind)) if get_origin(kind) is Literal else name.upper() + "…" * (get_origin(kind) is list)
    return f"--{name}" if kind is bool else value if bare else f"--{name} {value}"


def usage(command: Command) -> str:
    if command.name == "next":
        return "usage: team next [--mine | --release] [--wait] [--json]"
    first = grammar.bare_fields(command.params)[:1]
    parts = []
    for field, kind in grammar.fields(command.params).items():
        spelled = _spelled(field, kind, bare=field in first).replace(" ", "\0")
        parts.append(spelled if field in command.params.__required_keys__ else f"[{spelled}]")
    line = " ".join([f"usage: team {command.name}", *parts, "[--json]"])
    return textwrap.fill(line, 100, subsequent_indent=" " * 9, break_on_hyphens=False).replace("\0", " ")


def of_command(command: Command) -> int:
    rows = {_spelled(field, kind): _meaning(command, field) for field, kind in grammar.fields(command.params).items()}
    rows["--json"] = "print one JSON document"
    width = min(28, max(map(len, rows)))
    print(usage(command), "", command.summary, "", sep="\n")
    print(*(f"  {flag:<{width}}  {meaning}" for flag, meaning in rows.items()), sep="\n")
    print("", "example:", f"  team {command.example}", sep="\n")
    return 0


def overview(words: list[str]) -> int:
    if words[0] == "--version":
        print(f"team {__version__}")
    elif words[1:2] and words[1] in catalog.names():
        of_command(Command(words[1]))
    else:
        print("usage: team [COMMAND] [FIELD VALUE]… [--json]\n\nOne board for the coding agents on a repository.")
        print("With no command, `team` prints the round. `team COMMAND --help` has the fields and an example.")
        for name in catalog.names():
            if name in _GROUPS:
                print(f"\n{_GROUPS[name]}")
            summary = catalog.SHELL_ONLY[name][1] if name in catalog.SHELL_ONLY else METHODS[name].summary
            print(f"  {name:<11} {summary}")
        print("\nexamples:", *(f"  team {METHODS[name].example}" for name in ("next", "assign", "ask")), sep="\n")
    return 0


class CompletionParams(TypedDict):
    shell: Literal["bash", "zsh", "tcsh"]


def completion(shell: Shell, params: CompletionParams) -> None:
    import shtab

    parser = argparse.ArgumentParser(prog="team")
    subparsers = parser.add_subparsers()
    for command in map(Command, catalog.names()):
        subparser = subparsers.add_parser(command.name, help=printable(command.summary.replace("`", "")))
        subparser.add_argument("--json", action="store_true")
        for field, kind in grammar.fields(command.params).items():
            choices = get_args(kind) if get_origin(kind) is Literal else None
            flag, meaning = f"--{field.replace('_', '-')}", _meaning(command, field).replace("`", "")
            if kind is bool:
                subparser.add_argument(flag, action="store_true", help=meaning)
                continue
            subparser.add_argument(flag, choices=choices, help=meaning)
            if field in grammar.bare_fields(command.params)[:1] and (choices or field == "paths"):
                bare = subparser.add_argument(field, nargs="?" if choices else "*", choices=choices)
                vars(bare).update({} if choices else {"complete": shtab.FILE})
    script = shtab.complete(parser, params["shell"])
    if shell.as_json:
        shell.document({"script": script})
    else:
        print(script)
