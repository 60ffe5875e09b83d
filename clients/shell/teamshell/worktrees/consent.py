"""The owner's approval of the commands that `up`, `land` and `run` start."""

import fcntl
import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple, TextIO

from teamrpc.protocol.identity import OWNER
from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace.checkout import Checkout
from teamrpc.workspace.file_stamp import text_of
from teamshell.shell import Shell

if TYPE_CHECKING:
    from teamrpc.protocol import results

_RIGHTS = "Set-up and verify run the cards' code, which agents write, with your rights and outside any sandbox."


class Commands(NamedTuple):
    """What the owner approves as one."""

    key: str
    """Its name in the record: a seat's name, or else a colon and the name of a setting."""
    title: str
    lines: Sequence[str]
    folder: str = ""


def launch(seat: str, command: str, folder: str) -> Commands:
    return Commands(seat, f"the launch of {seat}", [command], folder)


def setting(name: str, lines: Sequence[str]) -> list[Commands]:
    """The commands of a setting in the team file, if it has any."""
    return [Commands(f":{name}", name, lines)] if lines else []


def setup(workspace: "results.Workspace") -> list[Commands]:
    return setting("workspace.setup", workspace["setup"])


def setup_and_verify(workspace: "results.Workspace") -> list[Commands]:
    return [*setup(workspace), *setting("tasks.verify", [workspace["verify"]] if workspace["verify"] else [])]


def require(shell: Shell, wanted: Sequence[Commands], *, yes: bool = False, ask: bool = True) -> None:
    """Return once the owner has approved all of these, earlier or now. With `ask` off, nobody is waited for."""
    consent, command, is_owner = Consent(shell.checkout, shell.command), shell.command, shell.identity == OWNER
    owners_step = f"have the owner run `team {command}` at a terminal"
    if yes and not is_owner:
        raise Refusal(f"{command}.unapproved", "only the owner may give --yes", f"leave it out, or {owners_step}")
    if not (new := [each for each in wanted if not consent.covers(each)]):
        return
    what = f"{', '.join(each.title for each in new)} {'is' if len(new) == 1 else 'are'} new or changed"
    if not is_owner:
        raise Refusal(f"{command}.unapproved", f"{what}, and only the owner can approve that", owners_step)
    if not shell.as_json:
        for lines, alike in groupby(new, lambda each: each.lines):
            shell.say(f"{each.key}, in {each.folder}:" if each.folder else f"{each.title}:" for each in alike)
            shell.say(f"  {line}" for line in lines)
        shell.say([] if all(each.folder for each in new) else [_RIGHTS])
    if not yes:
        if shell.as_json or not ask or not os.isatty(0):
            repair = f"read it in the team file, then: team {command} --yes"
            raise Refusal(f"{command}.unconfirmed", f"{what}, and nobody can be asked", repair)
        if not shell.confirm("Run these commands?" if len(new) + len(new[0].lines) > 2 else "Run this command?"):
            raise Refusal(f"{command}.declined", "nothing was started", "edit the team file")
    consent.give(new)


class Consent:
    """What the owner has agreed to, kept outside the repository and the store, which agents can write."""

    def __init__(self, checkout: Checkout, command: str) -> None:
        self.team_key = _digest(checkout.common_dir)
        self._command = command
        self._folder = f"{os.environ.get('XDG_STATE_HOME') or os.path.expanduser('~/.local/state')}/teamrpc"
        self._path = f"{self._folder}/launches-{self.team_key}"

    @contextmanager
    def exclusively(self) -> Iterator[None]:
        """Without this lock, two runs of `team up` could both start the same seat."""
        with self._open() as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield

    def covers(self, commands: Commands) -> bool:
        latest = dict(line.partition(" ")[::2] for line in text_of(self._path).splitlines())
        return latest.get(commands.key) == _digest([*commands.lines, commands.folder])

    def give(self, approved: Sequence[Commands]) -> None:
        with self._open() as file:
            file.writelines(f"{each.key} {_digest([*each.lines, each.folder])}\n" for each in approved)

    def _open(self) -> TextIO:
        try:
            os.makedirs(self._folder, 0o700, exist_ok=True)
            return open(self._path, "a")
        except OSError as error:
            message = f"{self._path} cannot be written: {error.strerror}"
            raise Refusal(f"{self._command}.state", message, "set XDG_STATE_HOME to a writable folder") from None


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]
