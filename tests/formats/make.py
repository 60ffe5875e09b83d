"""Save a small board in the current store format and export version: `python tests/formats/make.py`.

Run it once for each new format. It leaves the files of released formats as they are.
"""

import os
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent))

from harness import CONTRACT, Team  # noqa: E402
from teamrpc.board.transfer.export_format import VERSION  # noqa: E402
from teamrpc.store.base import FORMAT  # noqa: E402

RELEASED = ("store-1.sql", "export-1.jsonl")
MOMENT = 1_800_000_000.0
TASKS = [{"id": "m1", "title": "From the file", "priority": "high"}, {"id": "m2", "blocked-by": "m1"}]


def play(team):
    team.clock = lambda: MOMENT
    team.use_tasks(TASKS)
    lead, api, billing = team.lead, team.member("api-core"), team.member("billing-core", team.worktree("billing"))
    for title in ("In review", "Not landed", "Handed over", "Blocked", "Dropped"):
        lead.add(title, description="Déjà vu\nin two lines", key=title)
    api.claim(1)
    lead.approve(1, rev=api.contract(1, **CONTRACT)["card"]["rev"])
    api.start(1)
    api.done(1, note="three jobs now")
    billing.claim(2)
    team.commit("billing.py", "", team.folder / "billing")
    billing.done(2)
    lead.assign(3, to="billing-core", note="start with the tests")
    lead.block(4, kind="decision", note="which currency?")
    lead.drop(5)
    api.pull()
    api.hold(["src/api"])
    api.ask("billing-core", question="what is left?")


def main():
    with tempfile.TemporaryDirectory() as folder:
        team = Team(folder)
        play(team)
        export = team.owner.snapshot()["text"]
        team.close()
        with closing(sqlite3.connect(team.store / "board.db")) as database:
            dump = "".join(f"{line}\n" for line in database.iterdump())
    for name, text in {f"store-{FORMAT}.sql": dump, f"export-{VERSION}.jsonl": export}.items():
        anywhere = text.replace(str(team.folder), "/srv").replace(f'"{os.uname().nodename}"', '"box"')
        if name not in RELEASED:
            (HERE / name).write_text(anywhere, encoding="utf-8")


if __name__ == "__main__":
    main()
