"""teamrpc against its peers and against its own floors. Run it through run.py, which installs the peers."""

import contextlib
import itertools
import random
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import apsw
from contenders import TEAM, Backlog, ClawTeam, Hcom, Mcp, Taskwarrior, Teamrpc
from timing import at_least, at_most, figure, heading, interleaved, row

COLUMNS = ("Work", "teamrpc, ms", "Peer", "Peer, ms", "Faster by", "Target")
RUNS = 31


def versus(work, ours, peer, theirs, target):
    row(work, ours, peer, theirs, *at_least(theirs.median / ours.median, target))


def every_page(server):
    page = {"cursor": ""}
    while page["cursor"] is not None:
        page = server.call("lines", ready=True, limit=1000, cursor=page["cursor"])


def mail(scratch, ours):
    hcom, chance = Hcom(scratch), random.Random(1)
    alice, bob = ours.team.server("alice"), ours.team.server("bob")
    times = interleaved({"ours": lambda _: alice.call("send", to="bob", text="hello"), "hcom": hcom.send}, 200)
    versus("Send", times["ours"], "hcom", times["hcom"], 4)
    bob.call("ack", ids=[each["id"] for each in bob.call("inbox", limit=1000)["mail"]])
    bob.call("listen", mode="wake")
    hcom = Hcom(scratch)

    def our_wake(_):
        time.sleep(chance.uniform(0.2, 0.4))
        began = time.perf_counter()
        sent = alice.begin("team/send", {"to": "bob", "text": "hello"})
        wake = bob.notification("team/wake")
        took = time.perf_counter() - began
        alice.response(sent)
        bob.call("ack", ids=[wake["mail"][0]["id"]])
        return took

    def their_wake(_):
        listener = hcom.start(hcom.program, "listen", "20", "--name", "bob", "--json")
        time.sleep(chance.uniform(0.2, 0.4))
        began = time.perf_counter()
        sender = hcom.sending()
        heard = listener.stdout.readline()
        took = time.perf_counter() - began
        assert b"hello" in heard, heard
        sender.communicate()
        listener.communicate()
        return took

    times = interleaved({"ours": our_wake, "hcom": their_wake}, 61)
    versus("Send to the receiver's wake", times["ours"], "hcom", times["hcom"], 3)


def rpc(scratch):
    heading("Over RPC", *COLUMNS)
    with teamrpc(scratch, 100) as ours:
        ours.team.configure(board={"wake-limit": 0})
        mail(scratch, ours)
    for tasks, target in ((100, 3), (10_000, 20)):
        with teamrpc(scratch, tasks) as ours:
            peer, server = Taskwarrior(scratch, tasks), ours.team.server("alice")
            for work, goal, call, theirs in (
                ("List, first page", target, lambda _, on=server: on.call("list", ready=True), peer.list),
                ("List every task, a line each", None, lambda _, on=server: every_page(on), peer.list),
                ("Claim", target, lambda run, on=server: on.call("claim", card=f"t{run}"), peer.claim),
                ("Add", target, lambda _, on=server: on.call("add", title="new task"), peer.add),
            ):
                times = interleaved({"ours": call, "peer": theirs}, RUNS)
                versus(f"{work}, {tasks:,} tasks", times["ours"], "Taskwarrior", times["peer"], goal)


def mcp(scratch):
    heading("As MCP calls, 1,000 tasks", *COLUMNS)
    with teamrpc(scratch, 1000) as team:
        backlog = Backlog(scratch, 1000)
        ours, peer = Mcp(team, TEAM, "mcp", TEAM_ID="alice"), Mcp(backlog, backlog.program, "mcp", "start")
        started = {"status": "In Progress", "assignee": ["@alice"]}
        for work, call, theirs in (
            (
                "List 50",
                lambda _: ours.tool("look", action="list", ready=True),
                lambda _: peer.tool("task_list", status="To Do", ready=True, limit=50),
            ),
            (
                "List 1,000",
                lambda _: ours.tool("look", action="list", ready=True, limit=1000),
                lambda _: peer.tool("task_list", status="To Do", ready=True, limit=1000),
            ),
            (
                "Claim",
                lambda run: ours.tool("act", action="claim", card=f"t{run}"),
                lambda run: peer.tool("task_edit", id=f"TASK-{run + 1}", **started),
            ),
            (
                "Add",
                lambda _: ours.tool("act", action="add", title="new task"),
                lambda _: peer.tool("task_create", title="new task"),
            ),
        ):
            times = interleaved({"ours": call, "peer": theirs}, 15)
            versus(work, times["ours"], "Backlog.md", times["peer"], 10)
        ours.close()
        peer.close()


def shell(scratch):
    heading("As shell commands", *COLUMNS)
    for tasks in (100, 1000, 10_000):
        with teamrpc(scratch, tasks) as ours:
            peers = {"ClawTeam": ClawTeam(scratch, tasks), "Taskwarrior": Taskwarrior(scratch, tasks)}
            peers |= {"Backlog.md": Backlog(scratch, tasks)} if tasks < 10_000 else {}
            peers |= {"hcom": Hcom(scratch)} if tasks == 100 else {}
            for work in ("list", "claim", "add", "send")[: 4 if tasks == 100 else 3]:
                able = {name: getattr(peer, work) for name, peer in peers.items() if hasattr(peer, work)}
                times = interleaved({"ours": getattr(ours, work), **able}, 21)
                for name in able:
                    native = {"hcom": None, "Taskwarrior": 2 if tasks == 10_000 and work != "add" else None}
                    versus(f"{work.title()}, {tasks:,} tasks", times["ours"], name, times[name], native.get(name, 5))


