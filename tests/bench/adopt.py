"""`team adopt` for each kind of backlog: the first run, and a second with one record in a hundred reworded."""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from timing import at_most, heading, row

from harness import Team

TEXT = "Keep the old entry point and its flags. It is done when the nightly run passes on every region. " * 3
FAMILY = 10
"""Of each ten records the first is a parent, and the others wait on one another. The first third are done."""


def beads(records):
    for n, title, done in records:
        links = [(n - n % FAMILY, "parent-child"), (n - 1, "blocks")][: min(2, n % FAMILY)]
        issue = {"id": f"bk-{n}", "title": title, "description": TEXT, "status": "closed" if done else "open"}
        issue |= {"priority": n % 5, "labels": ["billing"], "comments": [{"author": "crew", "text": "Seen"}]}
        issue["dependencies"] = [{"depends_on_id": f"bk-{other}", "type": kind} for other, kind in links]
        yield "issues.jsonl", json.dumps(issue) + "\n"


def task_master(records):
    tasks = []
    for n, title, done in records:
        task = {"title": title, "details": TEXT, "status": "done" if done else "pending"}
        if place := n % FAMILY:
            tasks[-1]["subtasks"].append({"id": place, **task, "dependencies": [place - 1] if place > 1 else []})
        else:
            tasks.append({"id": n + 100, **task, "priority": "high", "subtasks": []})
    yield "tasks.json", json.dumps({"master": {"tasks": tasks}}, indent=2)


def backlog_md(records):
    for n, title, done in records:
        links = [f"parent_task_id: task-{n - n % FAMILY}\n", f"dependencies:\n  - task-{n - 1}\n"][: n % FAMILY]
        front = f"id: task-{n}\ntitle: {title}\nstatus: {'Done' if done else 'To Do'}\nlabels: [billing]\n"
        yield f"backlog/tasks/task-{n}.md", f"---\n{front}{''.join(links)}---\n\n## Description\n\n{TEXT}\n"


def spec_kit(records):
    for n, title, done in records:
        task = f"- [{'X' if done else ' '}] T{n:03} {'[P] ' * (n % 3 > 0)}[US1] {title} in src/job.py\n"
        yield "tasks.md", task if n % FAMILY else f"\n## Phase {n // FAMILY + 1}: {title}\n\n{TEXT}\n\n"


def checklist(records):
    for n, title, done in records:
        indent, after = "  " * (n % FAMILY > 0), f" (depends on {n % FAMILY - 1})" * (n % FAMILY > 1)
        marker = f"{n % FAMILY}." if indent else "-"
        yield "plan.md", f"{indent}{marker} [{'x' if done else ' '}] {title}{after}\n{indent}   {TEXT}\n"


def seconds(team, kind, size, reworded):
    """By the clock, and of CPU."""
    files = {}
    titles = [f"Split part {n} of the invoice job{' again' * (reworded and n % 100 == 99)}" for n in range(size)]
    for name, text in kind((n, title, n < size // 3) for n, title in enumerate(titles)):
        files.setdefault(name, []).append(text)
    (team.root / name).parent.mkdir(parents=True, exist_ok=True)
    for name, texts in files.items():
        (team.root / name).write_text("".join(texts))
    began, used = time.perf_counter(), sum(os.times()[2:4])
    run = team.shell("adopt", name.partition("/")[0], "--json", id="lead")
    took, result = time.perf_counter() - began, run.json
    counts = len(result["added"]), len(result["updated"]), len(result["skipped"])
    assert counts == ((0, size // 100, 0) if reworded else (size, 0, 0)), counts
    return took, sum(os.times()[2:4]) - used


COLUMNS = "Kind", "3,000", "Target", "Again", "30,000", "Again", "Growth of CPU", "Target"
heading("Adopting a backlog, in seconds (of CPU)", *COLUMNS)
for kind in (beads, task_master, backlog_md, spec_kit, checklist):
    times = []
    for size in (3_000, 30_000):
        with tempfile.TemporaryDirectory() as folder:
            team = Team(folder)
            times += [seconds(team, kind, size, reworded) for reworded in (False, True)]
            team.close()
    cells = [f"{clock:.2f} ({cpu:.2f})" for clock, cpu in times]
    fast, linear = at_most(times[0][0], 3, " s")[1], at_most(times[2][1] / times[0][1], 12)
    row(kind.__name__.replace("_", "-"), cells[0], fast, *cells[1:], *linear)
