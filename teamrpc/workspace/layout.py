"""Repositories that are not one plain clone: bare ones, submodules, and clones inside other clones."""

import os
import re
from collections.abc import Iterator

from teamrpc.workspace.file_stamp import text_of


def config_values(path: str, key: str) -> list[str]:
    """The values of a key, in any section of a file in git's config format."""
    found = re.findall(rf'^\s*{key}\s*=\s*(?:"(.*)"|(.*?))\s*$', text_of(path), re.MULTILINE | re.IGNORECASE)
    return [quoted or bare for quoted, bare in found]


def linked_worktrees(common_dir: str) -> Iterator[tuple[str, str]]:
    """The root and the git directory of each linked worktree. Its folder may have been deleted."""
    folder = f"{common_dir}/worktrees"
    for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
        git_dir = f"{folder}/{name}"
        if pointer := text_of(f"{git_dir}/gitdir").rstrip("\r\n"):
            yield os.path.realpath(os.path.dirname(os.path.join(git_dir, pointer))), git_dir


def configured_worktree(common_dir: str) -> str | None:
    """A submodule's git directory names its main worktree in `core.worktree`."""
    for path in config_values(f"{common_dir}/config", "worktree"):
        return os.path.realpath(os.path.join(common_dir, path))
    return None


def submodules(root: str) -> list[str]:
    return [os.path.normpath(f"{root}/{path}") for path in config_values(f"{root}/.gitmodules", "path")]


def is_filled(root: str, path: str) -> bool:
    """Whether a repository is checked out at `path`, which is below the real path `root` and not behind a link."""
    return path.startswith(f"{root}/") and os.path.realpath(path) == path and os.path.exists(f"{path}/.git")


def is_team_file(path: str) -> bool:
    """Other tools use the same file name. Ours has `format` and `project` at its top, whatever is wrong below them."""
    lines = [line for line in text_of(path).splitlines() if not re.match(r"\s*(#|---\s*(#|$)|%|$)", line)]
    if not lines:
        return False
    is_flow = lines[0].removeprefix("---").lstrip().startswith("{")
    start = r"[{,]\s*" if is_flow else "^" + " " * (len(lines[0]) - len(lines[0].lstrip()))
    keys = (r"""format["']?\s*:\s*["']?\d""", r"""project["']?\s*:""")
    return all(re.search(f"""{start}["']?{key}""", "\n".join(lines), re.MULTILINE | re.IGNORECASE) for key in keys)
