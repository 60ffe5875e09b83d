"""One run of the `team` command: its connection, and its two forms of output."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, cast

from teamclient import Client
from teamrpc.protocol import identity, limits
from teamrpc.protocol.calls import Calls, through
from teamrpc.protocol.methods import METHODS
from teamrpc.protocol.refusal import Invalid, Refusal
from teamrpc.protocol.text import for_model, printable
from teamrpc.workspace.checkout import Checkout
from teamshell.command import Command
from teamshell.render.blocks import Line as Line

if TYPE_CHECKING:
    from teamrpc.protocol import results


class Shell:
    def __init__(self, command: str, as_json: bool, commands: Mapping[str, Command]) -> None:
        self.command = command
        self.commands = commands
        self.as_json = as_json
        self.on_waiting: Callable[[results.Waiting], None] = lambda waiting: None
        """Called when a request has begun to wait."""
        self.is_read_by_model = identity.under_agent_host(os.environ)
        self._harmless = for_model if self.is_read_by_model else printable
        self._client: Client | None = None
        self._stop_signals: int | None = None
        for stream in (sys.stdout, sys.stderr):
            stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]

    @property
    def folder(self) -> str:
        try:
            return os.getcwd()
        except FileNotFoundError:
            raise Refusal(
                f"{self.command}.not-a-repo", "not inside a git repository: the folder is gone", "cd"
            ) from None

    @property
    def checkout(self) -> Checkout:
        return Checkout.require(self.folder, self.command)

    @property
    def identity(self) -> str | None:
        return identity.of_shell(os.environ, at_terminal=os.isatty(0) or os.isatty(2))

    @property
    def client(self) -> Client:
        if not self._client:
            who = self.identity
            self._client = Client(self.checkout.root, who, anonymous=not who, transient=True)
        return self._client

    @property
    def team(self) -> Calls:
        """The methods, typed: `shell.team.show(card=4)`."""
        return through(self.call)

    def call(self, name: str, params: Mapping[str, object]) -> Mapping[str, object]:
        """A stop signal cancels a wait, unless its result is already on the way."""
        params = self._with_paths_from_root(params)
        client, signals = self.client, self.catch_stop_signals() if METHODS[name].waits(params) else None
        id = client.begin(name, params, checked=True)
        while not client.is_answered(id) or (signals and client.inbound):
            if not client.pump(lambda: client.is_answered(id) or bool(signals and client.inbound), interrupt=signals):
                client.channel.cancel(id)
                client.pump(lambda: client.is_answered(id))
            elif signals and client.inbound and (notice := client.inbound.popleft())[0] == "team/waiting":
                self.on_waiting(notice[1])
        result: Mapping[str, object] = client.result(id)
        return result

    def call_and_print(self, params: Mapping[str, object]) -> None:
        method = self.command if self.as_json else METHODS[self.command].lighter or self.command
        self.print_result(params, self.call(method, params))

    def print_result(self, params: Mapping[str, object], result: Mapping[str, object]) -> None:
        def lines() -> list[Line]:
            from teamshell.render import wording

            return wording.lines(self.command, params, result)

        self.report(result, lines)

    def catch_stop_signals(self) -> int:
        """A descriptor that becomes readable on a stop signal, which from now on no longer ends the process."""
        import signal

        from teamrpc.workspace import signals

        if self._stop_signals is None:
            self._stop_signals, write_end = os.pipe()
            os.set_blocking(write_end, False)
            signal.set_wakeup_fd(write_end)
            for stop in signals.stopping():
                signal.signal(stop, lambda *_: None)
        return self._stop_signals

    def _with_paths_from_root(self, params: Mapping[str, object]) -> Mapping[str, object]:
        if isinstance(paths := params.get("paths"), list):
            limits.check(params)  # Each path costs several looks at the disk.
            checkout, folder = self.checkout, self.folder
            return {**params, "paths": [path and checkout.relative(path, folder) for path in paths]}
        if isinstance(plan := params.get("plan"), str) and plan:
            return {**params, "plan": self.checkout.relative(plan, self.folder)}
        return params

    def report(self, result: Mapping[str, object], lines: Callable[[], Iterable[Line]]) -> None:
        """Print the result as one document, or else its lines and then its warnings."""
        if self.as_json:
            self.document(result)
        else:
            self.say(lines())
            self.warn(cast("list[str]", result.get("warnings", ())))

    def document(self, body: Mapping[str, object], schema: str | None = None) -> None:
        self.print_json({"schema": {"name": f"team.{schema or self.command}", "version": 1}, **body})

    def print_json(self, value: object) -> None:
        print(self._harmless(json.dumps(value)), flush=True)

    def say(self, lines: Iterable[Line]) -> None:
        """Whatever users wrote is made harmless here, on its way out."""
        pieces = [
            [(each, "") if isinstance(each, str) else each for each in ([line] if isinstance(line, str) else line)]
            for line in lines
        ]
        if os.isatty(1) and any(style for line in pieces for _, style in line):
            from rich.console import Console
            from rich.text import Text

            texts = [Text.assemble(*((self._harmless(text), style) for text, style in line)) for line in pieces]
            Console(soft_wrap=True).print(*texts, sep="\n")
        else:
            sys.stdout.write("".join(self._harmless("".join(text for text, _ in line)) + "\n" for line in pieces))
        sys.stdout.flush()

    def warn(self, warnings: Iterable[str]) -> None:
        if not self.as_json:
            for warning in warnings:
                print(self._harmless(f"team {self.command}: {warning}"), file=sys.stderr, flush=True)

    def confirm(self, question: str) -> bool:
        print(f"{question} [y/N] ", end="", flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    def refuse(self, refusal: Refusal) -> int:
        """Print the refusal, and return the exit code."""
        command = self.commands.get(self.command)
        if self.as_json:
            self.document({"error": {"id": refusal.id, "message": refusal.message, "repair": refusal.repair}}, "error")
        else:
            self.warn(refusal.message.split("\n") if refusal.id.endswith(".shape") else [refusal.message])
            if command and isinstance(refusal, Invalid) and refusal.id == f"{command.name}.invocation":
                from teamshell import help

                print(help.usage(command), file=sys.stderr)
            if refusal.repair and refusal.repair not in refusal.message and not refusal.repair.endswith(" --help"):
                print(self._harmless(f"  → {refusal.repair}"), file=sys.stderr)
        if isinstance(refusal, Invalid) or refusal.id.endswith(".not-a-repo"):
            return command.exit_when_invalid if command else 2
        return 3 if refusal.id.endswith(".timeout") else 130 if refusal.id.endswith(".cancelled") else 1

    def close(self) -> None:
        if self._client:
            self._client.close()