def drained(worker, tasks, limit):
    """Distinct tasks claimed each second by eight workers, and how many were claimed twice."""
    began = time.perf_counter()

    def work(number):
        return list(itertools.takewhile(lambda _: time.perf_counter() - began < limit, worker(number)))

    with ThreadPoolExecutor(8) as pool:
        claims = [id for each in pool.map(work, range(8)) for id in each if id]
    distinct = len(set(claims))
    assert distinct == tasks or time.perf_counter() - began >= limit
    return distinct / (time.perf_counter() - began), len({id for id in claims if claims.count(id) > 1})


def drain(scratch):
    """A peer's worker lists the free tasks and claims a random one, its best strategy. Ours pulls and finishes."""
    heading("Eight workers drain 200 tasks", "Interface", "teamrpc, tasks/s", "Peer", "Peer, tasks/s", *COLUMNS[-2:])

    def peer_worker(peer):
        def worker(number):
            chance = random.Random(number)
            while free := peer.free():
                yield id if peer.try_claim(id := chance.choice(free), f"w{number}") else None

        return worker

    def shell_worker(number):
        while (closing := ours.shell("next", who=f"w{number}").split()[-2:])[0] == "claimed":
            ours.shell("done", closing[1], who=f"w{number}")
            yield closing[1]

    def rpc_worker(number):
        while card := servers[number].call("next")["card"]:
            servers[number].call("done", card=card["id"])
            yield card["id"]

    for interface, worker, peer, target in (("Shell", shell_worker, ClawTeam, 8), ("RPC", rpc_worker, Taskwarrior, 5)):
        with teamrpc(scratch, 200) as ours:
            servers = [ours.team.server(f"w{number}") for number in range(8 * (interface == "RPC"))]
            results = [drained(each, 200, 30) for each in (worker, peer_worker(peer(scratch, 200)))]
        cells = [f"{figure(rate)}, {doubled} taken twice" for rate, doubled in results]
        row(interface, cells[0], peer.__name__, cells[1], *at_least(results[0][0] / results[1][0], target))


def floors(scratch):
    heading("Against its own floors", "Work", "teamrpc", "Floor", "Floor's figure", "Over the floor", "Target")
    with teamrpc(scratch, 1000) as ours:
        commands = {
            "team next": lambda run: ours.shell("next", who=f"w{run}"),
            "team done": lambda run: ours.shell("done", f"t{run}", who=f"w{run}"),
        }
        commands |= {f"team {name}": getattr(ours, name) for name in ("list", "add", "send")}
        commands["team claim"] = lambda run: ours.claim(500 + run)
        commands |= {f"team {name}": lambda _, name=name: ours.shell(name) for name in ("inbox", "me", "round")}
        for name, command in commands.items():
            times = interleaved({"ours": command, "bare": lambda _: ours.run(sys.executable, "-c", "pass")}, RUNS)
            row(
                f"`{name}`",
                times["ours"],
                "`python -c pass`",
                times["bare"],
                *at_most(times["ours"].median / times["bare"].median, 3.5),
            )

        bare = apsw.Connection(str(ours.home / "bare.db"))
        bare.execute("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE t (x)").fetchall()
        server = ours.team.server("alice")
        work = {
            "ours": lambda _: server.call("add", title="x"),
            "bare": lambda _: bare.execute("INSERT INTO t VALUES (1)"),
        }
        times = interleaved(work, 500)
        over = at_most(times["ours"].median - times["bare"].median, 1, " ms")
        row("A write over RPC", times["ours"], "A bare synced commit", times["bare"], *over)

        def start(_):
            began = time.perf_counter()
            started = ours.team.server("alice")
            took = time.perf_counter() - began
            started.kill()
            return took

        pygls = "import pygls.lsp.server, os; os._exit(0)"
        times = interleaved({"ours": start, "bare": lambda _: ours.run(sys.executable, "-c", pygls)}, 9)
        over = at_most(times["ours"].median / times["bare"].median, 1.2)
        row("Server start, to `initialize`'s result", times["ours"], "Importing pygls", times["bare"], *over)

        server.call("listen", mode="wake")
        server.call("round")
        process = Path(f"/proc/{server.process.pid}")
        time.sleep(1)
        before = int((process / "schedstat").read_text().split()[0])
        time.sleep(30)
        idle = (int((process / "schedstat").read_text().split()[0]) - before) / 30e9
        resident = int((process / "status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
        row("Server memory, peak", "", "", "", *at_most(resident, 60, " MiB"))
        row("Server idle and listening, of a core", "", "", "", *at_most(100 * idle, 0.1, "%"))


@contextlib.contextmanager
def teamrpc(scratch, tasks):
    ours = Teamrpc(scratch, tasks)
    with contextlib.closing(ours.team):
        yield ours


if __name__ == "__main__":
    for part in sys.argv[1:] or ("rpc", "mcp", "shell", "drain", "floors"):
        with tempfile.TemporaryDirectory() as folder:
            globals()[part](folder)
