"""The real agent hosts, each with a scratch home and a scripted model; and a tmux server of the test's own."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from harness import PATIENCE, Team, eventually, program
from models import HOST_PATIENCE, Model

TOOLS = Path(os.environ.get("CI_TOOLS", Path.home() / ".cache/teamrpc-ci"))
PROGRAMS = TOOLS / "hosts/node_modules/.bin"
AGENT_PROGRAMS = TOOLS / "agents/node_modules/.bin"
"""The hosts' ACP adapters, and the agents that only `team run` drives."""

INTERACTIVE = {
    "claude": "claude --permission-mode default --allowedTools=Bash,Write",
    "codex": "codex --dangerously-bypass-hook-trust",
    "gemini": "gemini -m gemini-2.5-flash --approval-mode auto_edit",
    "pi": "pi --provider mock --model m",
}
ONE_TURN = {
    "claude": f"{INTERACTIVE['claude']} -p hello",
    "codex": "codex exec -c mcp_servers.team.required=true --strict-config --dangerously-bypass-hook-trust hello",
    "gemini": "gemini -m gemini-2.5-flash --approval-mode yolo -p hello",
    "pi": f"{INTERACTIVE['pi']} -p hello",
}

_CODEX_SANDBOX = 'sandbox_mode = "workspace-write"'
_CODEX = """\
model = "gpt-5.5"
model_provider = "mock"
{permissions}
approval_policy = "never"
check_for_update_on_startup = false
analytics.enabled = false
features = {{ plugins = false, apps = false }}
model_providers.mock = {{ name = "mock", base_url = "{url}/v1", wire_api = "responses" }}
projects."{root}".trust_level = "trusted"
notice.model_migrations."gpt-5.5" = "gpt-6-sol"
"""


@contextmanager
def scratch_team():
    """Not under /tmp, which Codex's sandbox lets anything write, and with a path short enough for a socket."""
    team = Team(tempfile.mkdtemp(prefix="team-", dir="/var/tmp"))
    yield team
    team.close()
    deadline = time.monotonic() + PATIENCE
    while (left := working_in(team.folder)) and time.monotonic() < deadline:
        time.sleep(0.1)
    for pid in left:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    shutil.rmtree(team.folder, ignore_errors=True)
    ours = [
        command
        for command in left.values()
        if b"/team\0" in command or b"teamagents" in command or b"teamrpc.server" in command
    ]
    assert not ours, f"ours outlived their host; still running: {list(left.values())}"


