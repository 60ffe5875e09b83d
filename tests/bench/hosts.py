"""What a hook costs beside a bare interpreter, and what an MCP call costs on a board of 1,000 cards."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from agents.test_mcp import Mcp
from harness import TEAM, Team

RUNS = 40
HOOK_TARGET = 3.5


def timed(work, *arguments, **options):
    start = time.perf_counter()
    work(*arguments, **options)
    return 1000 * (time.perf_counter() - start)


def hooks(team):
    def hook(name, cwd=team.root, **fields):
        event = {"hook_event_name": name, "session_id": "s1", "cwd": str(cwd), "permission_mode": "default", **fields}
        return [TEAM, "hook", "claude"], json.dumps(event).encode()

    (team.folder / "plain/.git").mkdir(parents=True)
    (team.folder / "plain/.git/HEAD").write_text("ref: refs/heads/main\n")
    cases = {
        "python -c pass": ([sys.executable, "-c", "pass"], b""),
        "hook: a prompt": hook("UserPromptSubmit"),
        "hook: before an edit": hook("PreToolUse", tool_name="Edit", tool_input={"file_path": "src/a.py"}),
        "hook: after a tool": hook("PostToolUse"),
        "hook: the end of a turn": hook("Stop"),
        "hook: no team here": hook("PostToolUse", team.folder / "plain"),
    }
    times = {name: [] for name in cases}
    for _ in range(RUNS):
        for name, (command, event) in cases.items():
            times[name].append(timed(subprocess.run, command, input=event, env=team.env, check=True))
    bare = statistics.median(times["python -c pass"])
    for name, each in times.items():
        target = f"  (target {HOOK_TARGET}x)" * name.startswith("hook")
        print(f"{name:<26}{statistics.median(each):7.1f} ms  {statistics.median(each) / bare:4.1f}x{target}")


def mcp(team):
    server = Mcp(team, id="worker")
    calls = {
        "claim": lambda run: server.call("act", "claim", card=f"t{run}"),
        "add": lambda run: server.call("act", "add", title="A task"),
        "list 50": lambda run: server.call("look", "list", ready=True),
        "list 1,000": lambda run: server.call("look", "list", ready=True, limit=1000),
    }
    for name, call in calls.items():
        median = statistics.median(timed(call, run) for run in range(RUNS))
        print(f"{'MCP: ' + name:<26}{median:7.1f} ms  (target: a tenth of Backlog.md's server)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        team = Team(folder)
        try:
            team.use_tasks([{"id": f"t{number}"} for number in range(1000)])
            team.member("peer").hold([f"lib/{number}" for number in range(100)])
            hooks(team)
            mcp(team)
        finally:
            team.close()
