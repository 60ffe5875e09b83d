"""`team demo`: a real round between a lead and two seats, in a scratch repository. Every output is the true one."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from teamclient import Client
from teamclient.spawned import Spawned
from teamrpc.protocol.params import NoParams
from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace import git
from teamshell.shell import Line, Shell

_TEAM = """\
format: 1
project: beacon
coordinator: keeper
tasks: {source: file, path: .agents/tasks.yaml}
seats: [{name: keeper}, {name: api-core}, {name: billing-core}]
"""
_TASKS = """\
- {id: schema, title: Add the invoice tables, priority: high}
- {id: export, title: Export invoices as CSV}
- {id: job, title: Split the invoice job, blocked-by: [schema]}
"""


class Stage:
    """A scratch repository, in which commands are run and shown."""

    def __init__(self, shell: Shell, scratch: str, cleanup: ExitStack) -> None:
        self.root = Path(scratch, "beacon")
        self.transcript: list[dict[str, object]] = []
        self._shell, self._cleanup = shell, cleanup
        self._identities = {"owner": "owner"}
        kept = ("PATH", "LANG", "LC_ALL", "PYTHONPATH", "LD_LIBRARY_PATH")
        self.environ = {"HOME": scratch, **{name: os.environ[name] for name in kept if name in os.environ}}
        (self.root / ".agents").mkdir(parents=True)
        (self.root / ".agents/team.yaml").write_text(_TEAM)
        (self.root / ".agents/tasks.yaml").write_text(_TASKS)
        git.output(str(self.root), "init", "--quiet")

    def _show(self, lines: list[Line]) -> None:
        if not self._shell.as_json:
            self._shell.say(lines)

    def narrate(self, text: str) -> None:
        self._show(["", [(f"# {text}", "bold cyan")]])

    def run(self, who: str, command: str, code: int = 0) -> str:
        done = subprocess.run(
            [sys.executable, "-P", "-m", "teamshell", *shlex.split(command)[1:]],
            cwd=self.root,
            env={**self.environ, "TEAM_ID": self._identities[who], "PYTHONIOENCODING": "utf-8"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        self._show([[(f"{who} $ ", "dim"), (command, "bold")], *(f"  {line}" for line in done.stdout.splitlines())])
        self.transcript.append({"who": who, "command": command, "output": done.stdout, "exit": done.returncode})
        if done.returncode != code:
            raise Refusal("demo.failed", f"`{command}` exited with {done.returncode}: {done.stdout}", "report it")
        return done.stdout

    def seat_the_team(self) -> dict[str, Client]:
        """Each seat gets a server process of its own, listening for wakes, as an agent's host would spawn it."""
        for line in self.run("owner", "team up --no-launch").splitlines():
            name, _, self._identities[line.split()[0]] = line.partition("  TEAM_ID=")
        hosts = {}
        for name in list(self._identities)[1:]:
            server = [sys.executable, "-P", "-m", "teamrpc.server"]
            host = Client(self.root, self._identities[name], server=server, environ=self.environ)
            hosts[name] = self._cleanup.enter_context(host)
            host.listen(mode="wake")
        return hosts

    def await_wake(self, name: str, host: Client) -> None:
        wake = next((notice[1] for notice in host.notifications(20) if notice[0] == "team/wake"), None)
        if not wake:
            raise Refusal("demo.failed", f"{name} was not woken", "report it")
        self._show([[(f"{name} ← team/wake", "magenta")], *(f"  {line}" for line in wake["prompt"].splitlines()[1:])])
        self.transcript.append({"who": name, "notification": "team/wake", "output": wake["prompt"]})


@contextmanager
def staged(shell: Shell) -> Iterator[Stage]:
    with tempfile.TemporaryDirectory(prefix="team-demo-") as scratch, ExitStack() as cleanup:
        yield Stage(shell, scratch, cleanup)


def play(stage: Stage) -> None:
    stage.narrate("A repository has three tasks, a lead and two seats. The owner gives each an identity.")
    hosts = stage.seat_the_team()

    stage.narrate("A seat pulls the best task that it can take. Nobody else will get it.")
    stage.run("api-core", "team next")

    stage.narrate("The lead assigns another. The idle seat's server wakes it at once.")
    stage.run("keeper", 'team assign export to billing-core note "Finance needs it by Friday"')
    stage.await_wake("billing-core", hosts["billing-core"])
    stage.run("billing-core", "team next")

    stage.narrate("The lead asks how the work stands.")
    stage.run("keeper", 'team ask to api-core question "What is left on #schema?"')
    stage.await_wake("api-core", hosts["api-core"])
    stage.run("api-core", 'team answer 2 text "Only the index"')
    stage.run("keeper", "team inbox --ack")

    stage.narrate("A seat writes a note, and then its server is killed with signal 9.")
    stage.run("billing-core", 'team note export text "The header row is done; quoting is not"')
    crashed = hosts["billing-core"].channel
    assert isinstance(crashed, Spawned) and crashed.process
    crashed.process.popen.kill()
    crashed.process.popen.wait()
    stage.run("keeper", "team")

    stage.narrate("The lead reclaims the card. The other seat finishes its own, and picks this one up, note and all.")
    stage.run("keeper", "team reclaim export")
    stage.run("api-core", "team done schema")
    stage.run("api-core", "team next")
    stage.run("api-core", "team show export")


def demo(shell: Shell, params: NoParams) -> None:
    began = time.monotonic()
    with staged(shell) as stage:
        play(stage)
    closing = f"That took {time.monotonic() - began:.1f}s, and the scratch repository is gone. Now try `team init`."
    shell.report({"steps": stage.transcript}, lambda: ["", closing])
