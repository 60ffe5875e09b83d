"""Real agent hosts under each set-up that hosts.py compares, against scripted models."""

import json
import os
import queue
import re
import shlex
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from subprocess import DEVNULL

sys.path.insert(0, str(Path(__file__).parent.parent))
from contenders import PEERS

from harness import SCRIPTS
from hosts import ONE_TURN, Hosts, scratch_team
from models import HOST_PATIENCE, Shell, Write

PROGRAMS = {"now": SCRIPTS, "release": Path(os.environ.get("BENCH_RELEASE", "")) / "bin", "hcom": PEERS / "bin"}
LAUNCHES = {
    # hcom adds these options, so every session gets them.
    "claude": f"{ONE_TURN['claude']} --output-format stream-json --verbose",
    "codex": "codex exec --dangerously-bypass-hook-trust hello",
}
# The floor: an MCP server that answers each hook at once, with no SDK and no board.
EMPTY_SERVER = """
import json, sys
hello = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "x", "version": "1"}}
nothing = {"content": [{"type": "text", "text": "{}"}]}
results = {"initialize": hello, "tools/list": {"tools": []}, "tools/call": nothing}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = results.get(request["method"])
        outcome = {"result": result} if result else {"error": {"code": -32601, "message": "no such method"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome}), flush=True)
"""


class Machine(ExitStack):
    """A repository and a home in which `host` is signed in. `hooks` is a key of PROGRAMS, or None."""

    def __init__(self, host, hooks, has_team=True, store=None, empty_server=False):
        super().__init__()
        self.team = self.enter_context(scratch_team())
        self.hosts = Hosts(self.team)
        self.model = self.hosts.sign_in(host)
        self.callback(self.model.close)
        self.is_guarded = has_team and hooks in ("now", "release") and not empty_server
        if hooks:
            self.team.env["PATH"] = f"{PROGRAMS[hooks]}:{self.team.env['PATH']}"
        if store:
            self.team.env["TEAM_STORE"] = store
        if not has_team:
            (self.team.root / ".agents/team.yaml").unlink()
        if hooks == "hcom":
            self.team.env["HCOM_DIR"] = str(self.hosts.home / ".hcom")
            self.hosts.write(".hcom/.tmp/flags/update_check", "")
            self.hosts.write(".hcom/config.toml", "[relay]\nenabled = false\n")
        elif hooks:
            self.run(f"team setup {host}", cwd=self.team.root if has_team else self.team.folder)
        if empty_server:
            state = json.loads((self.hosts.home / ".claude.json").read_text())
            state["mcpServers"]["team"] = {"command": sys.executable, "args": ["-c", EMPTY_SERVER]}
            self.hosts.write(".claude.json", state)

    def run(self, command, **options):
        code, output = self.hosts.run(command, **options)
        assert code == 0, output
        return output


class Session(Machine):
    """One long turn. Its model answers only when `call` is given a step, so sessions can take turns call by call."""

    def __init__(self, host, hooks, **options):
        super().__init__(host, hooks, **options)
        self._steps, self._times = queue.Queue(), queue.Queue()
        self._replied = 0.0
        self.model.script.append(self._at_request)
        if self.is_guarded:
            self.team.use_tasks([{"id": f"t{number}"} for number in range(1000)])
            self.run(f"team hold {' '.join(f'lib/{number}' for number in range(100))}", id="peer")
        if hooks == "hcom":
            [name] = re.findall(r"Names: (\w+)", self.run(f"hcom {ONE_TURN[host]}"))
            self.callback(self.run, f"hcom kill {name}")
        else:
            pipes = {"stdin": DEVNULL, "stdout": DEVNULL, "stderr": DEVNULL}
            self.callback(self.team.spawn(shlex.split(LAUNCHES[host]), **pipes).wait, HOST_PATIENCE)
        self.callback(self._steps.put, None)
        self._times.get(timeout=HOST_PATIENCE)
        self.call(Shell("true"))  # It waits for the MCP server to start.

    def _at_request(self):
        self._times.put(time.perf_counter() - self._replied)
        if step := self._steps.get():
            self.model.script += [step, self._at_request]
        self._replied = time.perf_counter()

    def call(self, step):
        """Seconds from the model's reply to the host's next request."""
        self._steps.put(step)
        return self._times.get(timeout=HOST_PATIENCE)

    def check(self):
        """That the hooks which were timed do their work."""
        if self.is_guarded:
            self.run("team send to all text 'the schema has changed'", id="peer")
        self.call(Shell("true"))
        self.call(Write(str(held := self.team.root / "lib/1")))
        assert held.exists() != self.is_guarded
        assert ("the schema has changed" in self.model.requests[-1]) == self.is_guarded
