"""Running git safely, and the simple questions that several parts of teamrpc ask it."""

import os
import stat
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from subprocess import PIPE
from typing import TypedDict

from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.text import gist
from teamrpc.workspace import layout
from teamrpc.workspace.environment import without_repository

NO_HOOKS = ("-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null")


def run(
    folder: str, *arguments: str, input: str = "", env: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """Run git with no hook or monitor, since an agent could have written those. `env` is added to the environment.

    Input and output are spelled as Python spells file names, so any bytes survive. Show them through `readable`.
    """
    with start(folder, *arguments, env=env) as process:
        try:
            out, errors = process.communicate(os.fsencode(input))
        finally:
            process.kill()
    return subprocess.CompletedProcess(process.args, process.wait(), os.fsdecode(out), errors.decode(errors="replace"))


def start(folder: str, *arguments: str, env: Mapping[str, str] | None = None) -> "subprocess.Popen[bytes]":
    """The process of `run`, for a caller that talks to it."""
    safe = ["--no-optional-locks", *NO_HOOKS]
    if os.path.isfile(f"{folder}/commondir") and not os.path.lexists(f"{folder}/.git"):
        safe += ["-c", "safe.bareRepository=all"]  # Before 2.44, git takes a worktree's git directory for a bare one.
    command, environ = ["git", "-C", folder, *safe, *arguments], {**without_repository(os.environ), **(env or {})}
    try:
        return subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=environ)
    except OSError as error:
        raise Refusal("git.missing", f"git could not be started: {error.strerror}", "install git") from None


def output(folder: str, *arguments: str, input: str = "", env: Mapping[str, str] | None = None) -> str:
    """What git prints, without the newlines at its end. A failure is refused."""
    return exact_output(folder, *arguments, input=input, env=env).rstrip("\n")


def exact_output(folder: str, *arguments: str, input: str = "", env: Mapping[str, str] | None = None) -> str:
    """For a patch or a file's content, in which the last newlines count too."""
    done = run(folder, *arguments, input=input, env=env)
    if done.returncode:
        raise failure(folder, arguments[0], done)
    return done.stdout


def failure(folder: str, command: str, done: subprocess.CompletedProcess[str]) -> Refusal:
    return Refusal("git.failed", readable(f"git {command} failed in {folder}: {done.stderr.strip()}"), "git status")


def lines(items: Iterable[str]) -> str:
    """As the input of a command's `--stdin`."""
    return "".join(f"{item}\n" for item in items)


def readable(text: str) -> str:
    """Git's output as text that can be stored or sent: a byte that is not UTF-8 becomes U+FFFD."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


def commit_of(folder: str, name: str = "HEAD") -> str | None:
    """None if there is no such commit, for which git exits with 1. A repository that it cannot read is refused."""
    found = run(folder, "rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}")
    if found.returncode not in (0, 1):
        raise failure(folder, "rev-parse", found)
    return found.stdout.strip() or None


def uncommitted(folder: str, settings: Sequence[str] = ()) -> list[str]:
    """The paths that are changed, staged or untracked. `settings` are `-c` options for git."""
    options = ["-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=dirty"]
    listed = output(folder, *settings, "status", "--porcelain", *options).split("\0")
    changed = [line[3:] for line in listed if line and not is_sandbox_mount(folder, line[:2], line[3:])]
    return [*dict.fromkeys([*changed, *dirty_submodules(folder)])]


def dirty_submodules(folder: str) -> list[str]:
    """Those with uncommitted changes. `git status` would obey their own settings, which an agent can write."""
    root = os.path.realpath(folder)
    filled = [path for path in layout.submodules(root) if layout.is_filled(root, path)]
    return [os.path.relpath(path, root) for path in filled if uncommitted(path, no_own_filters(path))]


def no_own_filters(folder: str) -> list[str]:
    """The options that turn off the filters which the repository's own settings define, since they run commands."""
    listed = run(folder, "config", "-z", "--show-scope", "--name-only", "--get-regexp", r"^filter\.").stdout.split("\0")
    keys = [key for scope, key in zip(listed[::2], listed[1::2], strict=False) if scope in ("local", "worktree")]
    if any("=" in key for key in keys):
        raise Refusal("git.failed", f"a filter of {folder} has = in its name, and cannot be turned off", "rename it")
    return [word for key in keys for word in ("-c", f"{key}=")]


def is_sandbox_mount(folder: str, status: str, path: str) -> bool:
    """Whether the change is only a sandbox's way to keep a file, such as `.bashrc`, from being made or read.

    It mounts /dev/null there. Seen from outside the sandbox, the mount point is an empty, read-only file.
    """
    if status[0] not in " ?":
        return False
    if path.endswith("/"):
        inner = output(folder, "ls-files", "-z", "--others", "--exclude-standard", "--", f":(literal){path}")
        files = inner.split("\0")[:-1]  # A repository inside this one is listed as its folder.
        return bool(files) and all(each[-1] != "/" and is_sandbox_mount(folder, status, each) for each in files)
    try:
        found = os.lstat(f"{folder}/{path}")
    except OSError:
        return False
    is_mount_point = found.st_mode == stat.S_IFREG | 0o444 and not found.st_size and "/." in f"/{path}"
    return stat.S_ISCHR(found.st_mode) or (status == "??" and is_mount_point)


class WorktreeState(TypedDict):
    commit: str | None
    changes: int
    """How many paths have uncommitted changes."""
    changed: list[str]
    """The first of those paths."""


def state(folder: str) -> WorktreeState:
    changed = uncommitted(folder)
    return {"changes": len(changed), "changed": [*map(readable, changed[:20])], "commit": commit_of(folder)}


def contains(folder: str, tip: str, commit: str) -> bool:
    """Whether `commit` is `tip` or one of its ancestors. Refused if either is missing."""
    asked = run(folder, "merge-base", "--is-ancestor", "--end-of-options", commit, tip)
    if asked.returncode not in (0, 1):
        raise Refusal("git.failed", f"git merge-base failed in {folder}: {gist(asked.stderr, 300)}", "git fsck")
    return not asked.returncode


def contained(folder: str, name: str, commits: Sequence[str]) -> set[str]:
    """Those of `commits`, which may be missing, that the branch or commit `name` contains."""
    tip = commit_of(folder, name)
    known = {*commits} - absent(folder, commits) if tip else set()
    return known - beyond(folder, tip, known) if tip and known else set()


def absent(folder: str, commits: Sequence[str]) -> set[str]:
    """Those of `commits` that this clone does not have."""
    kinds = output(folder, "cat-file", "--batch-check=%(objecttype)", input=lines(commits)) if commits else ""
    return {commit for commit, kind in zip(commits, kinds.splitlines(), strict=True) if kind != "commit"}


def blob_sizes(folder: str, blobs: Iterable[str]) -> dict[str, int]:
    """In bytes. A blob that this clone lacks is left out."""
    listed = output(folder, "cat-file", "--batch-check", input=lines(filter(None, blobs)))
    return {words[0]: int(words[2]) for words in map(str.split, listed.splitlines()) if words[1] == "blob"}


def beyond(folder: str, tip: str, commits: Iterable[str]) -> set[str]:
    """The commits, and their ancestors, that `tip` lacks."""
    return set(output(folder, "rev-list", "--stdin", input=lines([f"^{tip}", *commits])).split())
