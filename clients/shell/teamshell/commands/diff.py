"""`team diff`: a card's own changes."""

import os
import sys
from collections.abc import Iterator
from typing import Annotated

from teamrpc.protocol.params import CardParams
from teamrpc.protocol.text import for_model
from teamrpc.workspace import git
from teamrpc.workspace.commits import diffs
from teamrpc.workspace.unfinished import card_changes
from teamshell.commands import changed_files
from teamshell.shell import Line, Shell

_STYLES = {"+": "green", "-": "red", "@": "cyan"}


class DiffParams(CardParams, total=False):
    stat: Annotated[bool, "only which files changed, and by how many lines"]


def diff(shell: Shell, params: DiffParams) -> None:
    shown = shell.team.show(card=params["card"])
    card, checkout, is_summary = shown["card"], shell.checkout, params.get("stat")
    changes = card_changes.of(checkout, card["id"], card["work"])
    warnings = list(shown.get("warnings", ()))
    result: dict[str, object] = {"card": card["id"], "base": card["work"] and card["work"]["base"]}
    if isinstance(changes, str):
        nothing = {"from": None, "to": None, "files": [], "patch": "", "note": changes, "warnings": warnings}
        shell.report(result | nothing, lambda: [changes])
        return
    warnings += changes.warnings

    def compare(*options: str) -> str:
        # Only the last newline goes, since the patch of a binary file must end with a blank line.
        return git.exact_output(checkout.root, *diffs.COMPARE, *options, changes.old, changes.new).removesuffix("\n")

    is_exact = shell.as_json or not (os.isatty(1) or shell.is_read_by_model)
    text = compare("--find-renames", "--stat" if is_summary else "--binary" if is_exact else "--patch")
    note = None if text else f"#{card['id']} has no changes of its own"
    if shell.as_json:
        patch = git.readable(text) + "\n" if text and not is_summary else ""
        files = changed_files.read(checkout.root, changes.old, changes.new)
        found = {"from": changes.old, "to": changes.new, "files": files, "patch": patch, "note": note}
        shell.document(result | found | {"warnings": warnings})
    elif note:
        shell.say([note])
    elif os.isatty(1):
        shell.say(_coloured(git.readable(text)))
    elif is_exact:
        sys.stdout.buffer.write(os.fsencode(text + "\n"))
    else:
        safe = "\n".join(map(_for_model, git.readable(text).split("\n")))
        print(safe, flush=True)
        if safe != text:
            warnings.append("some characters are shown as escapes; to apply this patch, take it from --json")
    shell.warn(warnings)


def _coloured(text: str) -> Iterator[Line]:
    in_header = False
    for line in text.split("\n"):
        in_header = line.startswith("diff ") or (in_header and not line.startswith("@@"))
        yield [(line.expandtabs(), "bold" if in_header else _STYLES.get(line[:1], ""))]


def _for_model(line: str) -> str:
    """A line with nothing to escape keeps its tabs."""
    safe = for_model(line)
    return line if safe == line.replace("\t", " ") else safe
