"""A team whose tasks come from a fake tracker, and its broker."""

import signal
from itertools import count

import pytest

from harness import PATIENCE, TEAM, eventually
from teamclient import Refusal
from trackers.loopback import TOKEN


class Brokered:
    def __init__(self, team, tracker):
        self.team, self.tracker = team, tracker
        self.env = {
            "TEAM_TRACKER_URL": tracker.url,
            tracker.variable: TOKEN,
            "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
        }
        self._logs = (team.folder / f"broker-{number}.log" for number in count())
        self.configure()

    def configure(self, seats=(), settings=None, **tasks):
        source = {self.tracker.source: settings or self.tracker.settings}
        self.team.configure(tasks={"cadence": "0.05s", **source, **tasks}, seats=list(seats))
        if seats:
            self.team.seats = {seat["name"]: seat["identity"] for seat in self.team.owner.seat()["seats"]}

    def once(self, *flags, id="owner", **env):
        return self.team.shell("broker", "--once", *flags, id=id, env={**self.env, **env})

    def spawn(self, *flags):
        self._log = next(self._logs)
        with self._log.open("wb") as log:
            self.process = self.team.spawn([TEAM, "broker", *flags], "owner", env=self.env, stdout=log, stderr=log)

    def start(self, *flags):
        self.spawn(*flags)
        self.says(" changed")

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(PATIENCE)

    @property
    def log(self):
        text = self._log.read_text()
        assert "Traceback" not in text, text
        return text

    def says(self, text):
        """The first line of the broker's that holds `text`, once there is one."""
        try:
            return eventually(lambda: next((line for line in self.log.split("\n")[:-1] if text in line), None))
        except AssertionError:
            raise AssertionError(f"no {text!r} in:\n{self.log}") from None

    def after_reads(self, number=2):
        """Return when that many more lists have been asked for."""

        def listings():
            return sum(self.tracker.is_listing(request) for request in list(self.tracker.requests))

        wanted = listings() + number
        eventually(lambda: listings() >= wanted)

    def card(self, number):
        try:
            return self.team.owner.card(self.tracker.id(number))
        except Refusal:
            return None

    def becomes(self, number, **fields):
        eventually(lambda: fields.items() <= (self.card(number) or {}).items())

    def stored(self):
        """Every byte in the store's files."""
        return b"".join(path.read_bytes() for path in self.team.store.glob("board.db*") if path.suffix != ".db-shm")


only_github = pytest.mark.parametrize("tracker", ["github"], indirect=True)
only_linear = pytest.mark.parametrize("tracker", ["linear"], indirect=True)
