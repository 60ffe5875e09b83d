"""The broker: the one process that holds a tracker's token. It keeps the board in line with the tracker."""

import os
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Literal

from teamrpc.board import source_status
from teamrpc.board.cards import cards
from teamrpc.board.transaction import transact
from teamrpc.board.tx import ConnectionState, Tx
from teamrpc.protocol.card_fields import Record
from teamrpc.protocol.identity import OWNER
from teamrpc.protocol.refusal import Refusal
from teamrpc.protocol.remedies import run
from teamrpc.protocol.text import counted
from teamrpc.sources import mirror
from teamrpc.sources.refresh import refresh
from teamrpc.sources.trackers import outbox, policy, tokens
from teamrpc.sources.trackers.api import WILL_RETRY, Api, Fault, RateLimited, address
from teamrpc.sources.trackers.github import GitHub
from teamrpc.sources.trackers.linear import Linear
from teamrpc.sources.trackers.schedule import Schedule
from teamrpc.sources.trackers.snapshot import Snapshot
from teamrpc.sources.trackers.tracker import Issue, Tracker
from teamrpc.store.base import Bell, Busy, Unreachable

if TYPE_CHECKING:
    from teamrpc.board import stored

TRACKERS: dict[str, type[Tracker]] = {"github": GitHub, "linear": Linear}
CADENCE = 60.0
_TICK = 1.0
"""How often the team file and the outbox are looked at."""
_BETWEEN_PROGRESS = 2.0

Report = Callable[[Literal["started", "reading", "read", "posted", "failed"], str], None]
"""Takes the kind of event, and a line about it."""


