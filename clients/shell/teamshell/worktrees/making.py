"""The worktrees that teamrpc makes. They lie inside the home checkout, so a host that trusts it trusts them too."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace import git
from teamrpc.workspace.checkout import SEAT_MARK, Checkout
from teamrpc.workspace.environment import without_repository, without_tokens
from teamrpc.workspace.file_stamp import text_of
from teamshell.worktrees import notes, ports, submodules

if TYPE_CHECKING:
    from teamrpc.protocol import results

FOLDER = ".worktrees"
_UNFINISHED = "teamrpc is making it"
"""The reason for which a worktree is locked until it has all its files."""


class Worktree:
    """A checkout in which the team's commands run."""

    def __init__(self, home: str, checkout: Checkout) -> None:
        self.home = home
        self.checkout = checkout
        self.path = checkout.root
        self.port = ports.first(checkout)

    @property
    def variables(self) -> dict[str, str]:
        return {"TEAM_HOME": self.home, "TEAM_PORT": str(self.port)}

    def environ(self, workspace: "results.Workspace", *, for_agent: bool = False) -> dict[str, str]:
        """Only an agent keeps the other `TEAM_` variables. With them, a project's tests could reach the board."""
        environ = without_repository(without_tokens(os.environ, workspace["source"]))
        kept = {name: value for name, value in environ.items() if for_agent or not name.startswith("TEAM_")}
        return {**kept, **self.variables, "PWD": self.path}

    def reset_to(self, commit: str) -> None:
        """Have exactly that commit, and ignored files. The caller must be the worktree's only user.

        A submodule that lacks its commit is emptied, and `setup.prepare` fills it.
        """
        self.checkout = clean_at(self.home, os.path.basename(self.path), commit).checkout


def home_of(checkout: Checkout, workspace: "results.Workspace") -> str:
    """The home checkout; or this clone's main one, if the home checkout is in another clone."""
    home = workspace["home"]
    return home if home and workspace["is_home_clone"] and os.path.isdir(home) else checkout.main or checkout.root


def path_of(home: str, name: str) -> str:
    return f"{home}/{FOLDER}/{name}"


def ensure(home: str, name: str, commit: str, *, for_seat: bool) -> Worktree:
    """The worktree of that name, as it is; or a new one, detached at `commit`. Only a seat's name has no dot first."""
    return _ensure(home, name, commit, for_seat, discarding=False)


def clean_at(home: str, name: str, commit: str) -> Worktree:
    """`ensure` and `Worktree.reset_to` in one, so that a new worktree is checked out only once."""
    return _ensure(home, name, commit, for_seat=False, discarding=True)


def _ensure(home: str, name: str, commit: str, for_seat: bool, discarding: bool) -> Worktree:
    assert for_seat != name.startswith(".")
    path, common = f"{os.path.realpath(f'{home}/{FOLDER}')}/{name}", Checkout.require(home).common_dir
    if for_seat:  # A link in the place of any other is not followed, since what is there gets discarded.
        path = os.path.realpath(path)
    try:
        with _one_at_a_time(home):
            if os.path.islink(path):
                os.unlink(path)
            found = _linked(common, path)
            checkout = found or _add(home, common, path, commit, for_seat)
            worktree = Worktree(home, checkout)
            notes.write(checkout.git_dir, notes.PORT, str(worktree.port))
        if notes.read(checkout.git_dir, "locked").strip() == _UNFINISHED:
            check_out(path, commit, is_empty=not found)
            os.unlink(f"{checkout.git_dir}/locked")
        elif discarding:
            assert not checkout.is_a_seats, "this would discard somebody's work"
            check_out(path, commit)
        if for_seat and not checkout.is_a_seats:
            notes.write(checkout.git_dir, SEAT_MARK, "")
    except OSError as error:
        raise Refusal("worktree.unwritable", f"{path} cannot be made: {error}", "make it writable") from None
    return worktree


def check_out(folder: str, commit: str, is_empty: bool = False) -> None:
    """Discard all but `commit` and ignored files, and whatever locks a killed git has left."""
    checkout = Checkout.innermost(folder)
    assert checkout and checkout.root == os.path.realpath(folder)
    for lock in ("index.lock", "HEAD.lock"):
        notes.remove(checkout.git_dir, lock)
    pinned = (f"--git-dir={checkout.git_dir}", f"--work-tree={folder}")
    # A new worktree is there already. In the reftable format, the file HEAD does not tell.
    if text_of(f"{checkout.git_dir}/HEAD") != f"{commit}\n" or os.path.isdir(f"{checkout.git_dir}/reftable"):
        git.output(folder, *pinned, "update-ref", "--no-deref", "--end-of-options", "HEAD", f"{commit}^{{commit}}")
    git.output(folder, *pinned, "checkout", "--quiet", "--force", "--detach", "--no-recurse-submodules", "HEAD", "--")
    if not is_empty:
        git.output(folder, *pinned, "clean", "--quiet", "-ffd")
    for each in submodules.of(folder):
        if submodules.has_commit(f"{folder}/{each.path}", each.commit):
            check_out(f"{folder}/{each.path}", each.commit)
        else:
            submodules.empty(folder, each)


@contextmanager
def _one_at_a_time(home: str) -> Iterator[None]:
    """Two worktrees could otherwise take the same ports, and git fails on one that is being added."""
    os.makedirs(f"{home}/{FOLDER}", exist_ok=True)
    with open(path_of(home, ".gitignore"), "a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        if not os.fstat(file.fileno()).st_size:
            print("*", file=file, flush=True)
        yield


def _linked(common: str, path: str) -> Checkout | None:
    """The repository's worktree at `path`. It and its git directory name each other, which is mended after a move.

    `git worktree repair` would not do: in a copy of a repository, it takes the worktree away from the original.
    """
    pointer = text_of(f"{path}/.git").removeprefix("gitdir: ").rstrip("\r\n")
    own = f"{common}/worktrees/{os.path.basename(pointer)}"
    back = notes.read(own, "gitdir").rstrip("\r\n")
    if not back.endswith(f"/{os.path.basename(path)}/.git") or not notes.read(own, "HEAD"):
        return None
    if Checkout(path, own).common_dir != common:
        return None
    if os.path.realpath(os.path.join(path, pointer)) != own:
        notes.write(path, ".git", f"gitdir: {own}\n")
    if os.path.realpath(os.path.join(own, back)) != f"{path}/.git":
        notes.write(own, "gitdir", f"{path}/.git\n")
    return Checkout(path, own)


def _add(home: str, common: str, path: str, commit: str, for_seat: bool) -> Checkout:
    if not for_seat:
        shutil.rmtree(path, ignore_errors=True)
    with suppress(FileNotFoundError, IsADirectoryError, PermissionError):
        if os.listdir(path) == [".git"]:  # Git was killed while it added the worktree.
            os.unlink(f"{path}/.git")
    if os.path.exists(path) and os.listdir(path):
        raise Refusal("worktree.foreign", f"{path} is not a worktree of this repository", "move it away")
    # Forced twice, since git still lists a worktree whose folder was deleted, and a half-made one is locked.
    options = ("--force", "--force", "--detach", "--no-checkout", "--lock", "--reason", _UNFINISHED)
    git.output(home, "worktree", "add", *options, "--", path, commit)
    checkout = _linked(common, path)
    assert checkout
    return checkout
