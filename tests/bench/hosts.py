"""What teamrpc costs an agent host: time on each tool call, and memory. Parts: calls, memory, commands."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing

import psutil
from host_sessions import Machine, Session
from timing import at_most, figure, heading, interleaved, row

from harness import TEAM, Team, eventually
from hosts import INTERACTIVE, working_in
from models import HOST_PATIENCE, Act, Shell, Tool, Write
from postgres import Postgres

CALLS = 60
SEATS = 8


def read(session, run):
    (file := session.team.root / f"read-{run}.txt").write_text("text\n")
    return Tool("Read", {"file_path": str(file)})


STEPS = {
    "read": read,
    "shell": lambda session, run: Shell("true"),
    "edit": lambda session, run: Write(str(session.team.root / f"new-{run}.txt")),
}


def added(host, setups, steps, runs):
    """For each step, the milliseconds that each set-up adds: the median of its lead over a host with no hooks."""
    found = {}
    with ExitStack() as stack:
        sessions = {name: stack.enter_context(Session(host, **each)) for name, each in setups.items()}
        sessions["bare"] = stack.enter_context(Session(host, None))
        for step in steps:
            make = STEPS[step]
            work = {name: lambda run, s=each, make=make: s.call(make(s, run)) for name, each in sessions.items()}
            times = interleaved(work, runs)
            bare = times["bare"].samples
            found[step] = {
                name: statistics.median(one - other for one, other in zip(timing.samples, bare, strict=True))
                for name, timing in times.items()
            } | {"bare": times["bare"].median}
        for session in sessions.values():
            session.check()
    return found


def calls():
    versions = {name: {"hooks": name} for name in ("now", "release")}
    others = {
        "hcom": {"hooks": "hcom"},
        "no team": {"hooks": "now", "has_team": False},
        "floor": {"hooks": "now", "empty_server": True},
    }
    claude = added("claude", versions | others, STEPS, CALLS)
    del claude["edit"]["floor"]  # With no server to ask, the guard on edits does its own work.
    with closing(Postgres(durable=True)) as server:
        setups = {name: {**each, "store": server.new_database()} for name, each in versions.items()}
        postgres = added("claude", setups, ["read", "edit"], CALLS // 4)
    codex = added("codex", versions, ["shell", "edit"], CALLS // 2)

    def show(title, times, against, target, ours="now"):
        ratio = times[ours] / times[against]
        cells = (figure(times[name]) if name in times else "" for name in ("bare", ours, "release", "hcom", "floor"))
        named = "with a team" if against == "now" else against
        row(title, *cells, named, *(at_most(ratio, target) if target else (f"{ratio:.2f}×", "none")))

    columns = (
        "Call",
        "The call alone",
        "teamrpc",
        "First release",
        "hcom",
        "An empty server",
        "Against",
        "Ratio",
        "Target",
    )
    heading("Milliseconds that hooks add to a tool call", *columns)
    for step, times in claude.items():
        show(f"Claude Code, {step}", times, "release" if step == "edit" else "hcom", 0.5)
    for step, times in claude.items():
        show(
            f"Claude Code, {step}, no team",
            {name: times[name] for name in ("bare", "now", "no team")},
            "now",
            1,
            "no team",
        )
    for title, found in (("Claude Code on PostgreSQL", postgres), ("Codex", codex)):
        for step, times in found.items():
            show(f"{title}, {step}", times, "release", None if step == "edit" else 0.2)


def idle_seats(version):
    """Each kind of process's RSS and PSS in MiB, once every seat has used its tools and waits for mail."""
    with Machine("claude", version) as machine:
        team, model = machine.team, machine.model
        launch = f"{INTERACTIVE['claude']} hello"
        team.configure(seats=[{"name": f"seat{number}", "launch": launch} for number in range(SEATS)])
        finished = []

        def next_step(request):
            """Every seat asks for a card once, when its tools are up, and then ends its turn."""
            if "\nmcp__team__act\nnext\n" in request:
                return finished.append(True)
            return Act("next") if "mcp__team__act" in request else Shell("sleep 1")

        model.decide = next_step
        machine.callback(machine.hosts.tmux, "kill-server")
        machine.run("team up --yes", id="owner")

        def all_idle():
            time.sleep(1)
            agents = json.loads(machine.run("team round --json", id="owner"))["agents"]
            return len(finished) >= SEATS and all(each["listening"] == "wake" and not each["busy"] for each in agents)

        eventually(all_idle, HOST_PATIENCE)
        time.sleep(3)  # A waiter that a newer one has replaced takes a moment to go.
        sizes = {}
        for pid, command in working_in(team.folder).items():
            marks = {b"--wait": "waiter", b"\0mcp\0": "MCP server", b"pane": "pane", b"/bin/sh\0": "pane"}
            kind = next((kind for mark, kind in marks.items() if mark in command), "Claude Code")
            if not command.startswith(b"tmux"):
                memory = psutil.Process(pid).memory_full_info()
                sizes.setdefault(kind, []).append((memory.rss / 2**20, memory.pss / 2**20))
        assert len(sizes["MCP server"]) == len(sizes["waiter"]) == SEATS, sizes
        machine.run("team down", id="owner")
    return {kind: [sum(column) for column in zip(*each, strict=True)] for kind, each in sizes.items()}


def memory():
    kinds = ("MCP server", "waiter", "pane")
    heading(f"MiB under {SEATS} idle Claude Code seats: RSS (PSS)", "", *kinds, "Claude Code", "teamrpc", "Target")
    for version in ("release", "now"):
        sizes = idle_seats(version)
        sizes["all"] = [sum(column) for column in zip(*(sizes[kind] for kind in kinds), strict=True)]
        cells = ("{:,.0f} ({:,.0f})".format(*sizes[kind]) for kind in (*kinds, "Claude Code", "all"))
        row(version, *cells, at_most(sizes["all"][0], 600, " MiB")[1] if version == "now" else "")


def commands():
    """`team hook` by itself, as Gemini CLI runs it around every tool, and the others at each prompt."""
    with tempfile.TemporaryDirectory() as folder:
        team = Team(folder)
        team.use_tasks([{"id": f"t{number}"} for number in range(1000)])
        team.member("peer").hold([f"lib/{number}" for number in range(100)])

        def hook(name, **fields):
            event = {"hook_event_name": name, "session_id": "s1", "cwd": str(team.root), **fields}
            options = {"input": json.dumps(event).encode(), "env": team.env, "check": True}
            return lambda _: subprocess.run([TEAM, "hook", "claude"], **options)

        work = {
            "python": lambda _: subprocess.run([sys.executable, "-c", "pass"], input=b"", env=team.env),
            "a prompt": hook("UserPromptSubmit"),
            "before an edit, with no server": hook("PreToolUse", tool_name="Edit", tool_input={"file_path": "a.py"}),
            "after a tool": hook("PostToolUse"),
            "the end of a turn": hook("Stop"),
        }
        times = interleaved(work, 20)
        team.close()
    python = times.pop("python")
    heading(f"A hook as a command, against `python -c pass` at {python} ms", "Event", "ms", "Ratio", "Target")
    for name, timing in times.items():
        row(name, timing, *at_most(timing.median / python.median, 3.5))


if __name__ == "__main__":
    for part in sys.argv[1:] or ("calls", "memory", "commands"):
        globals()[part]()
