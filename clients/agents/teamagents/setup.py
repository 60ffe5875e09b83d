"""`team setup HOST`."""

import difflib
from collections.abc import Iterator
from typing import Literal, NotRequired, TypedDict

from teamagents.installation import Installation
from teamagents.settings_file import TextFile
from teamclient import location
from teamrpc.protocol.refusal import Invalid
from teamrpc.workspace.checkout import Checkout
from teamshell.shell import Shell

_AFTERWARDS = {
    "claude": "Sessions started from now on are members wherever there is a team.",
    "codex": "Codex runs no hook until you trust it: start `codex`, and accept them there or in /hooks.",
    "gemini": "Sessions started from now on are members wherever there is a team.",
    "pi": "Sessions started from now on are members wherever there is a team; /reload does it for a running one.",
}


class SetupParams(TypedDict):
    """
    host: the agent host whose user settings are changed
    dry_run: print the changes, and make none
    remove: take out what setup put in
    wake: for Gemini, also turn on the experimental settings with which mail wakes an idle session
    """

    host: Literal["claude", "codex", "gemini", "pi"]
    dry_run: NotRequired[bool]
    remove: NotRequired[bool]
    wake: NotRequired[bool]


def setup(shell: Shell, params: SetupParams) -> None:
    host, dry_run, wanted = params["host"], params.get("dry_run", False), not params.get("remove")
    if params.get("wake") and host != "gemini":
        raise Invalid("setup.invocation", f"--wake is only for gemini; {host} is always woken")
    checkout = Checkout.find(shell.folder)
    store = location.store_folder(checkout) if checkout else None
    installation = Installation(host, store, wanted, params.get("wake", False))
    files = installation.changed_files()
    warnings = [
        f"{file.path} is written without its comments; the old text is kept as {file.backup}"
        for file in files
        if file.loses_comments
    ]
    if wanted and not checkout:
        warnings.append("run it again in each repository with a team, to open its store to the sandbox")
    if not dry_run:
        if wanted and checkout and store:
            location.make_store(checkout)  # Codex's sandbox cannot start while a folder that it opens is missing.
        for file in files:
            file.save()

    def lines() -> Iterator[str]:
        for file in files:
            yield from _difference(file) if dry_run else [f"{'wrote' if file.new() else 'removed'} {file.path}"]
        parts = ", ".join(installation.parts)
        if not files:
            yield f"{host} is {'already' if wanted else 'not'} set up; nothing changed"
        elif dry_run:
            yield f"nothing changed; this would {'set up' if wanted else 'remove'}: {parts}"
        else:
            yield f"set up for {host}: {parts}. {_AFTERWARDS[host]}" if wanted else f"removed from {host}: {parts}"

    result = {"host": host, "dry_run": dry_run, "parts": installation.parts, "files": [file.path for file in files]}
    shell.report({**result, **({"warnings": warnings} if warnings else {})}, lines)


def _difference(file: TextFile) -> Iterator[str]:
    """With no lines of context, since the neighbours may be secrets."""
    return difflib.unified_diff(file.old.splitlines(), file.new().splitlines(), file.path, file.path, n=0, lineterm="")
