"""Which of a repository's issues the team stands behind: those written or labelled by somebody with write access."""

import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

from teamrpc.sources.trackers import github_shapes as shapes

_REMEMBERED = 600
"""Seconds for which GitHub's word on a person's access is kept."""


class Origin(NamedTuple):
    number: str
    author: str
    association: str | None
    labels: frozenset[str]
    updated: str


class Authors:
    """`permission` gives a login's access, or None if the token may not ask. `events` come oldest first."""

    def __init__(
        self,
        labels: Iterable[str],
        permission: Callable[[str], str | None],
        events: Callable[[str], list[shapes.Event]],
    ) -> None:
        self._wanted = {label.casefold() for label in labels}
        self._permission, self._events = permission, events
        self._permissions: dict[str, tuple[float, str | None]] = {}
        self._labellers: dict[str, tuple[Origin, set[str]]] = {}

    def vouch_for(self, issue: Origin) -> bool:
        if issue.association == "OWNER":
            return True
        if issue.association in ("MEMBER", "COLLABORATOR") and self._may_write(issue.author, if_unknown=True):
            return True
        if issue.association is None and self._wanted:  # A server that does not say leaves the labels to decide.
            return True
        # Labelling another's issue takes a role in the repository, but a template labels an issue in its author's name.
        return any(self._may_write(login, if_unknown=login != issue.author) for login in self._labelled_by(issue))

    def _may_write(self, login: str, if_unknown: bool) -> bool:
        if login not in self._permissions or time.monotonic() > self._permissions[login][0]:
            self._permissions[login] = time.monotonic() + _REMEMBERED, self._permission(login)
        permission = self._permissions[login][1]
        return if_unknown if permission is None else permission in ("admin", "write")

    def _labelled_by(self, issue: Origin) -> set[str]:
        """The people who have put on one of its present labels since its author last changed its title."""
        if not issue.labels:
            return set()
        if issue.number not in self._labellers or self._labellers[issue.number][0] != issue:
            by_label: dict[str, str] = {}
            for event in self._events(issue.number):
                actor = event["actor"]
                if event["event"] == "renamed" and (not actor or actor["login"] == issue.author):
                    by_label.clear()
                elif event["event"] == "labeled":
                    is_person = actor and actor["type"] != "Bot"
                    by_label[event["label"]["name"].casefold()] = actor["login"] if actor and is_person else ""
            logins = {by_label.get(label, "") for label in self._wanted or issue.labels} - {""}
            self._labellers[issue.number] = issue, logins
        return self._labellers[issue.number][1]
