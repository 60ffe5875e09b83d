"""What the demo types and says. Every output is the true one."""

import os
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Iterable

from teamrpc.protocol.refusal import Cancelled, Refusal
from teamrpc.workspace import signals
from teamshell.demo import project
from teamshell.demo.stage import Stage, staged
from teamshell.help import FIRST_STEPS
from teamshell.shell import Line, Shell

_PYTHON = os.path.basename(sys.executable)
_TEAM_FILE = f"""\
format: 1
project: beacon
tasks: {{verify: {_PYTHON} -B check.py}}
run: {{back-off: 1s}}
"""
_CARDS_LEFT = 4
_SECONDS_TO_READ = 1.5


class Performer:
    """Runs commands in front of the user. A stop signal ends the one that is running, and then the demo."""

    def __init__(self, shell: Shell) -> None:
        self.transcript: list[dict[str, object]] = []
        self._shell, self._is_watched = shell, os.isatty(1) and not shell.as_json
        self._process: subprocess.Popen[str] | None = None
        self._is_stopped = False
        for number in signals.stopping():
            signal.signal(number, self._stop)

    def _stop(self, *_: object) -> None:
        self._is_stopped = True
        if self._process:
            self._process.terminate()

    def _say(self, lines: Iterable[Line]) -> None:
        self._shell.say([] if self._shell.as_json else lines)

    def narrate(self, *lines: str) -> None:
        if self.transcript:
            time.sleep(_SECONDS_TO_READ * self._is_watched)
            self._require_wanted()
            self._say([""])
        self._say([(f"# {line}", "cyan")] for line in lines)

    def _require_wanted(self) -> None:
        if self._is_stopped:
            raise Cancelled("demo.cancelled", "stopped; the scratch repository is gone")

    def run(self, stage: Stage, command: str, code: int = 0) -> None:
        """At a terminal the command writes to that itself, and so has its colours and its live table."""
        self._require_wanted()
        self._say([[("$ ", "dim"), (command, "bold")]])
        output = ""
        with subprocess.Popen(
            shlex.split(command),
            cwd=stage.root,
            env={**stage.environ, "TEAM_ID": "owner"},
            stdin=subprocess.DEVNULL,
            stdout=None if self._is_watched else subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            start_new_session=True,  # To `team run`, Ctrl-C would only mean that it is to begin no more cards.
        ) as self._process:
            try:
                for line in self._process.stdout or ():
                    output += line
                    self._say([line.rstrip()])
            except OSError:  # The reader has gone.
                self._stop()
                raise
        self._require_wanted()
        self.transcript.append({"command": command, "output": output, "exit": (found := self._process.returncode)})
        if found != code:
            raise Refusal("demo.failed", f"`{command}` exited with {found}", "report it")


def _play(stage: Stage, performer: Performer) -> None:
    for name, text in {**project.FILES, ".agents/team.yaml": _TEAM_FILE}.items():
        (stage.root / name).write_text(text)
    stage.git("add", "--all")
    stage.git("commit", "--message", "Add up a basket")

    performer.narrate("Evening, in a scratch repository. A Markdown plan becomes cards.")
    performer.run(stage, "cat plan.md")
    performer.run(stage, "team adopt plan.md")

    performer.narrate(
        "Night. The agents are scripts, with made-up tokens; the rest is real.",
        "Watch for a conflict, a red check, a question and a crash.",
    )
    agent = shlex.quote(f"{_PYTHON} -m teamshell.demo.agent")
    performer.run(stage, f"team run --agent {agent} --seats 4 --yes", _CARDS_LEFT)

    performer.narrate("Morning. The round says what needs you, what landed, and what it used.")
    performer.run(stage, "team round since 12h")

    performer.narrate("Main has a merge for each card, tested on top of those before it.")
    performer.run(stage, "git log --graph --oneline --first-parent")


def show(shell: Shell) -> None:
    began, performer = time.monotonic(), Performer(shell)
    with staged() as stage:
        _play(stage, performer)
    took, width = time.monotonic() - began, max(map(len, FIRST_STEPS))
    closing: list[Line] = [
        "",
        [(f"# That took {took:.0f}s, and the scratch repository is gone. In one of your own:", "cyan")],
    ]
    for command, hint in FIRST_STEPS.items():
        closing.append([(f"{command:<{width}}", "bold"), (f"  # {hint}", "dim")])
    shell.report({"steps": performer.transcript}, lambda: closing)
