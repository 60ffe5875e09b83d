"""The folder that one replay's agents and checks share: the plan to read, and a log to add to."""

import json
import time
from pathlib import Path

from bench.replay.plan import Card


class Stage:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.seed, self.minute, self.check = json.loads((self.folder / "settings").read_text())

    @classmethod
    def make(cls, folder, plan, minute):
        """`minute` is how many seconds stand for a minute."""
        folder.mkdir()
        (folder / "settings").write_text(json.dumps([plan.seed, minute, plan.check]))
        (folder / "log").touch()
        for card in plan.cards:
            (folder / card.id).write_text(json.dumps([card, {path: plan.weaves[path] for path in card.files}]))
        return cls(folder)

    def card(self, id):
        """The card, and the weaves of its files."""
        fields, weaves = json.loads((self.folder / id).read_text())
        return Card(*fields), weaves

    def note(self, kind, **fields):
        with open(self.folder / "log", "ab", buffering=0) as log:
            log.write(json.dumps({"kind": kind, "at": time.time(), **fields}).encode() + b"\n")

    def notes(self, kind):
        lines = (self.folder / "log").read_text().split("\n")[:-1]
        return [json.loads(line) for line in lines if line.startswith(f'{{"kind": "{kind}"')]

    def spend(self, kind, minutes, card):
        time.sleep(minutes * self.minute)
        self.note(kind, card=card, minutes=minutes)
