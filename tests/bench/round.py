"""The round on a large board, path checks among many holds, and a card's moves beside `next`; all over RPC."""

import json
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from timing import Timing, at_most, figure, heading, interleaved, row

from harness import CONTRACT, Team
from teamrpc.board.cards.cards import OWN_POSITIONS

CARDS = MESSAGES = 100_000
MEMBERS = 100


def large_board():
    """An export. A third each of done, waiting and ready cards; two held by each member; half the mail unread."""
    now = time.time()
    yield {"type": "board", "version": 1, "last_card": CARDS, "last_member": MEMBERS, "last_mail": MESSAGES}
    names = ["owner", "lead", *(f"member-{number}" for number in range(2, MEMBERS + 1))]
    for id, name in enumerate(names):
        yield {"type": "member", "id": id, "name": name, "joined": 1, "called_at": now, "seen_at": now, "busy": 0}
        yield {"type": "identity", "id": name, "member": id}
    usual = dict.fromkeys(("missing", "leased", "lost_leases", "contract_rev"), 0) | {"source": "board", "rev": 1}
    usual |= dict.fromkeys(("created_at", "moved_at", "written_at"), now)
    for id in range(1, CARDS + 1):
        card = {"id": str(id), "title": f"Task {id}", "position": OWN_POSITIONS + id, "lane": "backlog", "fields": {}}
        if id <= 2 * MEMBERS:
            card |= {"lane": "execute" if id <= MEMBERS else "plan", "holder": id % MEMBERS + 1}
        elif id % 3 == 0:
            card |= {"lane": "done", "done_by": "lead", "landed_at": now}
        elif id % 3 == 2:
            card["fields"] = {"blocked_by": [str(id - 1)]}
        yield {"type": "card", **usual, **card}
        if card["lane"] == "done":
            yield {"type": "event", "id": id, "at": now - CARDS + id, "kind": "done", "card": str(id), "detail": ""}
    for id in range(1, MESSAGES + 1):
        mail = {
            "id": id,
            "kind": "message",
            "sender": 0,
            "recipient": id % MEMBERS + 1,
            "at": now,
            "text": "Hello " * 20,
        }
        yield {"type": "mail", **mail, "open": 0, "passing": 0, "wakes": 0, "read_at": now if id % 200 < 100 else None}


def rounds(lead):
    heading(f"{CARDS:,} cards, {MEMBERS} members, {MESSAGES:,} messages", "Over RPC", "ms (p99)", "Median", "Target")
    looks = {"round": lambda _: lead.call("round"), "round since 12h": lambda _: lead.call("round", since="12h")}
    for name, timing in interleaved(looks, 30).items():
        row(name, timing, *at_most(timing.median, 20, " ms"))


def moves(lead, worker):
    samples = {}

    def step(server, name, **params):
        began = time.perf_counter()
        result = server.call(name, **params)
        samples.setdefault(name, []).append((time.perf_counter() - began) * 1000)
        return result.get("card")

    for _ in range(30):
        id = step(worker, "next")["id"]
        step(lead, "approve", card=id, rev=step(worker, "contract", card=id, **CONTRACT)["rev"])
        step(worker, "start", card=id)
        step(worker, "block", card=id, kind="decision", note="why")
        step(lead, "unblock", card=id)
        step(lead, "edit", card=id, milestone="v1")
        step(worker, "done", card=id)
        step(lead, "review", card=id, exit=0)
        step(lead, "reopen", card=id)
        step(lead, "drop", card=id)
        step(lead, "log", card=id)
        step(worker, "me")
    heading("A card's moves on that board", "Over RPC", "ms (p99)", "Beside next")
    for name, each in samples.items():
        row(name, Timing(each), f"{Timing(each).median / Timing(samples['next']).median:.2f}×")


def path_checks(folder):
    teams, work = [Team(folder, name) for name in ("few", "many")], {}
    try:
        for team, total in zip(teams, (10, 10_000), strict=True):
            holder, asker = team.server("holder"), team.server("asker")
            for first in range(0, total, 1000):
                holder.call("hold", paths=[f"src/{n % 100}/{n}.py" for n in range(first, min(total, first + 1000))])
            work["holds", total] = lambda _, asker=asker: asker.call("holds", paths=["src/5/5.py"])
            work["hold", total] = lambda run, asker=asker: asker.call("hold", paths=[f"src/5/new-{run}.py"])
        timings = interleaved(work, 100)
    finally:
        for team in teams:
            team.close()
    heading("A path check", "Over RPC", "10 holds, ms (p99)", "10,000 holds", "Ratio")
    for name in ("holds", "hold"):
        few, many = timings[name, 10], timings[name, 10_000]
        row(name, few, many, f"{many.median / few.median:.2f}×")


def main():
    with tempfile.TemporaryDirectory() as folder:
        team = Team(folder)
        try:
            lines = [json.dumps(line) for line in large_board()]
            (team.root / "in.jsonl").write_text(
                "\n".join([*lines, json.dumps({"type": "end", "lines": len(lines) + 1})])
            )
            heading(f"The whole board, {len(lines):,} lines", "Command", "Seconds")
            for command, file in (("import", "in.jsonl"), ("export", "out.jsonl")):
                began = time.perf_counter()
                assert team.shell(command, file, id="owner").code == 0
                row(f"team {command}", figure(time.perf_counter() - began))
            lead = team.server("lead")
            rounds(lead)
            moves(lead, team.server("worker"))
        finally:
            team.close()
        path_checks(folder)


if __name__ == "__main__":
    main()
