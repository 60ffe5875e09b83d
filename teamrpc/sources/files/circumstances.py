"""Telling an edit of the task file from a state that it only passes through: another branch, a stash, half a save."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, cast

from teamrpc.board.cards import editing
from teamrpc.workspace.checkout import Checkout

if TYPE_CHECKING:
    from teamrpc.board import stored
    from teamrpc.board.model import Card
    from teamrpc.protocol.card_fields import Record

_SETTLING = 10
"""Seconds after which a file that has lost its last lines is believed."""
_GIT_AT_WORK = ("rebase-merge", "rebase-apply", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "index.lock")
_TRUNKS = ("main", "master")
_MOST_STASHES = 10
_RESTRAINTS = ("status", "parent", "blocked_by", "assignee", "needs", "repos")
"""The fields that keep a card from being pulled."""


class _Unreadable(Exception):
    """A committed copy of the file cannot be parsed, so an edit cannot be told from what git has brought."""


class Circumstances:
    """All that decides, besides the file's text, whether a change in it counts. Making one starts no process."""

    def __init__(self, folder: str, path: str, base: str | None, followed: stored.FollowedTasks | None) -> None:
        self._checkout = checkout = Checkout.require(folder)
        self._path, self._base, self._followed = path, base, followed
        self.branch = checkout.branch()
        self.stash = checkout.ref_stamp("refs/stash")
        self._busy = next((name for name in _GIT_AT_WORK if os.path.exists(f"{checkout.git_dir}/{name}")), None)
        try:
            self._is_fresh = abs(time.time() - os.stat(f"{folder}/{path}").st_mtime) < _SETTLING
        except OSError:
            self._is_fresh = False

    def stamp(self, followed: stored.FollowedTasks) -> str:
        """A text that changes whenever a change that was held back may have come to count."""
        tips = [self._checkout.ref_stamp(name) for name in (self.branch, followed["branch"], *followed["edited_on"])]
        return f"{tips} {self._base} {self.stash} {self._busy} {self._is_fresh}"

    def own_branch(self) -> str | None:
        """The branch whose file counts: the one on which it was first read, until the base or a trunk takes over."""
        own = self._followed["branch"] if self._followed else None
        if not self.branch or self._busy or own == self.branch:
            return own
        if not own or self.branch == self._base:
            return self.branch
        from teamrpc.workspace import git

        root = self._checkout.root
        tip = git.output(root, "for-each-ref", "--format=%(objectname)", f"refs/heads/{own}").partition("\n")[0]
        was_merged = self.branch in _TRUNKS and tip and git.contained(root, "HEAD", [tip])
        return self.branch if was_merged or not tip else own

    def brought_by_git(
        self, own_branch: str | None, changed: Mapping[str, Card | None], records: Mapping[str, Record]
    ) -> tuple[list[str], str]:
        """Those of the changed ids that no edit has changed, and why they do not count."""
        try:
            return self._brought_by_git(own_branch, changed, records)
        except _Unreadable as error:
            return list(changed), str(error)

    def _brought_by_git(
        self, own_branch: str | None, changed: Mapping[str, Card | None], records: Mapping[str, Record]
    ) -> tuple[list[str], str]:
        if self._busy and self._followed:
            return list(changed), f"git is in the middle of something ({self._busy}); finish or abort that"
        if own_branch and own_branch != self.branch:
            where = f"is on {self.branch}" if self.branch else "has a detached HEAD"
            why = f"the home checkout {where}; switch back to {own_branch} or merge into it, or set workspace.base"
            return self._committed_elsewhere(own_branch, changed, records), why
        if self._followed and self._followed["stash"] != self.stash and (held := self._stashed(changed, records)):
            return held, "a stash has taken an edit away; `git stash pop`, or drop it"
        for branch in self._followed["edited_on"] if self._followed else ():
            if held := self._left_on(branch, changed, records):
                return held, f"an edit that counted is only on {branch}; merge or delete that branch"
        return [], ""

    def _committed_elsewhere(
        self, own_branch: str, changed: Mapping[str, Card | None], records: Mapping[str, Record]
    ) -> list[str]:
        """Uncommitted edits count on any branch, and so does an open task that the branch itself has added."""
        fork = _fork(self._checkout.root, own_branch)
        committed = self._records_at("HEAD")
        inherited = self._records_at(fork) if fork and self.branch else committed
        return [
            id
            for id, card in changed.items()
            if records.get(id) == committed.get(id) and (card or id in inherited or records[id].get("status"))
        ]

    def _stashed(self, changed: Mapping[str, Card | None], records: Mapping[str, Record]) -> list[str]:
        from teamrpc.workspace import git

        listed = git.output(self._checkout.root, "stash", "list", "--format=%H", f"--max-count={_MOST_STASHES}")
        stashes = [stash for stash in listed.split() if self._blob_at(stash) != self._blob_at(f"{stash}^")]
        pairs = [(self._records_at(f"{stash}^"), self._records_at(stash)) for stash in stashes]
        return [id for id in changed if any(records.get(id) == old.get(id) != new.get(id) for old, new in pairs)]

    def _left_on(self, branch: str, changed: Mapping[str, Card | None], records: Mapping[str, Record]) -> list[str]:
        """Coming back from a branch does not undo what was edited there."""
        if not (fork := _fork(self._checkout.root, branch)):
            return []
        old, new = self._records_at(fork), self._records_at(f"refs/heads/{branch}")
        return [
            id
            for id, card in changed.items()
            if card
            and not card.missing
            and id in records
            and records[id] == old.get(id) != new.get(id) == record_of(card)
        ]

    def _blob_at(self, commit: str) -> str | None:
        from teamrpc.workspace import git

        root = self._checkout.root
        path = os.path.relpath(os.path.realpath(f"{root}/{self._path}"), root)
        entry = git.output(root, "ls-tree", commit, "--", path).split()
        return entry[2] if entry else None

    def _records_at(self, commit: str) -> Mapping[str, Record]:
        from teamrpc.sources.files.task_file import TaskFile, said
        from teamrpc.sources.files.yaml_nodes import Problem
        from teamrpc.workspace import git

        if not (blob := self._blob_at(commit)):
            return {}
        text = git.readable(git.output(self._checkout.root, "cat-file", "blob", blob))
        try:
            return {id: said(record) for id, record in TaskFile(f"{text}\n".encode()).records.items()}
        except Problem as problem:
            raise _Unreadable(f"it cannot be compared with its copy in {commit}: {problem.message}") from None

    def cut_short(self, card: Card, record: Record, text: bytes, lost_followers: bool) -> str | None:
        """Why the file's last record, which is `text`, may be one that a save has not finished."""
        if re.search(rb"\}[\s,\]]*\Z", text):
            return None
        lost = [
            field
            for field in _RESTRAINTS
            if _is_cut(card.fields.get(field), record.get(field))
            and not re.search(field.replace("_", ".?").encode() + rb" *: *[^\s#].*\n", text, re.IGNORECASE)
        ]
        if lost and lost_followers and not text.endswith((b"\n\n", b"\n\r\n")):
            return f"it seems cut short in {card.id}; restore the rest, or if it is whole, end it with a blank line"
        if lost and self._is_fresh:
            return f"it seems cut short in {card.id}; if it is whole, it counts {_SETTLING}s after the save"
        return None


def _fork(folder: str, branch: str) -> str:
    """The last commit that HEAD has in common with the branch; empty if there is none."""
    from teamrpc.workspace import git

    return git.run(folder, "merge-base", "HEAD", f"refs/heads/{branch}").stdout.strip()


def is_inherited(folder: str, path: str, branch: str | None, own_branch: str) -> bool:
    """Whether the file is only the copy that this branch had when it left `own_branch`, or a detached HEAD's."""
    from teamrpc.workspace import git

    if branch in _TRUNKS or not (fork := _fork(folder, own_branch)):
        return False
    commit = fork if branch else "HEAD"
    if not git.output(folder, "ls-tree", commit, "--", path):
        return not os.path.lexists(f"{folder}/{path}")
    return not git.run(folder, "diff", "--quiet", "--no-ext-diff", commit, "--", path).returncode


def record_of(card: Card) -> Record:
    return cast("Record", {name: value for name, value in {"id": card.id, **editing.values(card)}.items() if value})


def _is_cut(before: object, now: object) -> bool:
    whole, part = (" ".join(each) if isinstance(each, list) else str(each or "") for each in (before, now))
    return whole != part and whole.startswith(part)
