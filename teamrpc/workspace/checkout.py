"""The git checkout around a folder, read from its files: starting git would double a command's time."""

import os
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import card_list
from teamrpc.workspace import file_stamp

if TYPE_CHECKING:
    from teamrpc.workspace.commits.history import Commit
    from teamrpc.workspace.git import WorktreeState

TEAM_FILE = ".agents/team.yaml"
# In git's common directory:
OWN_STORE = "team"
TEAM_KEY = "team-key"
"""Names the team in a PostgreSQL store. It is written when the clone first uses one."""
CONNECTED = "team-connected"
"""Shows that `team connect` has been run in this clone."""
CLONE_FILE = "team-clone"
"""Holds the clone's id and its machine's name, for a board outside the clone; see `machine.py`."""
SEAT_MARK = "team-seat"
"""In the git directory of a worktree that was made for a seat."""


def _first_line(path: str) -> str | None:
    try:
        descriptor = os.open(path, os.O_RDONLY)  # `open` takes twice as long, and this is called for every branch.
        try:
            return os.fsdecode(os.read(descriptor, 8192).partition(b"\n")[0].rstrip(b"\r"))
        finally:
            os.close(descriptor)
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


def given_machine() -> str:
    return os.environ.get("TEAM_MACHINE", "").strip().replace("/", "-")


