"""One run of the `team` command: its connection, and its two forms of output."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from teamclient import Client
from teamrpc.protocol import identity
from teamrpc.protocol.calls import Calls, through
from teamrpc.protocol.methods import METHODS
from teamrpc.protocol.refusal import Invalid, Refusal
from teamrpc.protocol.text import printable
from teamrpc.workspace.checkout import Checkout

Line = str | list[str | tuple[str, str]]
"""Plain text, or pieces of which some have a Rich style."""


class Shell:
    def __init__(self, command: str, as_json: bool) -> None:
        self.command = command
        self.as_json = as_json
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

    def call(self, name: str, params: Mapping[str, Any], on_waiting: Callable[[Any], None] | None = None) -> Any:
        """A stop signal cancels a wait; but a result that is already on its way beats it."""
        params = self._with_paths_from_root(params)
        if not METHODS[name].waits(params):
            return self.client.call(name, params, checked=True)
        signals, client = self.catch_stop_signals(), self.client
        id = client.begin(name, params, checked=True)
        while not client.is_answered(id) or client.inbound:
            if not client.pump(lambda: client.is_answered(id) or bool(client.inbound), interrupt=signals):
                client.channel.cancel(id)
                client.pump(lambda: client.is_answered(id))
            elif client.inbound and (notice := client.inbound.popleft())[0] == "team/waiting" and on_waiting:
                on_waiting(notice[1])
        return client.result(id)

    def catch_stop_signals(self) -> int:
        """A descriptor that becomes readable on a stop signal, which from now on no longer ends the process."""
        import signal

        if self._stop_signals is None:
            self._stop_signals, write_end = os.pipe()
            os.set_blocking(write_end, False)
            signal.set_wakeup_fd(write_end)
            for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                signal.signal(stop, lambda *_: None)
        return self._stop_signals

    def _with_paths_from_root(self, params: Mapping[str, Any]) -> Mapping[str, Any]:
        if params.get("paths"):
            from teamrpc.protocol import limits

            limits.check(params)  # Each path costs several looks at the disk.
            checkout, folder = self.checkout, self.folder
            return {**params, "paths": [path and checkout.relative(path, folder) for path in params["paths"]]}
        if params.get("plan"):
            return {**params, "plan": self.checkout.relative(params["plan"], self.folder)}
        return params

    def report(self, result: Mapping[str, Any], lines: Callable[[], Iterable[Line]]) -> None:
        """Print the result as one document, or else its lines and then its warnings."""
        if self.as_json:
            self.document(result)
        else:
            self.say(lines())
            self.warn(result.get("warnings", ()))

    def document(self, body: Mapping[str, Any], schema: str | None = None) -> None:
        print(json.dumps({"schema": {"name": f"team.{schema or self.command}", "version": 1}, **body}), flush=True)

    def say(self, lines: Iterable[Line]) -> None:
        """Whatever users wrote is made harmless here, on its way out."""
        pieces = [
            [(each, "") if isinstance(each, str) else each for each in ([line] if isinstance(line, str) else line)]
            for line in lines
        ]
        if os.isatty(1) and any(style for line in pieces for _, style in line):
            from rich.console import Console
            from rich.text import Text

            texts = [Text.assemble(*((printable(text), style) for text, style in line)) for line in pieces]
            Console(soft_wrap=True).print(*texts, sep="\n")
        else:
            sys.stdout.write("".join(printable("".join(text for text, _ in line)) + "\n" for line in pieces))
        sys.stdout.flush()

    def warn(self, warnings: Iterable[str]) -> None:
        if not self.as_json:
            for warning in warnings:
                print(printable(f"team {self.command}: {warning}"), file=sys.stderr, flush=True)

    def confirm(self, question: str) -> bool:
        print(f"{question} [y/N] ", end="", flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    def refuse(self, refusal: Refusal) -> int:
        if self.as_json:
            self.document({"error": {"id": refusal.id, "message": refusal.message, "repair": refusal.repair}}, "error")
        else:
            self.warn(refusal.message.split("\n") if refusal.id.endswith(".shape") else [refusal.message])
            if isinstance(refusal, Invalid) and refusal.id == f"{self.command}.invocation":
                from teamshell import catalog, help

                print(help.usage(catalog.Command(self.command)), file=sys.stderr)
            if refusal.repair and refusal.repair not in refusal.message and not refusal.repair.endswith(" --help"):
                print(printable(f"  → {refusal.repair}"), file=sys.stderr)
        if isinstance(refusal, Invalid) or refusal.id.endswith(".not-a-repo"):
            return 1 if self.command == "hook" else 2  # Agent hosts take a hook's 2 as a veto.
        return 3 if refusal.id.endswith(".timeout") else 130 if refusal.id.endswith(".cancelled") else 1

    def close(self) -> None:
        if self._client:
            self._client.close()


def call_and_print(shell: Shell, params: Mapping[str, Any]) -> None:
    method = shell.command if shell.as_json else METHODS[shell.command].lighter or shell.command
    print_result(shell, params, shell.call(method, params))


def print_result(shell: Shell, params: Mapping[str, Any], result: Any) -> None:
    def lines() -> Iterable[Line]:
        from teamshell.render.wording import WORDING

        worded = WORDING[shell.command](result, params)
        return [worded] if isinstance(worded, str) else worded

    shell.report(result, lines)
