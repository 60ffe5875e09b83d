"""The first `team next` after a task file is written, after a one-line edit of it, and with no edit."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from harness import Team

RECORD = """\
- id: task-{0}
  title: Split part {0} of the invoice job
  priority: {1}
  milestone: March
  description: |
    Keep the *old* entry point & its flags.
    Done when the nightly run passes.
"""


def first_call(team):
    time.sleep(0.05)
    began = time.perf_counter()
    assert team.shell("next", id="api-core").code == 0
    return (time.perf_counter() - began) * 1000


for size in (100, 10_000, 100_000):
    with tempfile.TemporaryDirectory() as folder:
        team = Team(folder)
        text = "".join(RECORD.format(number, number % 5) for number in range(size))
        team.use_tasks(text)
        whole, edited = first_call(team), []
        for edit in range(3):
            team.write_tasks(text.replace(f"Split part {size // 2} ", f"Edit {edit} "))
            edited.append(first_call(team))
        plain = statistics.median(first_call(team) for _ in range(5))
        print(
            f"{size:>7,} records: new {whole:,.0f} ms, edited {statistics.median(edited):,.0f} ms, as is {plain:.0f} ms"
        )
        team.close()
