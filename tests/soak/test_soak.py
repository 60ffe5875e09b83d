"""A crowd works while its processes are killed and stopped. The full run: pytest tests/soak --kills 1000 -s"""

import json
import os
import sys
import time
from collections import Counter
from itertools import combinations
from pathlib import Path

import apsw
import pytest

from harness import eventually
from soak import crowd as crowds

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it watches processes in /proc, which macOS lacks")

MEGABYTE = 2**20


def gather(team, kills):
    """32 agents for a long run and 8 for a short one. Those never killed come first."""
    crowd, times = crowds.Crowd(team, kills), 4 if kills >= 200 else 1
    kinds = [(crowds.DeafListener, 0), (crowds.RpcAgent, 0)]
    mortal = [
        *[(crowds.ShellAgent, 0.4)] * 3,
        (crowds.RpcAgent, 0.06),
        (crowds.Listener, 0.06),
        (crowds.McpAgent, 0.04),
    ]
    kinds += mortal * times + [(crowds.Listener, 0), (crowds.RpcAgent, 0.06)] * (times - 1)
    agents = [kind(crowd, f"{kind.__name__}-{number}", mortality) for number, (kind, mortality) in enumerate(kinds)]
    crowd.listeners = [agent for agent in agents if isinstance(agent, crowds.Listener)]
    for agent in agents:
        team.member(agent.name)
    return crowd, agents


def exported(team):
    lines, part = [], {"cursor": "0"}
    while part["cursor"]:
        part = team.owner.snapshot(part["cursor"])
        lines += map(json.loads, part["text"].splitlines())
    return {
        kind: [line for line in lines if line["type"] == kind] for kind in ("card", "note", "mail", "event", "hold")
    }


def check_that_no_write_was_lost_or_made_twice(crowd, board):
    stored = Counter(("add", card["title"]) for card in board["card"])
    stored.update(("note", note["text"]) for note in board["note"])
    stored.update(("send", mail["text"]) for mail in board["mail"] if mail["kind"] == "message")
    confirmed = {(action, text) for _, action, text in crowd.confirmed if action in ("add", "note", "send")}
    assert confirmed <= set(stored) <= set(crowd.tried)
    assert set(stored.values()) == {1}
    crowd.count(*["writes made and never confirmed"] * (len(stored) - len(confirmed)))
    logged = Counter(event["kind"] for event in board["event"])
    made = Counter(action for action, _ in stored)
    assert [logged[kind] for kind in ("added", "noted", "sent")] == [made[each] for each in ("add", "note", "send")]


def check_that_no_card_had_two_holders(crowd, board, team):
    holders, held, finished = {}, set(), {}
    for event in board["event"]:
        kind, card, actor = event["kind"], event.get("card"), event.get("actor")
        if kind in ("pulled", "retaken"):
            assert card not in finished, event
            assert holders.get(card) == (event["detail"].removeprefix("from ") if kind == "retaken" else None), event
            holders[card] = actor
            held.add((actor, card))
        elif kind == "done":
            assert holders.pop(card) == actor, event
            finished[card] = actor
        elif kind == "blocked":
            del holders[card]
    for agent, action, card in crowd.confirmed:
        assert action != "next" or (agent, card) in held
        assert action != "done" or finished[card] == agent
    round = team.owner.round()
    assert {card["id"]: agent["name"] for agent in round["agents"] for card in agent["cards"]} == holders
    lanes = Counter(card["lane"] for card in board["card"])
    assert all(round["counts"][lane] == lanes[lane] for lane in ("backlog", "execute", "blocked", "done"))
    assert lanes["done"] == len(finished)
    for first, second in combinations(board["hold"], 2):
        assert first["member"] == second["member"] or not second["id"].startswith(f"{first['id']}/")


def processes_in(folder):
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        try:
            found += [link.parent.name] * link.readlink().is_relative_to(folder)
        except OSError:
            pass
    return found


@pytest.mark.parametrize("store", ["sqlite", "postgresql"])
@pytest.mark.timeout(3600)
def test_a_crowd_loses_nothing_to_kills_and_stops(team, store, request, capfd, monkeypatch):
    monkeypatch.setattr("agents.test_mcp.PATIENCE", crowds.PATIENCE)
    if store == "postgresql":
        team.env["TEAM_STORE"] = request.getfixturevalue("database")
    team.configure(tasks={"lease": "3s"}, board={"grace": "1s", "wake-limit": 0})
    crowd, agents = gather(team, request.config.getoption("kills"))
    survivors, log = agents[:2], team.store / "board.db-wal"
    samples, largest_log, began = [], 0, time.monotonic()
    for agent in agents:
        agent.start()
    try:
        while not crowd.has_suffered_enough:
            time.sleep(0.2)
            largest_log = max(largest_log, log.stat().st_size if store == "sqlite" else 0)
            if survivors[0].answers and survivors[1].answers > 20:
                samples.append([(crowds.memory(each.process), crowds.descriptors(each.process)) for each in survivors])
        for agent in agents:
            if agent not in crowd.listeners:
                agent.join()

        def every_listener_was_woken():
            unread = {agent["name"]: agent["unread"] for agent in team.owner.round()["agents"]}
            return crowd.faults or not any(unread[listener.name] for listener in crowd.listeners)

        eventually(every_listener_was_woken, 100)  # within the time after which a reminder would hide a lost wake
    finally:
        crowd.ending.set()
        for agent in agents:
            agent.join()
    for fault in crowd.faults:
        raise fault
    for agent in agents:
        agent.hang_up()

    board = exported(team)
    check_that_no_write_was_lost_or_made_twice(crowd, board)
    check_that_no_card_had_two_holders(crowd, board, team)
    assert "Traceback" not in (errors := capfd.readouterr().err), errors
    assert processes_in(team.folder) == []
    growth = [0, 0]
    for of_one_server in zip(*samples[len(samples) // 4 :], strict=True):
        for index, series in enumerate(zip(*of_one_server, strict=True)):
            growth[index] = max(growth[index], max(series) - series[0])
    assert growth[0] < 16 * MEGABYTE and growth[1] <= 8 and largest_log < 32 * MEGABYTE
    if store == "sqlite":
        sweeper = team.connect("sweeper")  # what a killed listener leaves is removed when the next one connects
        sweeper.join()
        sweeper.client.close()
        assert os.listdir(team.store / "bells") == []
        assert apsw.Connection(str(team.store / "board.db")).execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    events = Counter(event["kind"] for event in board["event"])
    print(
        f"\n{store}: {len(agents)} agents, {sum(agent.calls for agent in agents):,} calls in "
        f"{time.monotonic() - began:.0f} s; {dict(crowd.harm)}; {len(crowd.confirmed):,} confirmed, "
        f"{events['done']} done, {events['retaken']} retaken; memory grew by {growth[0] / MEGABYTE:.1f} MiB and "
        f"descriptors by {growth[1]}; the log reached {largest_log / MEGABYTE:.1f} MiB"
    )
