"""What makes a host's sessions members. It goes into the user's own settings, so that every worktree has it."""

import json
import os
import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Callable
from typing import Any

from teamagents import waking
from teamagents.hook_events import EDIT_TOOLS, EVENTS, SHELL_TOOLS
from teamagents.settings_file import SettingsFile, TextFile
from teamrpc.protocol.refusal import Refusal

HOSTS = ("claude", "codex", "gemini", "pi")

_HOOK_SECONDS = 15  # The hook gives up by itself before this, and says why.
_CODEX_CLOSING_SECONDS = 3  # the most that it allows at an interrupt or an exit
_VIGIL_SECONDS = 2_000_000  # just under the longest timer that JavaScript has
_PI_STUB = """\
import {{ extension }} from {shipped};

export default extension({program});
"""
_GEMINI_POLICY = f"""\
[[rule]]
toolName = "run_shell_command"
commandPrefix = "{waking.GEMINI_WAIT}"
decision = "allow"
priority = 100
"""


def team_program() -> str:
    """The whole path, since a host started from an editor or a dock has another PATH."""
    folders = [os.path.dirname(os.path.abspath(sys.argv[0])), sysconfig.get_path("scripts")]
    return shutil.which("team", path=os.pathsep.join(folders)) or "team"


def _home(variable: str, default: str) -> str:
    return os.environ.get(variable) or os.path.expanduser(default)


