"""The broker's copy of a tracker's issues, kept current as cheaply as the tracker allows. It lives only in memory."""

from collections.abc import Callable

from teamrpc.sources.trackers.api import Api
from teamrpc.sources.trackers.tracker import Issue, Tracker

_OVERLAP = 60
"""Seconds by which reads of changes overlap: a tracker may show a change some time after its timestamp."""
_FEWEST_BETWEEN_SWEEPS = 10


class Snapshot:
    """Most reads ask only for changes. A sweep reads everything, since a deleted issue is in no list of changes."""

    def __init__(self, tracker: Tracker, api: Api) -> None:
        self.issues: dict[str, Issue] = {}
        self.closed_elsewhere: dict[str, bool] = {}
        """Whether each issue that has changed since the last sweep, and is not ours, is closed."""
        self.strangers: set[str] = set()
        """The open issues that are left out only for who wrote them."""
        self._tracker, self._api = tracker, api
        self._since = 0.0
        self._reads_until_sweep = 0
        self._was_empty_before = False

    def read(self, had_issues: bool, progress: Callable[[int], None]) -> None:
        """A read that fails changes nothing."""
        sweep, requests = self._reads_until_sweep <= 0, self._api.requests
        found: dict[str, Issue] = {}
        began = None
        for page in self._tracker.pages(None if sweep else self._since):
            began = began or page.at
            found |= {issue.key: issue for issue in page.issues}
            progress(len(found))
        assert began
        if sweep and had_issues and not found and not self._was_empty_before:
            self._was_empty_before = True
            raise self._api.empty_page()
        self._was_empty_before = False
        self._reads_until_sweep -= 1
        if sweep:
            # What is missing may only have slipped between two pages, so the next read looks again.
            if self.issues.keys() <= found.keys():
                self._reads_until_sweep = max(_FEWEST_BETWEEN_SWEEPS, self._api.requests - requests)
            self.issues, self.closed_elsewhere, self.strangers = {}, {}, set()
        if not self._since or (found and not sweep):  # Otherwise the same question is asked again, and its ETag holds.
            self._since = began - _OVERLAP
        for key, issue in found.items():
            self.strangers.discard(key)
            if issue.ours and not issue.vouched_for and not issue.closed:
                self.strangers.add(key)
            if issue.ours and issue.vouched_for:
                self.issues[key] = issue
            else:
                self.issues.pop(key, None)
                self.closed_elsewhere[key] = issue.closed
