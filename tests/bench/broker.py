"""`team next` on a tracker of 10,000 issues, against a task file of as many; and what the broker costs."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from harness import Team
from trackers.brokered import Brokered
from trackers.fake_github import GitHub

ISSUES = 10_000
PULLS = 25


def pull(team):
    began = time.perf_counter()
    run = team.shell("next", id="api-core")
    took = time.perf_counter() - began
    assert run.code == 0, run.err
    team.member("api-core").done(run.lines[-1].split()[-1])
    return took * 1000


with tempfile.TemporaryDirectory() as folder:
    on_file, on_tracker, tracker = Team(folder, "file"), Team(folder, "tracker"), GitHub(checked=False)
    try:
        on_file.use_tasks([{"id": str(number)} for number in range(1, ISSUES + 1)])
        on_file.owner.list()
        for number in range(1, ISSUES + 1):
            tracker.add(number)
        broker = Brokered(on_tracker, tracker)
        broker.configure(cadence="1s")
        began = time.perf_counter()
        broker.start()
        print(f"first read of {ISSUES:,} issues, the fake's time included: {time.perf_counter() - began:.1f} s")
        before = broker.stored()
        broker.after_reads(3)
        print(f"an unchanged tracker wrote to the store: {broker.stored() != before} (target: False)")
        broker.configure(cadence="1m")
        time.sleep(3)
        pairs = [(pull(on_file), pull(on_tracker)) for _ in range(PULLS)]
        file, mirrored = map(statistics.median, zip(*pairs, strict=True))
        print(f"team next: {mirrored:.0f} ms on the tracker, {file:.0f} ms on the file (target: the same)")
    finally:
        on_file.close()
        on_tracker.close()
        tracker.close()