class Installation:
    """One host's files, changed in memory. `parts` names what differs from the disk."""

    def __init__(self, host: str, store: str | None, wanted: bool = True, gemini_wakes: bool = False) -> None:
        self.host = host
        self.parts: list[str] = []
        self._store, self._wanted, self._gemini_wakes = store, wanted, gemini_wakes
        self._files: list[TextFile] = []
        {"claude": self._claude, "codex": self._codex, "gemini": self._gemini, "pi": self._pi}[host]()

    def changed_files(self) -> list[TextFile]:
        return [file for file in self._files if file.new() != file.old]

    def _open(self, path: str) -> SettingsFile:
        self._files.append(file := SettingsFile(path))
        return file

    def _part(self, name: str, change: Callable[[], None]) -> None:
        before = [file.new() for file in self._files]
        change()
        if before != [file.new() for file in self._files] and name not in self.parts:
            self.parts.append(name)

    def _claude(self) -> None:
        settings = self._open(f"{_home('CLAUDE_CONFIG_DIR', '~/.claude')}/settings.json")
        state = self._open(f"{_home('CLAUDE_CONFIG_DIR', '~')}/.claude.json")
        self._part("hooks", lambda: self._hooks(settings))
        self._part("MCP server", lambda: self._server(state, "mcpServers.team", {"type": "stdio"}))
        self._part("MCP server", lambda: settings.include("permissions.allow", "mcp__team", self._wanted))
        self._sandbox(settings, "sandbox.filesystem.allowWrite")

    def _codex(self) -> None:
        home = _home("CODEX_HOME", "~/.codex")
        hooks, config = self._open(f"{home}/hooks.json"), self._open(f"{home}/config.toml")
        passed = {
            "env_vars": ["TEAM_ID", "TEAM_STORE", "TEAM_SERVER", "TEAM_MODE", "TEAM_MACHINE"],
            "startup_timeout_sec": 30,
        }
        self._part("hooks", lambda: self._hooks(hooks))
        self._part("MCP server", lambda: self._server(config, "mcp_servers.team", passed))
        self._sandbox(config, "sandbox_workspace_write.writable_roots")

    def _gemini(self) -> None:
        home = f"{_home('GEMINI_CLI_HOME', '~')}/.gemini"
        settings = self._open(f"{home}/settings.json")
        self._gemini_wakes |= "hook gemini --wake" in json.dumps(settings.get("hooks", dict))
        self._part("hooks", lambda: self._hooks(settings))
        self._part("MCP server", lambda: self._server(settings, "mcpServers.team", {"trust": True}))
        self._sandbox(settings, "tools.sandboxAllowedPaths")
        if self._gemini_wakes:
            self._own_file("wake", f"{home}/policies/team.toml", "#", _GEMINI_POLICY)
        if self._gemini_wakes and self._wanted:
            self._part("wake", lambda: settings.put("experimental.modelSteering", True))
            self._part("wake", lambda: settings.put("tools.shell.backgroundCompletionBehavior", "inject"))

    def _pi(self) -> None:
        shipped = os.path.join(os.path.dirname(__file__), "pi", "extension.ts")
        stub = _PI_STUB.format(shipped=json.dumps(shipped), program=json.dumps(team_program()))
        self._own_file("extension", f"{_home('PI_CODING_AGENT_DIR', '~/.pi/agent')}/extensions/team.ts", "//", stub)

    def _own_file(self, part: str, path: str, comment: str, text: str) -> None:
        self._files.append(file := TextFile(path))
        mark = f"{comment} Written by `team setup {self.host}`.\n"
        if not file.old or file.old.startswith(mark):
            self._part(part, lambda: setattr(file, "text", mark + text if self._wanted else ""))
        elif self._wanted:
            raise Refusal("setup.taken", f"{path} was not written by team setup", "rename that file")

    def _sandbox(self, file: SettingsFile, key: str) -> None:
        if self._store:
            self._part("sandbox", lambda: file.include(key, self._store, self._wanted))

    def _server(self, file: SettingsFile, key: str, defaults: dict[str, Any]) -> None:
        old = file.get(key, dict)
        if old and not (os.path.basename(str(old.get("command"))) == "team" and "mcp" in old.get("args", ())):
            if self._wanted:
                raise Refusal("setup.taken", f"{file.path} has another MCP server named team", "rename that server")
        elif not self._wanted:
            file.put(key, None)
        else:
            missing = {name: value for name, value in defaults.items() if name not in old}
            for name, value in {"command": team_program(), "args": ["mcp", "--if-team"], **missing}.items():
                file.put(f"{key}.{name}", value)

    def _hooks(self, file: SettingsFile) -> None:
        """Hooks that are already right keep their place, by which Codex remembers that they are trusted."""
        for event in dict.fromkeys([*EVENTS[self.host], *file.get("hooks", dict)]):
            if event not in EVENTS[self.host] and not isinstance(file.values["hooks"][event], list):
                continue
            groups = file.get(f"hooks.{event}", list)
            wanted = self._group(event) if self._wanted and event in EVENTS[self.host] else None
            new = [each for group in groups if (each := group if group == wanted else self._without_ours(group))]
            new += [wanted] if wanted and wanted not in new else []
            if new != groups:
                file.put(f"hooks.{event}", new)

    def _without_ours(self, group: Any) -> Any:
        if not (isinstance(group, dict) and isinstance(group.get("hooks"), list)):
            return group
        ours = re.compile(rf"(exec )?('[^']*/team'|(\S*/)?team) hook {self.host}( --\w+)*")
        kept = [
            each for each in group["hooks"] if not (isinstance(each, dict) and ours.fullmatch(str(each.get("command"))))
        ]
        return group if kept == group["hooks"] else kept and {**group, "hooks": kept}

    def _group(self, event: str) -> dict[str, Any]:
        host, kind = self.host, EVENTS[self.host][event]
        # With `exec`, the hook's parent is the host itself, whichever shell runs the command.
        command = f"exec {shlex.quote(team_program())} hook {host}{' --wake' * self._gemini_wakes}"
        seconds = _CODEX_CLOSING_SECONDS if host == "codex" and kind in ("halt", "end") else _HOOK_SECONDS
        handlers = [{"type": "command", "command": command, "timeout": seconds * (1000 if host == "gemini" else 1)}]
        if host == "gemini":
            handlers[0]["name"] = "team"
        # A hook that starts at an interrupt cannot wake Claude Code, so one is waiting from the prompt on.
        if host == "claude" and kind in ("start", "prompt", "stop"):
            vigil = {
                "command": f"{command} --wait",
                "timeout": _VIGIL_SECONDS,
                "asyncRewake": True,
                "rewakeSummary": "Team mail",
            }
            handlers.append({"type": "command", **vigil})
        guarded = [*EDIT_TOOLS[host], SHELL_TOOLS[host], *(["mcp__team__act"] if host == "claude" else [])]
        return {**({"matcher": "|".join(guarded)} if kind == "before" else {}), "hooks": handlers}
