"""Asking git for lists of files, whose names may hold any bytes."""

import codecs
import os

from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace import git

_QUOTED = ("-c", "core.quotePath=true")


def files(folder: str, *options: str) -> list[str]:
    """What `git ls-files` lists."""
    return [_unquoted(line) for line in git.output(folder, *_QUOTED, "ls-files", *options).splitlines()]


def ignored(folder: str, names: list[str]) -> list[str]:
    """Those of `names` that git ignores in this worktree. A tracked file is never ignored."""
    # `./` keeps a name that starts with a colon from being read as a pattern.
    quoted = ('"./' + "".join(f"\\{byte:03o}" for byte in os.fsencode(name)) + '"\n' for name in names)
    found = git.run(folder, *_QUOTED, "check-ignore", "--stdin", input="".join(quoted))
    if found.returncode > 1:
        raise Refusal("git.failed", f"git check-ignore failed in {folder}: {found.stderr.strip()}", "git status")
    return [_unquoted(line).removeprefix("./") for line in found.stdout.splitlines()]


def _unquoted(line: str) -> str:
    return os.fsdecode(codecs.decode(line[1:-1], "unicode_escape").encode("latin-1")) if line[0] == '"' else line
