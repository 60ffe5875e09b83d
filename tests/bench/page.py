"""From a change to the screen, on a small board and on one with 50 members and 10,000 cards; and opening large views.

Given the path of a repository, it opens that repository's largest commits for review instead.
"""

import random
import re
import statistics
import sys
import tempfile
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

import psutil

from browsing import Board, await_live, chromium
from harness import Team
from landing import Landing

TARGET = 100
OPENING_TARGET = 500
CHANGES = 15
VIEWS = {"Team tab": "/", "Board tab": "/board", "Board filtered": "/board?text=e"}

# Resolves once the frame that holds the text has been drawn.
WATCH = """(text) => {
    window.painted = new Promise((resolve) => {
        const observer = new MutationObserver(() => {
            if (!document.querySelector("#page").textContent.includes(text)) return;
            observer.disconnect();
            requestAnimationFrame(() => setTimeout(() => resolve(Date.now())));
        });
        observer.observe(document.body, {childList: true, characterData: true, subtree: true});
    });
}"""
# The same, for the first frame after the page's scripts have run.
OPENED = """addEventListener("DOMContentLoaded", () => {
    window.opened = new Promise((resolve) => requestAnimationFrame(() => setTimeout(() => resolve(performance.now()))));
})"""


@contextmanager
def scratch_team():
    with tempfile.TemporaryDirectory() as folder:
        team = Team(folder)
        try:
            yield team
        finally:
            team.close()


@contextmanager
def browsing(browser, team):
    board, page = Board(team), browser.new_page(viewport={"width": 1280, "height": 900})
    page.add_init_script(OPENED)
    page.goto(board.link)
    yield page, board
    page.close()


def cpu_time(board):
    """Of the page's server and the processes that it has run, in ms."""
    return 1000 * sum(psutil.Process(board.process.pid).cpu_times()[:4])


def time_changes(page, board, address, name, size, change):
    """`change` makes a change that shows the text that it is given."""
    page.goto(board.origin + address)
    await_live(page)
    times, cpu, session = [], cpu_time(board), page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    for number in range(CHANGES):
        text = f"Change {number} of {name}."
        page.evaluate(WATCH, text)
        time.sleep(0.2)
        began = time.time()
        change(text)
        times.append(page.evaluate("window.painted") - 1000 * began)
    metrics = {each["name"]: each["value"] for each in session.send("Performance.getMetrics")["metrics"]}
    session.detach()
    print(
        f"{name:<14} {size}: median {statistics.median(times):4.0f} ms, worst {max(times):4.0f} ms "
        f"(target {TARGET} ms); server CPU {(cpu_time(board) - cpu) / CHANGES:3.0f} ms, "
        f"tab CPU {1000 * metrics['TaskDuration'] / CHANGES:3.0f} ms"
    )


