import subprocess
from collections import Counter

import pytest

from harness import eventually

DRAINER = """
import time
from teamclient import Client, Refusal

with Client() as client:
    while True:
        try:
            if not (card := client.next()["card"]):
                break
            print("claimed", card["id"], flush=True)
            client.done(card=card["id"])
            print("done", card["id"], flush=True)
        except Refusal as refusal:
            assert refusal.id in ("store.unreachable", "store.unknown"), refusal
            time.sleep(0.1)
"""


@pytest.mark.timeout(900)
def test_eight_clones_drain_2000_tasks_while_the_database_crashes_and_connections_are_cut(team, clone, own_postgres):
    ids = [f"t{number}" for number in range(2000)]
    team.env["TEAM_STORE"] = own_postgres.url()
    team.use_tasks([{"id": id} for id in ids])
    assert team.owner.list()["total"] == 2000
    names = [f"seat-{number}" for number in range(8)]
    logs = {name: team.folder / f"{name}.log" for name in names}
    drainers = []
    for name in names:
        with open(logs[name], "wb") as log:
            options = {"env": {"TEAM_MACHINE": name}, "stdout": log, "stderr": subprocess.STDOUT}
            drainers.append(team.python(DRAINER, id=name, cwd=clone(name), **options))

    def finished():
        assert not any(drainer.poll() for drainer in drainers), [log.read_text()[-600:] for log in logs.values()]
        return sum(log.read_text().count("done") for log in logs.values())

    for mark in range(50, 1900, 50):
        eventually(lambda mark=mark: finished() >= mark, 120)
        if mark % 400 == 0:
            own_postgres.stop(crash=mark % 800 == 0)
            own_postgres.start()
        else:
            own_postgres.sql(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'teamrpc'"
            )
    assert [drainer.wait(300) for drainer in drainers] == [0] * 8

    claims = {(line[8:], name) for name in names for line in logs[name].read_text().splitlines() if "claimed" in line}
    assert Counter(id for id, _ in claims) == Counter(ids)
    events, page = [], {"cursor": "0"}
    while page["cursor"]:
        page = team.owner.log(limit=1000, cursor=page["cursor"])
        events += [event for event in page["events"] if event["card"] and event["kind"] != "landed"]
    assert Counter((event["kind"], event["card"], event["by"]) for event in events) == Counter(
        (kind, id, name) for id, name in claims for kind in ("pulled", "done")
    )
