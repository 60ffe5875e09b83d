"""Making a worktree ready for the project's tests: submodules, included files, and `workspace.setup`."""

import hashlib
import json
import os
import re
from typing import TYPE_CHECKING, Unpack

from teamrpc.protocol.refusal import Cancelled, Refusal
from teamrpc.protocol.text import gist
from teamshell.worktrees import commands, included, listing, notes, submodules
from teamshell.worktrees.commands import Ran, Watching
from teamshell.worktrees.making import Worktree

if TYPE_CHECKING:
    from teamrpc.protocol import results

_DEPENDENCY_FILE = (
    r".*[.-]lock(b|file|\.json|\.yaml|\.hcl)?|npm-shrinkwrap\.json|go\.(work\.)?sum|Package\.resolved|Manifest\.toml"
    r"|pylock(\..+)?\.toml|(.*[-_])?(requirements|constraints).*\.txt|cabal\.project\.freeze"
    # Many projects commit no lock file, and then only the manifest shows a new dependency.
    r"|(pyproject|Cargo)\.toml|setup\.(py|cfg)|Pipfile|environment\.ya?ml|(package|composer|deno)\.json|Gemfile|go\.mod"
    r"|pom\.xml|build\.gradle(\.kts)?|mix\.exs|pubspec\.yaml|Package\.swift|.*\.(gemspec|cabal|[cf]sproj)"
)


def prepare(worktree: Worktree, workspace: "results.Workspace", **watching: Unpack[Watching]) -> Ran | None:
    """Set the worktree up, as far as it is not yet. Return the run that failed, whose tail ends with its command."""
    environ = worktree.environ(workspace)

    def run(command: str, folder: str) -> Ran:
        code, tail = commands.run(command, folder, environ, workspace["limit"], **watching)
        return Ran(code, f"{tail.rstrip()}\n`{gist(command, 200)}` failed with exit {code}".lstrip() if code else tail)

    try:
        if failed := submodules.fill(worktree.path, worktree.home, run):
            return failed
        included.copy(worktree)
        if not workspace["setup"] or _is_set_up(worktree, workspace):
            return None
        notes.write(worktree.checkout.git_dir, notes.SET_UP, "")  # Half a set-up may have undone the last one.
        for command in workspace["setup"]:
            if (ran := run(command, worktree.path)).code:
                return ran
        # `reset_to` removes what set-up made and git does not ignore, and then set-up has to make it again.
        made = listing.files(worktree.path, "--others", "--exclude-standard", "--directory", "--no-empty-directory")
        done = [_fingerprint(worktree, workspace), *([] if worktree.checkout.is_a_seats else made)]
        notes.write(worktree.checkout.git_dir, notes.SET_UP, "\0".join(done))
    except Cancelled:
        raise
    except (Refusal, OSError) as fault:
        return Ran(1, gist(fault.message if isinstance(fault, Refusal) else str(fault), 1000))
    return None


def _is_set_up(worktree: Worktree, workspace: "results.Workspace") -> bool:
    fingerprint, *made = notes.read(worktree.checkout.git_dir, notes.SET_UP).split("\0")
    is_whole = all(os.path.lexists(f"{worktree.path}/{name}") for name in made)
    return is_whole and fingerprint == _fingerprint(worktree, workspace)


def _fingerprint(worktree: Worktree, workspace: "results.Workspace") -> str:
    """It has the path too, since installed programs often name their own folder."""
    digest = hashlib.sha256(json.dumps([worktree.path, workspace["setup"]]).encode())
    lists_dependencies = re.compile(_DEPENDENCY_FILE).fullmatch
    for name in listing.files(worktree.path):
        if lists_dependencies(name.rpartition("/")[2]) and os.path.isfile(path := f"{worktree.path}/{name}"):
            with open(path, "rb") as file:
                digest.update(os.fsencode(name) + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