class Checkout:
    """One worktree of a repository."""

    is_remote = False
    answers: dict[str, object] | None = None
    """During a remote client's request: its answers to the server's questions about its checkout."""

    def __init__(self, root: str, git_dir: str, common_dir: str | None = None) -> None:
        self.root = root
        self.git_dir = git_dir
        if not common_dir and (shared := _first_line(f"{git_dir}/commondir")):
            common_dir = os.path.realpath(os.path.join(git_dir, shared))
        self.common_dir = common_dir or git_dir

    @cached_property
    def machine(self) -> str:
        return given_machine() or self._remembered()[1] or os.uname().nodename

    def clone_id(self) -> str | None:
        """A random id that survives renaming the folder. None until `introduce` has made it."""
        return self._remembered()[0] or None

    def _remembered(self) -> tuple[str, str]:
        if not os.path.exists(path := f"{self.common_dir}/{CLONE_FILE}"):
            return "", ""
        from teamrpc.workspace import machine

        return machine.remembered(path)

    def introduce(self) -> None:
        """Settle the clone's id and its machine's name, before a board outside the clone learns them."""
        if not self.clone_id():
            from teamrpc.workspace import machine

            machine.remember(f"{self.common_dir}/{CLONE_FILE}")

    @property
    def is_a_seats(self) -> bool:
        """Whether teamrpc made it for a seat, and so may switch its branch."""
        return self.git_dir != self.common_dir and os.path.exists(f"{self.git_dir}/{SEAT_MARK}")

    @cached_property
    def is_bare(self) -> bool:
        texts = [file_stamp.text_of(f"{self.common_dir}/{name}") for name in ("config", "config.worktree")]
        return "bare=true" in "\n".join(texts).lower().replace(" ", "").split()

    @property
    def main(self) -> str | None:
        """The main worktree. In a bare repository, that is the one which has the repository's default branch."""
        if not self.is_bare and self.git_dir == self.common_dir:
            return self.root
        if not self.is_bare and self.common_dir.endswith("/.git"):
            return os.path.dirname(self.common_dir)
        from teamrpc.workspace import layout

        if not self.is_bare:
            return layout.configured_worktree(self.common_dir)
        default = self.default_branch()
        linked = [each for each in layout.linked_worktrees(self.common_dir) if os.path.exists(f"{each[0]}/.git")]
        return next((root for root, git_dir in linked if default and Checkout(root, git_dir).branch() == default), None)

    def default_branch(self) -> str | None:
        """The branch that a bare repository's own HEAD names."""
        return Checkout(self.common_dir, self.common_dir).branch()

    def has_team(self) -> bool:
        """Whether anybody has set a team up in this very repository."""
        if any(os.path.exists(f"{self.common_dir}/{name}") for name in (f"{OWN_STORE}/board.db", TEAM_KEY, CONNECTED)):
            return True
        return self.has_team_file()

    def has_team_file(self) -> bool:
        if not os.path.exists(path := f"{self.main or self.root}/{TEAM_FILE}"):
            return False
        from teamrpc.workspace import layout

        return layout.is_team_file(path)

    @staticmethod
    def innermost(folder: str) -> "Checkout | None":
        """The checkout that git itself would use."""
        root = os.path.realpath(folder)
        while True:
            git_dir = os.path.join(root, ".git")
            if pointer := _first_line(git_dir):
                git_dir = os.path.realpath(os.path.join(root, pointer.removeprefix("gitdir: ")))
            if os.path.exists(f"{git_dir}/HEAD"):
                return Checkout(root, git_dir)
            # A worktree whose repository has moved is no part of the checkout around it.
            if (pointer or "").startswith("gitdir: ") or root == (root := os.path.dirname(root)):
                return None

    @staticmethod
    def find(folder: str) -> "Checkout | None":
        """The checkout whose team works in `folder`. A submodule with no team is part of its superproject."""
        found = Checkout.innermost(folder)
        while found and not found.has_team() and (superproject := found.superproject()):
            found = superproject
        return found

    def around(self) -> "Checkout | None":
        """The checkout of another repository in whose folder this repository lies."""
        top = self.main or self.common_dir
        found = Checkout.innermost(os.path.dirname(top))
        return found if found and found.common_dir != self.common_dir else None

    def superproject(self) -> "Checkout | None":
        if self.git_dir != self.common_dir or not (around := self.around()):
            return None
        from teamrpc.workspace import layout

        is_submodule = inside(around.common_dir, self.git_dir) or self.root in layout.submodules(around.root)
        return around if is_submodule else None

    @staticmethod
    def require(folder: str, command: str = "team") -> "Checkout":
        checkout = Checkout.find(folder)
        if not checkout:
            top = os.path.realpath(folder)
            while top != "/" and not os.path.isfile(f"{top}/.git"):
                top = os.path.dirname(top)
            if top != "/":
                message = f"the repository of the worktree {top} has been moved or deleted"
                raise Refusal(f"{command}.not-a-repo", message, f"in the repository, git worktree repair {top}")
            raise Refusal(f"{command}.not-a-repo", "not inside a git repository", "cd into a checkout, or git init")
        return checkout

    def branch(self) -> str | None:
        head = _first_line(f"{self.git_dir}/HEAD") or ""
        if head.endswith("/.invalid"):  # the reftable format keeps no refs in plain files
            from teamrpc.workspace import git

            return git.output(self.root, "branch", "--show-current") or None
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else None

    def head(self) -> str | None:
        branch = self.branch()
        return self.tip(branch) if branch else self._commit_in(f"{self.git_dir}/HEAD", "HEAD")

    def tip(self, branch: str) -> str | None:
        return self._commit_in(f"{self.common_dir}/refs/heads/{branch}", f"refs/heads/{branch}")

    def base_tip(self, base: str) -> str | None:
        """A base may be any name that git knows. A branch counts before a tag, which git itself would prefer."""
        from teamrpc.workspace import git

        return self.tip(base) or git.commit_of(self.root, base)

    def _commit_in(self, file: str, ref: str) -> str | None:
        """Git is asked only if the ref is not in a plain file of its own."""
        if (found := _first_line(file)) and len(found) in (40, 64) and not found.strip("0123456789abcdef"):
            return found
        from teamrpc.workspace import git

        return git.commit_of(self.root, ref)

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
            around = Checkout.innermost(whole)
            # It may be in another worktree's submodule.
            while around and not _is_same_folder(around.common_dir, self.common_dir):
                around = around.superproject()
        except ValueError:
            raise Refusal("path.form", "the path has a character that no file's name has", "retype it") from None
        root = around.root if around else self.root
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

    def history(self, base: str | None, start: str | None) -> "list[Commit]":
        return self.history_of("HEAD", self.branch(), base, start)

    def history_of(self, tip: str, branch: str | None, base: str | None, start: str | None = None) -> "list[Commit]":
        """The commits of `tip` that neither `base` nor the commit `start` has, newest first."""
        from teamrpc.workspace.commits import history

        # In another clone the work may be on a local branch with the base's name. Then only the remote's counts.
        bases = [f"--remotes=*/{base}", self.base_tip(base) if base != branch else None] if base else []
        return history.since(self.root, tip, branch, [start, *bases])

    def ask(self, question: str) -> object:
        """Ask the client about its checkout. Only the subclass for a checkout on another machine can."""
        raise NotImplementedError

    def lacking(self, commits: Mapping[str, str]) -> str | None:
        """A warning if HEAD lacks any of the commits, each of which is mapped to its card."""
        from teamrpc.workspace import git

        present = git.contained(self.root, "HEAD", list(commits))
        absent = [card for commit, card in commits.items() if commit not in present]
        return f"your HEAD lacks the commits of {card_list(absent)}; merge or rebase first" if absent else None
