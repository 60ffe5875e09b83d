"""Asking git for lists of a worktree's files."""

from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace import git


def files(folder: str, *options: str) -> list[str]:
    """What `git ls-files` lists."""
    return git.output(folder, "ls-files", "-z", *options).split("\0")[:-1]


def ignored(folder: str, names: list[str]) -> list[str]:
    """Those of `names` that git ignores in this worktree. A tracked file is never ignored."""
    # `./` keeps a name that starts with a colon from being read as a pattern.
    found = git.run(folder, "check-ignore", "-z", "--stdin", input="".join(f"./{name}\0" for name in names))
    if found.returncode > 1:
        raise Refusal("git.failed", f"git check-ignore failed in {folder}: {found.stderr.strip()}", "git status")
    return [name.removeprefix("./") for name in found.stdout.split("\0")[:-1]]