def python_file(number, lines):
    return "".join(
        f'def job_{number}_{n}(rows):\n    return price(rows[{n}], "EUR")  # why\n' for n in range(lines // 2)
    )


def time_opening(page, board, address, name, rows):
    """As after a click on a tab: the browser has been to the page before. `rows` selects what must be drawn."""
    times, browser_cpu, cpu = [], [], []
    session = page.context.new_cdp_session(page)
    for _ in range(5):
        page.goto("about:blank")
        time.sleep(1)  # The last visit's colours are done by then.
        session.send("Performance.enable", {"timeDomain": "threadTicks"})
        before = cpu_time(board)
        page.goto(board.origin + address)
        times.append(page.evaluate("window.opened"))
        cpu.append(cpu_time(board) - before)
        metrics = {each["name"]: each["value"] for each in session.send("Performance.getMetrics")["metrics"]}
        browser_cpu.append(1000 * metrics["TaskDuration"])
        session.send("Performance.disable")
        drawn = page.locator(rows).count()
        assert drawn
    print(
        f"Opening {name}, {drawn:,} rows: median {statistics.median(times):4.0f} ms, worst {max(times):4.0f} ms "
        f"(target {OPENING_TARGET} ms); "
        f"CPU: server {statistics.median(cpu):3.0f} ms, tab {statistics.median(browser_cpu):3.0f} ms"
    )


def measure(browser, members, cards):
    with scratch_team() as team:
        team.use_tasks([{"id": f"t{number}", "title": f"Task number {number}"} for number in range(cards)])
        for number in range(members):
            member = team.member(f"member-{number}")
            member.pull()
            member.send(to="owner", text="A line of news about how the work stands")
        landing = Landing(team)
        queued = [landing.submit(f"file-{number}") for number in range(members // 2)]
        long = {
            name: landing.submit({f"jobs/{n}.py": python_file(n, 5000 // files) for n in range(files)})
            for name, files in (("1 file", 1), ("50 files", 50))
        }
        size, priorities = f"{members:>2} members, {cards:>6,} cards", count(1000, -1)
        changes = {
            **{name: (path, lambda text: member.add(text, priority=next(priorities))) for name, path in VIEWS.items()},
            "Landing tab": ("/landing", lambda text: team.owner.edit(queued[0], title=text)),
            "Review": (f"/review?of={long['50 files']}", lambda text: team.owner.note(long["50 files"], text=text)),
        }
        with browsing(browser, team) as (page, board):
            for name, (address, change) in changes.items():
                time_changes(page, board, address, name, size, change)
            for name, card in long.items():
                time_opening(page, board, f"/review?of={card}", f"a diff of {name}", ".line.added")


def planned(cards):
    """Parents of 19 cards, in chains of five. Two in three of their children wait on one or two siblings."""
    for number in range(cards):
        place, task = number % 20, {"id": f"t{number}", "title": f"Task number {number}"}
        if not place:
            yield {**task, "blocked-by": [f"t{number - 20}"] if number % 100 else []}
        else:
            steps = [step for step in ((), (3,), (1, 4))[place % 3] if step < place]
            yield {**task, "parent": f"t{number - place}", "blocked-by": [f"t{number - step}" for step in steps]}


def measure_morning(browser, members, cards, attempts):
    """After a run in which each attempt has landed a card. A new edge costs the Plan most: it is laid out again."""
    with scratch_team() as team:
        team.use_tasks(list(planned(cards)))
        names = [f"seat-{number}" for number in range(members)]
        team.clock.advance(hours=-8)
        identities = team.owner.runner(step="start", seats=names, agents=["claude"] * members)["identities"]
        seats = {name: team.connect(identity) for name, identity in identities.items()}

        def begin(name):
            card = team.owner.list(ready=True, limit=1)["cards"][0]["id"]
            seats[name].attempt(card=card)
            team.owner.activity(lines=[f"{name} tool pytest tests/test_{number}.py -q" for number in range(8)])
            return card

        for number in range(attempts):
            card = begin(name := names[number % members])
            team.clock.advance(seconds=8 * 3600 / attempts)
            seats[name].done(card)
            seats[name].standing(tokens=200_000, cost=0.5, currency="USD")
            seats[name].outcome("submitted")
        worker = team.member("worker")
        size, own = f"{members:>2} members, {cards:>6,} cards", worker.claim(worker.add("Own"))["card"]["id"]
        steps = [worker.add(f"Step {number}", priority=1)["id"] for number in range(CHANGES)]
        worker.add("After the steps", blocked_by=steps, priority=1)
        for step in steps:
            worker.claim(step)
        changes = {
            "Plan, a title": ("/plan", lambda text: worker.edit(own, title=text)),
            "Plan, an edge": ("/plan", lambda text: worker.add(text, blocked_by=[own], parent=parent, priority=0)),
            "Agents tab": ("/agents", lambda text: worker.note(own, text=text)),
            "Night tab": ("/night?since=12h", lambda text: worker.edit(own, title=text)),
            "Night, landing": (
                "/night?since=12h",
                lambda text: worker.done(worker.edit(steps.pop(), title=text)["card"]),
            ),
        }
        parent = worker.add("Open", priority=0)["id"]
        worker.claim(worker.add("Begun", parent=parent))
        with browsing(browser, team) as (page, board):
            for name, (address, change) in changes.items():
                time_changes(page, board, address, name, size, change)
            time_opening(page, board, "/night?since=12h", f"a night of {attempts:,} attempts", ".seat a")
            time_opening(page, board, "/agents", f"{members} agents", ".desk")
            time_opening(page, board, "/board?text=number+19", f"a search of {cards:,} cards", ".tile")


def measure_shapes(browser, cards):
    chance = random.Random(1)
    blockers = {
        "wide": lambda number: [0],
        "deep": lambda number: [number - 1],
        "dense": lambda number: chance.sample(range(max(0, number - 200), number), min(number, 10)),
    }
    for shape, of in blockers.items():
        with scratch_team() as team:
            team.use_tasks([{"id": f"t{n}", "blocked-by": [f"t{k}" for k in of(n) if n]} for n in range(cards)])
            with browsing(browser, team) as (page, board):
                time_opening(page, board, "/plan", f"a {shape} plan of {cards:,} cards", ".node")


def measure_commits(browser, repository):
    with scratch_team() as team:
        team.git("fetch", "--quiet", repository, "HEAD")
        log = team.git("log", "--min-parents=1", "--max-parents=1", "--shortstat", "--format=%H", "FETCH_HEAD")
        sizes = {id: sum(map(int, re.findall(r"\d+", stat))) for id, stat in re.findall(r"(\w+)\n\n (.*)", log)}
        landing = Landing(team)
        with browsing(browser, team) as (page, board):
            for commit in sorted(sizes, key=sizes.get)[-3:]:
                team.git("reset", "--quiet", "--hard", f"{commit}^")
                team.git("switch", "--quiet", "--create", commit[:9], "main", cwd=landing.work)
                landing.author.claim(card := team.owner.add()["id"])
                team.git("reset", "--quiet", "--hard", commit, cwd=landing.work)
                landing.author.done(card)
                time_opening(page, board, f"/review?of={card}", f"{commit[:9]} (size {sizes[commit]:,})", ".line")


if __name__ == "__main__":
    with chromium() as browser:
        if sys.argv[1:]:
            measure_commits(browser, str(Path(sys.argv[1]).resolve()))
        else:
            measure(browser, members=5, cards=20)
            measure(browser, members=50, cards=10_000)
            measure_morning(browser, members=5, cards=200, attempts=10)
            measure_morning(browser, members=50, cards=10_000, attempts=2000)
            measure_shapes(browser, cards=10_000)
