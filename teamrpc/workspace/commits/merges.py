"""Trial merges, which need no worktree or index."""

from typing import NamedTuple

from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import gist
from teamrpc.workspace import git


class Merged(NamedTuple):
    tree: str
    """It has conflict markers in the files of `conflicts`."""
    conflicts: list[str]
    is_clean: bool


def merge(folder: str, one: str, other: str, with_drivers: bool = False) -> Merged:
    """A merge driver may be a script that an agent wrote, so unless it is asked for, its files count as conflicts."""
    off = []
    if not with_drivers:
        drivers = git.run(folder, "config", "-z", "--name-only", "--get-regexp", r"^merge\..*\.driver$").stdout
        off = [f"--config-env={key}=TEAM_NO_DRIVER" for key in drivers.split("\0") if key]
    options = ["--write-tree", "--name-only", "--no-messages", "--allow-unrelated-histories", "-z"]
    done = git.run(folder, *off, "merge-tree", *options, one, other, env={"TEAM_NO_DRIVER": "false"})
    tree, *paths = done.stdout.rstrip("\0").split("\0")
    # Git exits with 1 for some of its own failures too, such as an object that it could not write.
    if done.returncode not in (0, 1) or not tree or (done.returncode and "error: " in done.stderr):
        way_out = "upgrade git to 2.38 or later" if "usage: " in done.stderr else "git fsck"
        raise Refusal("git.failed", f"git merge-tree --write-tree failed: {gist(done.stderr, 300)}", way_out)
    # A file that is in a folder's way is listed under the name that git moved it to.
    paths = [path.removesuffix(f"~{one}").removesuffix(f"~{other}") for path in paths]
    return Merged(tree, [*dict.fromkeys(paths)], not done.returncode)
