import os
import random
import select
import sys
import time
from pathlib import Path

import pytest

from harness import eventually

SEATS = [f"seat-{number}" for number in range(1, 6)]
SCRIPTS = {"t02": "is killed", "t04": "pauses", "t09": "fails its review"}
GRACE = 2


def graph():
    chance, ids = random.Random(40), [f"t{number:02}" for number in range(40)]
    return [
        {"id": id, "blocked-by": chance.sample(ids[:index], 2) if index > 5 else [], "description": SCRIPTS.get(id, "")}
        for index, id in enumerate(ids)
    ]


@pytest.mark.timeout(600)
def test_five_seats_finish_a_graph_overnight_and_the_morning_round_tells_the_story(team):
    tasks = graph()
    team.use_tasks(tasks, seats=SEATS, board={"grace": f"{GRACE}s"}, cadence="1s")
    script = [sys.executable, Path(__file__).with_name("scripted_seat.py")]
    seats = {name: team.spawn(script, id=name, cwd=team.worktree(name), stderr=None) for name in SEATS}
    lead, said = team.lead, {}

    def keep_watch():
        for name, process in list(seats.items()):
            if select.select([process.stdout], [], [], 0)[0]:
                word = os.read(process.stdout.fileno(), 100).strip()
                assert word, f"{name} has failed"
                said[word] = name, time.monotonic()
                if word == b"working":
                    seats.pop(name).kill()
        # The paused seat stays away for longer than one that had not paused could.
        if b"paused" in said and b"back" not in said and time.monotonic() > said[b"paused"][1] + 2 * GRACE:
            said[b"back"] = os.write(seats[said[b"paused"][0]].stdin.fileno(), b"\n")
        round = lead.round()
        for row in round["needs_you"]:
            if row["cause"] in ("approval", "review"):
                team.shell(*row["command"].split()[1:], id="lead")
        for card in lead.list(lane="done")["cards"] if round["counts"]["unlanded"] else ():
            if not card["landed_at"]:
                team.git("merge", "--quiet", "--no-ff", "--message", f"Land {card['id']}", card["work"]["commit"])
        return round["counts"]["done"] == 40 and not round["counts"]["unlanded"]

    eventually(keep_watch, 500)

    subjects = team.git("log", "--reverse", "--format=%s", "--first-parent").splitlines()
    order = [subject.removeprefix("Land ") for subject in subjects[1:]]
    assert sorted(order) == [task["id"] for task in tasks]
    for task in tasks:
        assert all(order.index(blocker) < order.index(task["id"]) for blocker in task["blocked-by"])
        assert (team.root / f"{task['id']}.txt").read_text() == "right"

    morning = lead.round(since="12h")
    story = {kind: [event["card"] for event in events] for kind, events in morning["outcome"].items()}
    assert sorted(story["done"]) == sorted(story["landed"]) == sorted(order)
    assert (story["retaken"], story["rejected"], story["verified"]) == (["t02"], ["t09"], ["t09"])
    killed = said[b"working"][0]
    assert morning["outcome"]["retaken"][0]["detail"] == f"from {killed}"
    assert [agent["name"] for agent in morning["agents"] if agent["state"] == "gone"] == [killed]
    assert (lead.card("t02")["notes"][0]["text"], lead.card("t04")["done_by"]) == ("half done", said[b"paused"][0])
    assert morning["needs_you"] == []
    printed = team.shell("round", "since", "12h", id="lead").out
    assert all(heading in printed for heading in ("LANDED  40", "VERIFIED  1", "REJECTED  1", "RETAKEN  1"))