def working_in(folder):
    """The command lines of the test's own processes, known by the scratch folder that they work in."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "cwd").readlink().is_relative_to(folder):
                found[int(process.name)] = (process / "cmdline").read_bytes()
    return found


class Hosts:
    def __init__(self, team):
        self.team = team
        self.home = Path(team.env["HOME"])
        self.tmux = Tmux(team)
        self._models = []

    def write(self, path, content):
        (self.home / path).parent.mkdir(parents=True, exist_ok=True)
        (self.home / path).write_text(content if isinstance(content, str) else json.dumps(content))

    def install(self, host, *options, codex_permissions=_CODEX_SANDBOX):
        """The host as a user has it after signing in, and then `team setup`."""
        if not (PROGRAMS / host).exists():
            pytest.skip(f"{host} is not installed in {PROGRAMS}")
        model = self.sign_in(host, codex_permissions)
        assert self.team.shell("setup", host, *options).code == 0
        return model

    def install_agent(self, agent):
        """An agent for `team run`, signed in, with its sandbox on if it has one, and with no `team setup`."""
        if not (AGENT_PROGRAMS / "pi-acp").exists() or not (PROGRAMS / "pi").exists():
            pytest.skip(f"the agents are not installed in {TOOLS}")
        self.team.env["PATH"] = f"{AGENT_PROGRAMS}:{self.team.env['PATH']}"
        model = self.sign_in(agent, "")
        if agent == "claude":
            self.write(".claude/settings.json", {"sandbox": {"enabled": True, "failIfUnavailable": True}})
        elif agent == "codex":
            config = self.home / ".codex/config.toml"
            config.write_text(config.read_text().replace('approval_policy = "never"', ""))
        elif agent == "gemini":
            self.team.env["GEMINI_MODEL"] = "gemini-2.5-flash"
            del self.team.env["GEMINI_CLI_TRUST_WORKSPACE"]
        elif agent == "pi":
            self.write(".pi/agent/settings.json", {"defaultProvider": "mock", "defaultModel": "m"})
        return model

    def sign_in(self, host, codex_permissions=_CODEX_SANDBOX):
        self._models.append(model := Model(host))
        env, root = self.team.env, str(self.team.root)
        env["PATH"] = f"{PROGRAMS}:{TOOLS}/hosts-node/bin:{env['PATH']}"
        # Whatever a host would fetch from outside goes to the model's port instead, which refuses it.
        env |= {"HTTPS_PROXY": model.url, "NO_PROXY": "127.0.0.1", "SHELL": "/bin/bash", "TERM": "xterm-256color"}
        (scratch := self.team.folder / "tmp").mkdir(0o700, exist_ok=True)
        env |= dict.fromkeys(("TMPDIR", "XDG_RUNTIME_DIR", "CLAUDE_CODE_TMPDIR"), str(scratch))
        if host == "claude":
            env |= {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "mock"}
            env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
            signed_in = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["mock"]}}
            self.write(".claude.json", {**signed_in, "projects": {root: {"hasTrustDialogAccepted": True}}})
        elif host == "codex":
            self.write(".codex/config.toml", _CODEX.format(url=model.url, root=root, permissions=codex_permissions))
        elif host == "gemini":
            env |= {"GOOGLE_GEMINI_BASE_URL": model.url, "GEMINI_API_KEY": "mock", "GEMINI_CLI_TRUST_WORKSPACE": "true"}
            settings = {
                "security": {"auth": {"selectedType": "gemini-api-key"}},
                "privacy": {"usageStatisticsEnabled": False},
                "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            }
            self.write(".gemini/settings.json", settings)
        elif host == "opencode":
            env["OPENCODE_DISABLE_MODELS_FETCH"] = "1"
            mock = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{model.url}/v1", "apiKey": "mock"}}
            mock["models"] = {"m": {"cost": {"input": 1, "output": 1}, "limit": {"context": 200_000, "output": 8000}}}
            settings = {"provider": {"mock": mock}, "model": "mock/m", "autoupdate": False}
            self.write(".config/opencode/opencode.json", settings)
        elif host == "qwen":
            env |= {"OPENAI_BASE_URL": f"{model.url}/v1", "OPENAI_API_KEY": "mock", "OPENAI_MODEL": "m"}
            self.write(".qwen/settings.json", {"privacy": {"usageStatisticsEnabled": False}})
        elif host == "copilot":
            env |= {"COPILOT_PROVIDER_BASE_URL": f"{model.url}/v1", "COPILOT_MODEL": "m", "COPILOT_OFFLINE": "true"}
        else:
            env["PI_OFFLINE"] = "1"
            mock = {
                "baseUrl": f"{model.url}/v1",
                "api": "openai-completions",
                "apiKey": "mock",
                "models": [{"id": "m"}],
            }
            self.write(".pi/agent/models.json", {"providers": {"mock": mock}})
        return model

    def run(self, command, **options):
        process = self.team.spawn(shlex.split(command), stdin=subprocess.DEVNULL, **options)
        out, err = process.communicate(timeout=HOST_PATIENCE)
        return process.returncode, (out + err).decode()

    def close(self):
        self.tmux.close()
        for model in self._models:
            model.close()


class Tmux:
    def __init__(self, team):
        program("tmux")
        self._team = team
        team.env["TMUX_TMPDIR"] = str(team.folder)

    def __call__(self, *words):
        done = subprocess.run(["tmux", *words], env=self._team.env, cwd=self._team.root, capture_output=True, text=True)
        return done.stdout

    def open(self, name, command):
        self("new-session", "-d", "-s", name, "-n", name, "-x", "160", "-y", "50", f"exec {command}")

    def windows(self):
        return dict(line.split() for line in self("list-panes", "-a", "-F", "#{window_name} #{pane_id}").splitlines())

    def screen(self, window):
        return self("capture-pane", "-p", "-J", "-t", self.windows()[window])

    def shows(self, window, text):
        eventually(lambda: text in self.screen(window), HOST_PATIENCE)

    def type(self, window, text):
        self("send-keys", "-t", self.windows()[window], "-l", text)
        self.shows(window, text)
        self("send-keys", "-t", self.windows()[window], "Enter")

    def close(self):
        for window in self.windows():
            print(f"--- {window}\n{self.screen(window).strip()}")  # shown when a test fails
        self("kill-server")
