"""`team setup HOST`: install or remove the team's hooks and settings, or show what that would change."""

import difflib
import os
from collections.abc import Iterator
from typing import Annotated, NotRequired, TypedDict

import teamagents
from teamagents import hosts
from teamagents.setup.installation import Installation
from teamagents.setup.settings_file import TextFile
from teamclient import location
from teamrpc.protocol.refusal import Invalid
from teamrpc.workspace.checkout import Checkout
from teamshell.shell import Shell


class SetupParams(TypedDict):
    host: Annotated[hosts.HostName, "the agent host whose user settings are changed"]
    dry_run: NotRequired[Annotated[bool, "print the changes, and make none"]]
    remove: NotRequired[Annotated[bool, "take out what setup put in"]]
    wake: NotRequired[
        Annotated[bool, "for Gemini, also turn on the experimental settings with which mail wakes an idle session"]
    ]


def setup(shell: Shell, params: SetupParams) -> None:
    host, dry_run, wanted = hosts.load(params["host"]), params.get("dry_run", False), not params.get("remove")
    if params.get("wake") and not host.wake_is_optional:
        takers = " and ".join(each.name for each in hosts.load_all() if each.wake_is_optional)
        raise Invalid("setup.invocation", f"--wake is only for {takers}; {host.name} is always woken")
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
            location.make_store(checkout)  # A sandbox may not start while a folder that it opens is missing.
        for file in files:
            file.save()
        if wanted and store and (obstacle := host.sandbox_obstacle(shell.folder, store)):
            warnings.append(f"{obstacle.message} (→ {obstacle.repair})")

    def lines() -> Iterator[str]:
        for file in files:
            yield from _difference(file) if dry_run else [f"{'wrote' if file.new() else 'removed'} {file.path}"]
        parts = ", ".join(installation.parts)
        if not files:
            yield f"{host.name} is {'already' if wanted else 'not'} set up; nothing changed"
        elif dry_run:
            yield f"nothing changed; this would {'set up' if wanted else 'remove'}: {parts}"
        elif wanted:
            yield f"set up for {host.name}: {parts}. {host.after_setup}"
        else:
            yield f"removed from {host.name}: {parts}"

    result = {
        "host": host.name,
        "dry_run": dry_run,
        "parts": installation.parts,
        "files": [file.path for file in files],
        "package": os.path.dirname(teamagents.__file__),
    }
    shell.report({**result, **({"warnings": warnings} if warnings else {})}, lines)


def _difference(file: TextFile) -> Iterator[str]:
    """A diff with no lines of context, since those may hold secrets."""
    return difflib.unified_diff(file.old.splitlines(), file.new().splitlines(), file.path, file.path, n=0, lineterm="")
