"""Editor features on long task files: how soon diagnostics come, and what typing does to other traffic.

Also how long Neovim takes to show a card's changes.
"""

import re
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from timing import Timing, at_most, heading, row

sys.path.insert(0, str(Path(__file__).parent.parent))
sys.path.insert(0, str(Path(__file__).parent.parent / "editors"))
from test_neovim import Neovim

from harness import Team
from landing import Landing
from lsp_client import EditorClient

RUNS = 20


def task_file(count):
    return "".join(
        f"- id: t{number}\n  title: Split the invoice job, part {number}\n  priority: {number % 4}\n"
        + (f"  blocked-by: [t{number - 1}]\n" if number % 3 else "")
        for number in range(count)
    )


def milliseconds(work):
    began = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - began)


def measure(team, count):
    team.use_tasks(task_file(count))
    peer = team.member("api-core")
    client = EditorClient(team, capabilities={"experimental": {"teamNotifications": True}})
    client.open(team.root / ".agents/tasks.yaml").diagnostics()

    def keystroke():
        return client.type("x", (1, 9))

    def timed(name, work, target=None, runs=RUNS, before=lambda: None):
        timing = Timing([(before(), milliseconds(work))[1] for _ in range(runs)])
        row(f"{count:,}", name, timing, at_most(timing.median, target, " ms")[1] if target else "none")

    def mail():
        peer.send("owner", text="hello")
        client.notification("team/mail")

    def type_on():
        keystroke()
        time.sleep(0.05)  # into the check

    timed("keystroke to diagnostics", lambda: keystroke().diagnostics(), 100 if count <= 1000 else None, runs=9)
    timed("hover", lambda: client.feature("hover", 0, 7))
    timed("inlay hints of a screen", lambda: client.feature("inlayHint", range=client.lines(0, 60)))
    timed("code actions", lambda: client.feature("codeAction", range=client.lines(0, 0), context={"diagnostics": []}))
    timed("all symbols", lambda: client.feature("documentSymbol"), runs=3)
    timed("all lenses", lambda: client.feature("codeLens"), runs=3)
    timed("a request, at rest", lambda: client.call("show", card="t0"))
    timed("a request, while typing", lambda: client.call("show", card="t0"), before=type_on)
    timed("completion, while typing", lambda: client.feature("completion", 6, 16), before=type_on)
    timed("send to team/mail, while typing", mail, before=type_on)
    status = Path(f"/proc/{client.process.pid}/status").read_text()
    row(f"{count:,}", "peak memory", f"{int(re.search(r'VmHWM:[^0-9]+([0-9]+)', status)[1]) / 1024:.0f} MiB", "none")


def measure_diffs(team):
    landing, nvim = Landing(team), Neovim(team, "README")
    for files, lines in ((1, 50), (1, 20_000), (2000, 50)):
        card = landing.submit({f"jobs/{number}.py": f"job = {number}\n" * lines for number in range(files)})
        opening = f"vim.cmd('Team diff {card}'); vim.cmd.redraw()"
        timed = f"(function(began) {opening}; return (vim.uv.hrtime() - began) / 1e6 end)(vim.uv.hrtime())"
        times = []
        for _ in range(5):
            times.append(nvim.lua(timed))
            nvim.lua("vim.cmd.tabclose()")
        row(f"{files:,}", f"{lines:,}", Timing(times))


if __name__ == "__main__":
    heading("Editor features", "Records", "Work", "Median ms (p99)", "Target")
    for count in (1000, 10_000):
        with tempfile.TemporaryDirectory() as scratch, closing(Team(scratch)) as team:
            measure(team, count)
    heading("`:Team diff` in Neovim", "Files", "Lines in each", "Median ms (p99)")
    with tempfile.TemporaryDirectory() as scratch, closing(Team(scratch)) as team:
        measure_diffs(team)
