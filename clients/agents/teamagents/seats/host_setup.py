"""Getting the seats' hosts ready, if the owner agrees: `team setup`, and the trust that each seat would ask for."""

import json
import os
import shutil
import subprocess
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple, TypedDict

from teamagents.hosts.host import Host, settings_folder
from teamagents.setup import program
from teamagents.setup.installation import Installation
from teamagents.setup.settings_file import SettingsFile
from teamclient import location
from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace.checkout import Checkout
from teamshell.shell import Shell

_SECONDS_TO_LIST_HOOKS = 60


class _Entry(NamedTuple):
    path: str
    key: tuple[str, ...]
    value: object


class _CodexHook(TypedDict, total=False):
    key: str
    command: str
    server: str
    sourcePath: str
    currentHash: str
    trustStatus: str


def warnings_for(used: list[Host]) -> list[str]:
    """For when the owner cannot be asked."""
    warnings = []
    for host in used:
        try:
            if Installation(host, store=None).parts:
                name = host.name
                warnings.append(f"{name} is not set up, or out of date, so its seats may stall: team setup {name}")
        except Refusal as refusal:
            warnings.append(refusal.message)
    return warnings


def offer(shell: Shell, used: list[Host], home: str, ask: bool) -> list[str]:
    """Show what each host's settings lack, and add it unless the owner says no. Return warnings."""
    checkout, warnings = Checkout.require(home), []
    repository, store = checkout.main or checkout.root, location.store_folder(checkout)
    for host in used:
        try:
            if not (changes := list(_lacking(host, repository, store))):
                continue
            heading = f"So that its seats can work unattended, {host.name}'s settings need:"
            shell.say([] if shell.as_json else [heading, *(f"  {each}" for each in changes)])
            if ask and not shell.confirm("Change them?"):
                warnings.append(f"{host.name}'s settings are as they were, so its seats may stall")
                continue
            for file in Installation(host, store).changed_files():
                file.save()
                if file.loses_comments:
                    warnings.append(f"{file.path} has lost its comments; they are in {file.backup}")
            _write([*_repository_trust(host, repository), *_hook_trust(host, repository)])
        except Refusal as refusal:
            warnings.append(f"{refusal.message} (→ {refusal.repair})")
    return warnings


def _lacking(host: Host, repository: str, store: str | None) -> Iterator[str]:
    if parts := Installation(host, store).parts:
        yield f"what `team setup {host.name}` writes: {', '.join(parts)}"
    if host.name == "codex" and ("hooks" in parts or _hook_trust(host, repository)):
        yield "trust in the team's hooks, which run outside its sandbox"
    if _repository_trust(host, repository):
        yield f"trust in {repository}, so that it loads the settings and hooks that the repository has"


def _repository_trust(host: Host, repository: str) -> list[_Entry]:
    """What a yes in the host's dialog would record, for all worktrees. A recorded no is left as it is."""
    if host.name == "claude":
        path = f"{settings_folder('CLAUDE_CONFIG_DIR', '~')}/.claude.json"
        entry = _Entry(path, ("projects", repository, "hasTrustDialogAccepted"), True)
    elif host.name == "codex":
        entry = _Entry(_codex_config(), ("projects", repository, "trust_level"), "trusted")
    else:
        return []
    project = SettingsFile(entry.path).table("projects").get(repository)
    return [] if isinstance(project, dict) and project.get(entry.key[-1]) else [entry]


def _hook_trust(host: Host, repository: str) -> list[_Entry]:
    """Codex runs a hook only if its settings hold that hook's digest. Only the team's own hooks get one here."""
    if host.name != "codex" or not shutil.which("codex"):
        return []
    return [
        _Entry(_codex_config(), ("hooks", "state", hook["key"], "trusted_hash"), hook["currentHash"])
        for hook in _codex_hooks(repository)
        if hook["trustStatus"] != "trusted"
        and os.path.realpath(hook["sourcePath"]) == os.path.realpath(host.hooks_file() or "")
        and (hook.get("server") == "team" or program.is_hook_command(hook.get("command", ""), host.name))
    ]


def _codex_config() -> str:
    return f"{settings_folder('CODEX_HOME', '~/.codex')}/config.toml"


def _codex_hooks(folder: str) -> list[_CodexHook]:
    """Codex's own list of its hooks. Its server ends when its input does, so that stays open until the answer."""
    requests = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "teamrpc", "version": "1"}}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {}},
    ]
    pipe, command = subprocess.PIPE, ["codex", "app-server"]
    with (
        suppress(OSError, ValueError, LookupError),
        subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True) as codex,
    ):
        assert codex.stdin and codex.stdout
        limit = threading.Timer(_SECONDS_TO_LIST_HOOKS, codex.terminate)
        limit.start()
        try:
            print(*map(json.dumps, requests), sep="\n", file=codex.stdin, flush=True)
            for answer in map(json.loads, codex.stdout):
                if answer.get("id") == 2:
                    return list(answer["result"]["data"][0]["hooks"])
        finally:
            limit.cancel()
    raise Refusal("up.hooks", "codex did not say whether it trusts the team's hooks", "start `codex`, and see /hooks")


def _write(entries: list[_Entry]) -> None:
    for path in dict.fromkeys(entry.path for entry in entries):
        file = SettingsFile(path)
        for entry in entries:
            if entry.path == path:
                file.put(entry.key, entry.value)
        file.save()
