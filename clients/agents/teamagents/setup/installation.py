"""Applying a host's hooks and settings to its files. These are the user's own files, so every worktree has them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import assert_never

from teamagents.hosts.host import Host
from teamagents.hosts.settings import ListItem, McpServer, Setting, Value, WholeFile, WritableFolders
from teamagents.setup import hooks, program
from teamagents.setup.settings_file import SettingsFile, TextFile
from teamrpc.protocol.refusal import Refusal

SANDBOX = "sandbox"


def _filled(given: object, default: object) -> object:
    """The user's value; but a list or a table gains what it lacks of the default."""
    if isinstance(given, list) and isinstance(default, list):
        return given + [each for each in default if each not in given]
    if isinstance(given, dict) and isinstance(default, dict):
        return {**default, **given}
    return default if given is None else given


class Installation:
    """One host's files, changed in memory only: with the team's settings if `wanted`, or else without them."""

    def __init__(self, host: Host, store: str | None, wanted: bool = True, wake: bool = False) -> None:
        self.parts: list[str] = []
        """The names of the parts that differ from what is on disk, such as "hooks"."""
        self._host, self._store, self._wanted, self._wake = host, store, wanted, wake
        self._program = program.find()
        self._files: dict[str, TextFile] = {}
        if path := host.hooks_file():
            file = self._open(path)
            # Once it has been asked for, `--wake` stays on until `--remove`.
            self._wake |= host.wake_is_optional and f"hook {host.name} --wake" in json.dumps(file.table("hooks"))
            with self._part("hooks"):
                self._put_hooks(file)
        for setting in host.settings(self._program, self._wake):
            self._apply(setting)

    def changed_files(self) -> list[TextFile]:
        return [file for file in self._files.values() if file.new() != file.old]

    def _open(self, path: str) -> SettingsFile:
        if not isinstance(file := self._files.get(path), SettingsFile):
            file = self._files[path] = SettingsFile(path)
        return file

    @contextmanager
    def _part(self, name: str) -> Iterator[None]:
        """Add `name` to `parts` if the block changes a file."""
        before = {path: file.new() for path, file in self._files.items()}
        yield
        changed = any(file.new() != before.get(path, file.old) for path, file in self._files.items())
        if changed and name not in self.parts:
            self.parts.append(name)

    def _apply(self, setting: Setting) -> None:
        match setting:
            case McpServer(path, key, defaults):
                with self._part("MCP server"):
                    self._put_server(self._open(path), key, defaults)
            case WritableFolders(path, key, value):
                if self._store and value:
                    with self._part(SANDBOX):
                        self._open(path).enter(key, self._store, value if self._wanted else None)
                elif self._store:
                    self._apply(ListItem(SANDBOX, path, key, self._store))
            case ListItem(part, path, key, item):
                with self._part(part):
                    self._open(path).include(key, item, self._wanted)
            case Value(part, path, key, value):
                if self._wanted:
                    with self._part(part):
                        self._open(path).put(key, value)
            case WholeFile(part, path, comment, text):
                with self._part(part):
                    self._put_file(path, f"{comment} Written by `team setup {self._host.name}`.\n", text)
            case _:
                assert_never(setting)

    def _put_file(self, path: str, first_line: str, text: str) -> None:
        file = self._files[path] = TextFile(path)
        if not file.old or file.old.startswith(first_line):
            file.text = first_line + text if self._wanted else ""
        elif self._wanted:
            raise Refusal("setup.taken", f"{path} was not written by team setup", "rename that file")

    def _put_server(self, file: SettingsFile, key: str, defaults: dict[str, object]) -> None:
        old = file.table(key)
        if old and not program.is_server_entry(old):
            if self._wanted:
                raise Refusal("setup.taken", f"{file.path} has another MCP server named team", "rename that server")
        elif not self._wanted:
            file.put(key, None)
        else:
            filled = {name: _filled(old.get(name), value) for name, value in defaults.items()}
            for name, value in {**program.server_entry(self._program), **filled}.items():
                if value != old.get(name):
                    file.put(f"{key}.{name}", value)

    def _put_hooks(self, file: SettingsFile) -> None:
        """A hook that is already right keeps its position, since a host may remember by position that it is trusted."""
        events = self._host.events
        listed = [event for event, groups in file.table("hooks").items() if isinstance(groups, list)]
        for event in dict.fromkeys([*events, *listed]):
            old = file.items(f"hooks.{event}")
            wanted = hooks.groups(self._host, event, self._program, self._wake) if self._wanted else []
            kept = (group if group in wanted else hooks.without_ours(group, self._host) for group in old)
            new = [*filter(None, kept), *(group for group in wanted if group not in old)]
            if new != old:
                file.put(f"hooks.{event}", new)
