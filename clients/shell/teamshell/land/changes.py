"""What a landing changes, and which of the owner's files would be in its way."""

import os
import tempfile
from collections.abc import Mapping, Sequence

from teamrpc.workspace import git
from teamrpc.workspace.checkout import TEAM_FILE, inside
from teamrpc.workspace.commits.diffs import Changes, File, folders_of, is_file
from teamrpc.workspace.worktrees import obstacles


def index_lines(files: Mapping[str, File | None], any_commit: str = "") -> str:
    """The input of `update-index -z --index-info`. Mode 0 removes a path, but git wants an id there too."""
    return "".join(f"{' '.join(file or ('0', any_commit))}\t{path}\0" for path, file in files.items())


def differing(root: str, files: Mapping[str, File | None]) -> set[str]:
    """The files that are there, but not as given. The real index is not asked, since it may be told to look away."""
    present = {path: file for path, file in files.items() if is_file(file) and os.path.lexists(f"{root}/{path}")}
    if not present:
        return set()
    with tempfile.TemporaryDirectory(prefix="team-land-") as scratch:
        env, plain = {"GIT_INDEX_FILE": f"{scratch}/index"}, ["-c", "core.ignoreStat=false"]
        plain += ["-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"]
        git.output(root, *plain, "update-index", "-z", "--index-info", input=index_lines(present), env=env)
        return set(git.output(root, *plain, "ls-files", "-z", "--modified", env=env).split("\0")[:-1])


def in_the_way(root: str, steps: Sequence[Changes]) -> dict[str, str]:
    """For each path that the steps cannot change in this checkout, the file of the owner's that would be touched."""
    options = ["--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=dirty"]
    listed = git.output(root, "status", *options).split("\0")[:-1]
    # A submodule that is merely behind is not written to.
    dirty = {line[3:] for line in listed if line[0] != " " or not os.path.exists(f"{root}/{line[3:]}/.git")}
    dirty |= differing(root, obstacles.at_first(steps))
    dirty_folders = {folder: path for path in dirty for folder in folders_of(path)}
    found = {}
    for path in (path for changes in steps for path in changes):
        if file := next((each for each in (path, *folders_of(path)) if each in dirty), dirty_folders.get(path)):
            found[path] = file
    for path, file in obstacles.find(root, steps):
        found.setdefault(path, file)
    return found


def team_file_paths(root: str) -> set[str]:
    """The team file, each link and folder on the way to it, and what those lead to; in lower case."""
    found, left = set[str](), [f"{root}/{TEAM_FILE}"]
    for path in left:
        while inside(root, path) not in (None, "."):
            folder, name = os.path.split(path)
            if (real := os.path.join(os.path.realpath(folder), name)) not in found:
                found.add(real)
                if os.path.islink(real):
                    left.append(os.path.join(os.path.dirname(real), os.readlink(real)))
            path = folder
    return {relative.casefold() for path in found if (relative := inside(root, os.path.normpath(path)))}
