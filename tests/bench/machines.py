"""PostgreSQL beside SQLite: writes, wakes, 100 listeners, and the round trips of each action."""

import itertools
import select
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from timing import at_most, figure, heading, interleaved, row

from harness import Team
from postgres import Postgres
from proxy import Proxy

RUNS = 150
LISTENERS = 100
LINK = 0.030
TASKS = [{"id": f"m{number}"} for number in range(2000)]


def make_team(stack, url=None):
    team = stack.enter_context(closing(Team(stack.enter_context(tempfile.TemporaryDirectory()))))
    team.env |= {"TEAM_STORE": url} if url else {}
    team.clock = time.time  # the store's own
    team.use_tasks(TASKS, board={"wake-limit": 0})
    return team


def actions(team):
    """In an order in which they can be made again and again. Each takes the number of its run."""
    me, peer = team.connect("me"), team.connect("peer")
    peer.listen("on")
    me.join()
    held, sent = [], []
    return {
        "add": lambda run: me.add(),
        "next": lambda run: held.append(me.pull()),
        "note": lambda run: me.note(held[-1], text="half done"),
        "done": lambda run: me.done(held[-1]),
        "assign": lambda run: me.assign(f"m{1999 - run}", to="peer"),
        "send": lambda run: sent.append(me.send("peer", text="hello")["mail"]["id"]),
        "inbox": lambda run: peer.inbox(limit=1),
        "ack": lambda run: peer.ack([sent[-1]]),
        "hold": lambda run: me.hold([f"src/{run}/a.py"]),
        "list": lambda run: me.list(),
        "round": lambda run: me.round(),
    }


def seconds(action, run):
    began = time.perf_counter()
    action(run)
    return time.perf_counter() - began


def calls(stack, postgres):
    stores = [actions(make_team(stack)), actions(make_team(stack, postgres.new_database()))]
    samples = {(name, store): [] for name in stores[0] for store in range(2)}
    for run, (name, store) in itertools.product(range(RUNS), samples):
        samples[name, store].append(1000 * seconds(stores[store][name], run))
    heading(
        "A call on an open connection, on loopback (median ms)", "Action", "SQLite", "PostgreSQL", "Ratio", "Target"
    )
    for name in stores[0]:
        embedded, shared = (sorted(samples[name, store])[RUNS // 2] for store in range(2))
        reads = name in ("inbox", "list", "round")
        ratio = (f"{shared / embedded:.2f}×", "none") if reads else at_most(shared / embedded, 2)
        row(f"`{name}`", figure(embedded), figure(shared), *ratio)


def round_trips(stack, postgres):
    proxy = stack.enter_context(closing(Proxy(postgres.port)))
    team = make_team(stack, postgres.new_database().replace(str(postgres.port), str(proxy.port)))
    work = actions(team)
    for action in work.values():
        action(0)
    work["`team next`, a new process"] = lambda run: team.shell("next", id="me")
    proxy.delay = LINK
    heading(f"Over a link of {LINK * 1000:.0f} ms", "Action", "Round trips", "ms")
    for name, action in work.items():
        before = proxy.round_trips
        taken = seconds(action, 1)
        row(name if " " in name else f"`{name}`", proxy.round_trips - before, figure(1000 * taken))
    proxy.delay = 0


def wakes(stack, postgres):
    team = make_team(stack, postgres.new_database())
    server, sender = team.server("sleeper"), team.connect("sender")
    server.call("listen", mode="wake")

    def wake(run):
        began = time.perf_counter()
        id = sender.send("sleeper", text="wake up")["mail"]["id"]
        assert server.notification("team/wake")
        taken = time.perf_counter() - began
        server.call("ack", ids=[id])
        return taken

    heading("From the start of a `send` to `team/wake` (ms)", "Listening members", "Median (p99)", "Median", "Target")
    timing = interleaved({"wake": wake}, RUNS)["wake"]
    row(1, timing, *at_most(timing.median, 10, " ms"))
    crowd = [team.connect(f"member-{number}") for number in range(LISTENERS - 1)]
    for member in crowd:
        member.listen("wake")
        member.client.channel.tend()
    timing = interleaved({"wake": wake}, RUNS)["wake"]
    row(LISTENERS, timing, *at_most(timing.median, 10, " ms"))

    began = time.perf_counter()
    sender.send("all", text="to everybody")
    for member in crowd:
        assert select.select([member.client.channel], [], [], 30)[0]
        assert member.heard("team/mail")
    print(f"\nOne broadcast, heard in turn by {len(crowd)} of them: {figure(1000 * (time.perf_counter() - began))} ms")


if __name__ == "__main__":
    for part in (calls, round_trips, wakes):
        with ExitStack() as stack:
            part(stack, stack.enter_context(closing(Postgres(durable=True))))
