"""The git checkout around a folder, read from its files: starting git would double a command's time."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import card_list
from teamrpc.workspace import file_stamp

if TYPE_CHECKING:
    from teamrpc.workspace.git import WorktreeState

TEAM_FILE = ".agents/team.yaml"


def _first_line(path: str) -> str | None:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline(8192).rstrip(b"\r\n"))
    except OSError:
        return None


def _is_same_folder(one: str, other: str) -> bool:
    """Even a real path has other spellings: in another letter case, or through a second mount."""
    try:
        return one == other or os.path.samefile(one, other)
    except OSError:
        return False


def inside(folder: str, path: str) -> str | None:
    """`path` relative to `folder`, or None when it lies outside. Both are real, absolute paths."""
    prefix = os.path.join(folder, "")
    return "." if path == folder else path.removeprefix(prefix) if path.startswith(prefix) else None


class Checkout:
    """One worktree of a repository."""

    is_remote = False
    answers: dict[str, object] | None = None
    """During a remote client's request: its answers to the server's questions about its checkout."""

    def __init__(self, root: str, git_dir: str) -> None:
        self.machine = os.environ.get("TEAM_MACHINE", "").strip().replace("/", "-") or os.uname().nodename
        self.root = root
        self.git_dir = git_dir
        shared = _first_line(f"{git_dir}/commondir")
        self.common_dir = os.path.realpath(os.path.join(git_dir, shared)) if shared else git_dir
        parent, name = os.path.split(self.common_dir)
        # Seen from a linked worktree, a bare repository or a submodule has no main worktree to name.
        self.main = root if not shared else parent if name == ".git" else None

    @staticmethod
    def find(folder: str) -> "Checkout | None":
        root = os.path.realpath(folder)
        while True:
            git_dir = os.path.join(root, ".git")
            if pointer := _first_line(git_dir):
                git_dir = os.path.realpath(os.path.join(root, pointer.removeprefix("gitdir: ")))
            if os.path.exists(f"{git_dir}/HEAD"):
                return Checkout(root, git_dir)
            if root == (root := os.path.dirname(root)):
                return None

    @staticmethod
    def require(folder: str, command: str = "team") -> "Checkout":
        checkout = Checkout.find(folder)
        if not checkout:
            raise Refusal(f"{command}.not-a-repo", "not inside a git repository", "cd into a checkout, or git init")
        return checkout

    def branch(self) -> str | None:
        head = _first_line(f"{self.git_dir}/HEAD") or ""
        if head.endswith("/.invalid"):  # the reftable format keeps no refs in plain files
            from teamrpc.workspace import git

            return git.output(self.root, "branch", "--show-current") or None
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else None

    def ref_stamp(self, name: str | None) -> str:
        """A text that changes whenever the branch or tag `name` (or else HEAD) may have moved."""
        loose = [f"{self.common_dir}/refs/{kind}/{name}" for kind in ("heads", "remotes", "tags")]
        parts = [_first_line(path) for path in (loose if name else [f"{self.git_dir}/HEAD"])]
        parts.append(_first_line(f"{self.common_dir}/{name}"))
        for packed in (f"{self.common_dir}/packed-refs", f"{self.common_dir}/reftable/tables.list"):
            if os.path.exists(packed):
                status = os.stat(packed)
                parts.append(f"{status.st_ino}.{status.st_mtime_ns}")
        return f"{name} {parts}"

    def relative(self, path: str, folder: str | None = None) -> str:
        """A path as every worktree spells it. A relative one starts at `folder`, or else at the root."""
        try:
            whole = os.path.realpath(os.path.join(folder or self.root, path))
            if ".." in path:  # At a loop of links realpath gives up, and leaves the links behind it as they are.
                whole = os.path.realpath(whole)
            around = Checkout.find(whole)
        except ValueError:
            raise Refusal("path.form", "the path has a character that no file's name has", "retype it") from None
        root = around.root if around and _is_same_folder(around.common_dir, self.common_dir) else self.root
        relative = inside(root, whole)
        if relative is None:
            raise self._outside(path)
        return relative

    @staticmethod
    def _outside(path: str) -> Refusal:
        return Refusal("path.outside", f"{path} is outside this repository", "name a path inside the checkout")

    def digest(self, path: str) -> str | None:
        """The SHA-256 of a file in this worktree; None if there is no such file."""
        whole = os.path.normpath(os.path.join(self.root, path))
        reading = file_stamp.Reading(whole) if inside(self.root, whole) else None
        return reading.digest if reading and not reading.fault else None

    def state(self) -> "WorktreeState":
        from teamrpc.workspace import git

        return git.state(self.root)

    def lacking(self, commits: Mapping[str, str]) -> str | None:
        """A warning if HEAD lacks any of the commits, each of which is mapped to its card."""
        from teamrpc.workspace import git

        present = git.contained(self.root, "HEAD", list(commits))
        absent = [card for commit, card in commits.items() if commit not in present]
        return f"your HEAD lacks the commits of {card_list(absent)}; merge or rebase first" if absent else None