class Broker:
    def __init__(self, connection: ConnectionState, environ: Mapping[str, str], timeout: float, report: Report) -> None:
        self._connection, self._report = connection, report
        self._settings = settings = transact(connection, self._check_may_run).settings
        assert settings.source
        assert settings.tracker
        # Agents can edit the team file, so the token is only used for what the owner started the broker on.
        self._started_for = settings.source, settings.tracker
        kind = TRACKERS[settings.source]
        url = address(environ, kind.ADDRESS)
        token, self._token_origin = tokens.find(settings.source, settings.tracker.get("keychainService"), environ)
        self._api = Api(kind.SERVICE, url, token, self._token_origin, timeout, self._on_rate_limit)
        self._tracker = kind(self._api, settings.tracker)
        self._source = f"{settings.source}:{self._tracker.scope.lower()}"
        self._snapshot = Snapshot(self._tracker, self._api)
        self._outbox = outbox.Outbox(connection, self._tracker, report)
        self._reads, self._posts = Schedule(), Schedule()
        self._id = os.urandom(8).hex()
        self._bell: Bell | None = None
        self._issues: dict[str, Issue] | None = None
        self._mirrored: dict[str, Record] | None = None
        self._write_back = self._waits_out_limits = False
        self._progress_at = 0.0
        self._strangers = 0

    def _check_may_run(self, tx: Tx) -> Tx:
        if self._connection.identity != OWNER:
            who = self._connection.identity or "nobody (no terminal, and no TEAM_ID)"
            message = f"only the owner runs the broker; this call is {who}"
            raise Refusal("broker.caller", message, "run it at a terminal, or as a service with TEAM_ID=owner")
        refresh(tx)
        source_status.require_team_file(tx, "broker")
        if tx.settings.source not in TRACKERS:
            message = "this team's tasks do not come from a tracker, so it needs no broker"
            raise Refusal("broker.source", message, "set tasks.source to github or linear in .agents/team.yaml")
        return tx

    @property
    def _cadence(self) -> float:
        return self._settings.cadence or CADENCE

    def start(self, write_back: bool) -> None:
        def register(tx: Tx) -> None:
            other = tx.facts.broker
            if other and tx.store.open_bells([other["bell"]]):
                message = f"a broker is running already: process {other['process']} on {other['machine']}"
                raise Refusal("broker.running", message, "stop that one first")
            self._bell = self._bell or tx.store.open_bell(self._id)
            tx.facts.broker = {"bell": self._id, "process": os.getpid(), "machine": os.uname().nodename}
            tx.facts.source = None
            outbox.switch(tx, self._source, write_back)

        transact(self._connection, register, write=True)
        self._write_back = write_back
        self._report(
            "started",
            f"reading {self._tracker.scope} from {self._api.url.host} every {self._cadence:g}s, "
            f"with the token in {self._token_origin}; write-back is {'on' if write_back else 'off'}",
        )

    def run_once(self) -> dict[str, int]:
        """Read the tracker once, and post all that is waiting. Any fault is raised."""
        changed = self._read()
        while self._write_back and self._post_one(retry=False):
            pass
        if fault := self._outbox.refusal:
            raise fault
        return {"issues": len(self._snapshot.issues), "changed": changed}

    def run(self) -> None:
        store_is_down = False
        while True:
            try:
                self._do_what_is_due()
            except (Busy, Unreachable) as error:
                if not store_is_down:
                    self._report("failed", f"{error.message}; {WILL_RETRY}")
                store_is_down = True
                time.sleep(_TICK)
                continue
            store_is_down = False
            due = min(self._reads.due, self._posts.due if self._may_post() else float("inf"))
            time.sleep(max(0, min(due - time.monotonic(), _TICK)))

    def close(self) -> None:
        if self._bell:
            self._bell.close()
        self._api.close()

    def _may_post(self) -> bool:
        return self._write_back and self._issues is not None

    def _do_what_is_due(self) -> None:
        before = self._settings
        unread = transact(self._connection, self._check_still_valid)
        if (unread and not self._reads.fault) or vars(before) != vars(self._settings):
            self._reads.due = 0
        if time.monotonic() >= self._reads.due:
            try:
                self._waits_out_limits = True
                self._read()
                self._reads.succeeded(self._cadence)
            except Fault as fault:
                self._read_failed(fault)
            finally:
                self._waits_out_limits = False
        if self._may_post() and time.monotonic() >= self._posts.due:
            try:
                self._posts.succeeded(0 if self._post_one() else min(_TICK, self._cadence))
            except Fault as fault:
                if self._posts.failed(fault, self._cadence):
                    self._report("failed", f"write-back waits: {fault.message}; {fault.repair}")

    def _check_still_valid(self, tx: Tx) -> bool:
        """Reload the settings, and stop if the broker is out of date. Returns whether the board awaits a read."""
        refresh(tx)
        self._settings = tx.settings
        if (tx.settings.source, tx.settings.tracker) != self._started_for:
            message = "the team file now names other tasks than the broker was started for, so it has stopped"
            raise Refusal("broker.changed", message, "check the tasks in .agents/team.yaml, then run team broker")
        if not tx.facts.broker or tx.facts.broker["bell"] != self._id or not tx.store.open_bells([self._id]):
            raise Refusal("broker.replaced", "the broker has lost its place in the store", run("team broker"))
        return tx.facts.source is None

    def _on_rate_limit(self, limit: RateLimited) -> None:
        """Wait out a limit in the middle of a read, since a read that started over might never finish."""
        if not self._waits_out_limits:
            raise limit
        self._read_failed(limit)
        time.sleep(limit.wait)

    def _read_failed(self, fault: Fault) -> None:
        def record(tx: Tx) -> None:
            message = f"the broker failed this read: {fault.message}"
            _set_state(tx, {"fault": {"id": "read", "message": message, "remedies": fault.remedies}})

        transact(self._connection, record)
        if self._reads.failed(fault, self._cadence):
            self._report("failed", f"{fault.message}; {fault.repair}")

    def _read(self) -> int:
        had_issues = transact(self._connection, lambda tx: bool(tx.store.row("broker.any_listed", source=self._source)))
        self._progress_at = time.monotonic() + _BETWEEN_PROGRESS
        self._snapshot.read(had_issues, self._show_progress)
        first, changed = self._issues is None, self._mirror()
        if first or changed or self._reads.fault:
            issues = self._snapshot.issues.values()
            still_open = sum(not issue.closed for issue in issues)
            self._report("read", f"{counted(len(issues), 'issue')}, {still_open:,} open; {changed:,} changed")
        if self._strangers != (strangers := len(self._snapshot.strangers)):
            self._strangers = strangers
            self._report("read", f"left out {counted(strangers, 'open issue')} by outsiders; {self._tracker.TO_ADMIT}")
        return changed

    def _show_progress(self, count: int) -> None:
        if self._issues is None and time.monotonic() >= self._progress_at:
            self._progress_at = time.monotonic() + _BETWEEN_PROGRESS
            self._report("reading", f"{counted(count, 'issue')} so far")

    def _mirror(self) -> int:
        """Bring the board in line with the snapshot, and count the cards that changed."""

        def compare(tx: Tx) -> tuple[dict[str, Issue], list[str], dict[str, Record], mirror.Changes]:
            self._check_still_valid(tx)
            used = set(tx.store.values("broker.foreign_ids", source=self._source))
            named, problems = policy.name_issues(self._snapshot, tx.settings, used, lambda id: bool(cards.find(tx, id)))
            rules = policy.Policy(tx.settings, self._snapshot, named, lambda id: _has_landed(tx, id))
            wanted = {id: rules.record(issue) for id, issue in named.items()}
            same = wanted == self._mirrored and tx.facts.source is not None
            return named, problems, wanted, {} if same else mirror.difference(tx, self._source, wanted)

        def apply(tx: Tx) -> bool:
            # Since the comparison, the policy may have been tightened, or `add` may have used an id.
            if vars(tx.settings) != vars(self._settings) or (changes and mirror.apply(tx, changes)):
                return False
            _set_state(tx, {"problems": problems[:20]})
            return True

        while True:
            named, problems, wanted, changes = transact(self._connection, compare)
            if transact(self._connection, apply, write=bool(changes)):
                self._issues, self._mirrored = named, wanted
                return len(changes)

    def _post_one(self, retry: bool = True) -> bool:
        return self._outbox.post_one(self._issues or {}, self._cadence, retry)


def _has_landed(tx: Tx, id: str) -> bool | None:
    card = cards.find(tx, id)
    return card.landed_at is not None if card else None


def _set_state(tx: Tx, state: "stored.SourceState") -> None:
    tx.changed |= state != tx.facts.source
    tx.facts.source = state
