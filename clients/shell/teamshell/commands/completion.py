"""`team completion`. shtab writes the script from an argparse parser, which is built here for that alone."""

import argparse
from typing import Annotated, Literal, TypedDict, get_args

from teamrpc.protocol.params import origin
from teamrpc.protocol.text import printable
from teamshell import grammar
from teamshell.shell import Shell


class CompletionParams(TypedDict):
    shell: Annotated[Literal["bash", "zsh", "tcsh"], "the shell that will read it"]


def completion(shell: Shell, params: CompletionParams) -> None:
    import shtab

    parser = argparse.ArgumentParser(prog="team")
    subparsers = parser.add_subparsers()
    for command in shell.commands.values():
        subparser = subparsers.add_parser(command.name, help=printable(command.summary.replace("`", "")))
        subparser.add_argument("--json", action="store_true")
        for name, field in grammar.typed_fields(command.params).items():
            choices = get_args(field.kind) if origin(field.kind) is Literal else None
            flag, meaning = f"--{name.replace('_', '-')}", field.meaning.replace("`", "")
            if field.kind is bool:
                subparser.add_argument(flag, action="store_true", help=meaning)
                continue
            subparser.add_argument(flag, choices=choices, help=meaning)
            if name in grammar.bare_fields(command.params)[:1] and (choices or name == "paths"):
                bare = subparser.add_argument(name, nargs="?" if choices else "*", choices=choices)
                vars(bare).update({} if choices else {"complete": shtab.FILE})
    script = shtab.complete(parser, params["shell"])
    if shell.as_json:
        shell.document({"script": script})
    else:
        print(script)
