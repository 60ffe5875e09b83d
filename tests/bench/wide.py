"""Every common method, on boards of several sizes and awkward shapes: does cost follow the answer, or the board?

`wide.py [SHAPE[@postgresql]...]`; BENCH_SIZES sets the sizes.
"""

import contextlib
import json
import os
import sys
import tempfile
import time

from contenders import TEAM, Mcp, Team
from timing import at_most, figure, heading, interleaved, row

from postgres import Postgres
from teamrpc.board.mail import mail
from teamrpc.board.members import members
from teamrpc.board.transaction import transact

SIZES = [int(size) for size in os.environ.get("BENCH_SIZES", "100,10000,100000").split(",")]
RUNS = 25


def in_a_plan(n):
    """Records 80 to 99 are a line of 20 parents, and the first 80 are the children of its deepest.

    That one has up to 1,000 children, and so has each further parent.
    """
    if n < 80 or 100 <= n < 1020:
        return "  parent: t99\n"
    if n < 100:
        return f"  parent: t{n - 1}\n" if n > 80 else ""
    return "  parent: t98\n" if n % 1000 == 20 else f"  parent: t{n - (n - 20) % 1000}\n"


# The further lines of record `n`. Every shape leaves the first 80 free, to be worked on.
SHAPES = {
    "flat": lambda n: "",
    "chain": lambda n: f"  blocked-by: t{n - 1}\n  priority: 1\n",
    "blocked": lambda n: "  blocked-by: t79\n  priority: 1\n",
    "done": lambda n: "  status: done\n  priority: 1\n",
    "assigned": lambda n: f"  assignee: other-{n % 20}\n  priority: 1\n",
    "long": lambda n: f"  description: {'word ' * 100}\n",
    "crowd": lambda n: "",
    "plan": in_a_plan,
}


class Board:
    def __init__(self, scratch, shape, size, store):
        self.team = team = Team(tempfile.mkdtemp(dir=scratch))
        team.env |= store
        self.home, self.env = team.root, team.env
        self.tasks = "".join(
            f"- id: t{n}\n  title: task {n}\n{SHAPES[shape](n) if n >= 80 or shape == 'plan' else ''}"
            for n in range(size)
        )
        team.configure(session=team.folder.name, tasks={"path": ".agents/tasks.yaml"}, board={"wake-limit": 0})
        team.write_tasks(self.tasks)
        self.first_read = self.timed_command("list")
        self.lead, self.seat = team.server("lead"), team.server("seat")
        self.mcp = Mcp(self, TEAM, "mcp", TEAM_ID="lead")
        self.lead.call("join")
        self.seat.call("join")
        self.fill_inbox("seat", size if shape == "crowd" else 60)
        for number in range(100 if shape == "crowd" else 0):
            team.connect(f"member-{number}").listen("on")

    def fill_inbox(self, name, count):
        def post(tx):
            for _ in range(count):
                mail.post(tx, members.require(tx, name), "message", "hello", wakes=False)

        transact(self.team.lead.client.channel.open("bench"), post, write=True)

    def timed_command(self, *words):
        began = time.perf_counter()
        assert self.team.spawn([TEAM, *words], id="shell").communicate()[0]
        return time.perf_counter() - began

    def hook(self, _):
        event = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(self.home), "tool_name": "Write"}
        event["tool_input"] = {"file_path": "src/1.py"}
        assert "held by seat" in self.team.shell("hook", "claude", id="lead", stdin=json.dumps(event)).out

    def after_an_edit(self, run):
        self.team.write_tasks(self.tasks.replace("task 50\n", f"edit {run}\n"))
        return self.timed_command("list")

    def pull(self, _):
        began = time.perf_counter()
        card = self.seat.call("next")["card"]
        took = time.perf_counter() - began
        self.seat.call("done", card=card["id"])
        return took

    def pull_by_shell(self, _):
        took = self.timed_command("next")
        self.team.shell("next", "--release", id="shell")
        return took


WORK = {
    "list": lambda board, _: board.lead.call("list", limit=20),
    "list ready": lambda board, _: board.lead.call("list", ready=True, limit=20),
    "show": lambda board, run: board.lead.call("show", card=f"t{run}"),
    "inbox": lambda board, _: board.seat.call("inbox"),
    "me": lambda board, _: board.seat.call("me"),
    "round": lambda board, _: board.lead.call("round", limit=20),
    "next": Board.pull,
    "log": lambda board, _: board.lead.call("log", limit=20),
    "assign": lambda board, run: board.lead.call("assign", card=f"t{30 + run}", to="seat"),
    "note": lambda board, run: board.seat.call("note", card=f"t{30 + run}", text="a note"),
    "reclaim": lambda board, run: board.lead.call("reclaim", card=f"t{30 + run}"),
    "claim": lambda board, run: board.seat.call("claim", card=f"t{30 + run}"),
    "done": lambda board, run: board.seat.call("done", card=f"t{30 + run}"),
    "add": lambda board, _: board.lead.call("add", title="new task"),
    "send": lambda board, _: board.lead.call("send", to="seat", text="hello"),
    "ask": lambda board, _: board.lead.call("ask", to="seat"),
    "ack": lambda board, run: board.seat.call("ack", ids=[run + 1]),
    "hold": lambda board, run: board.seat.call("hold", paths=[f"src/{run}.py"]),
    "MCP list": lambda board, _: board.mcp.tool("look", action="list", limit=20),
    "MCP add": lambda board, _: board.mcp.tool("act", action="add", title="new task"),
    "hook": Board.hook,
    "`team next`": Board.pull_by_shell,
    "`team list`": lambda board, _: board.timed_command("list", "limit", "20"),
}


def measure(choice):
    shape, _, shared = choice.partition("@")
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as cleanup:
        store = {"TEAM_STORE": cleanup.enter_context(contextlib.closing(Postgres())).new_database()} if shared else {}
        boards = {size: Board(scratch, shape, size, store) for size in SIZES}
        for board in boards.values():
            cleanup.callback(board.team.close)
            cleanup.callback(board.mcp.close)
        heading(f"Shape: {choice}", "Work", *(f"{size:,} cards, ms" for size in SIZES), "Growth", "Target")
        for name, work in WORK.items():
            each = {size: lambda run, work=work, board=board: work(board, run) for size, board in boards.items()}
            times = interleaved(each, RUNS)
            row(name, *times.values(), *at_most(times[SIZES[-1]].median / times[SIZES[0]].median, 1.25))
        row("First read of the file", *(figure(1000 * board.first_read) for board in boards.values()), "", "none")
        edits = interleaved({size: board.after_an_edit for size, board in boards.items()}, 1)
        row("First call after a one-line edit", *(figure(each.median) for each in edits.values()), "", "none")


if __name__ == "__main__":
    for name in sys.argv[1:] or [*SHAPES, "blocked@postgresql", "assigned@postgresql", "plan@postgresql"]:
        measure(name)
