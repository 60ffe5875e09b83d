"""What became of a commit that its author has amended or rebased."""

import re
from typing import NamedTuple

from teamrpc.workspace.landed import changes, objects
from teamrpc.workspace.landed.changes import Work
from teamrpc.workspace.landed.history import History

_REBASED = re.compile(r"(?:rebase|pull)[^:]*: \S+ onto ([0-9a-f]+)")


class _Commit(NamedTuple):
    id: str
    parents: str
    authored: str
    """Who wrote it and when, which an amend and a rebase keep."""
    subject: str
    is_copy: bool
    """Whether it was committed later than it was written."""


def new_form(history: History, work: Work, branch: str, head: str) -> Work | None:
    """The commits on `branch` that now stand for the work, if there are any and they change something.

    The reflog says how each tip was made. Dates alone would not do: two cards' commits can share a second.
    """
    folder = history.folder
    start = changes.stacked_on(history, work) or history.fork(work.commit)
    if not start:
        return None
    form = Work(work.commit, start)
    listed = objects.ask(folder, "log", "-g", "--no-show-signature", "--format=%H %gs", f"refs/heads/{branch}", "--")
    moves = [(line.partition(" ")[0], line.partition(" ")[2]) for line in reversed(listed.split("\n")) if line]
    tips = [tip for tip, _ in moves]
    if work.commit in tips:
        for index in range(tips.index(work.commit) + 1, len(moves)):
            form = _after_move(folder, form, tips[index - 1], *moves[index]) or form
            # An amend can be taken back, by a reset to the commit as it was.
            form = Work(work.commit, start) if tips[index] == work.commit else form
    else:
        ours = {(each.authored, each.subject) for each in _commits(folder, work.commit, start)}
        new = _commits(folder, head, work.commit)
        form = _span([each for each in new if each.is_copy and (each.authored, each.subject) in ours]) or form
    if form.commit == work.commit or _commits(folder, form.commit, head):
        return None
    trees = objects.ask(folder, "rev-parse", f"{form.start}^{{tree}}", f"{form.commit}^{{tree}}").split()
    return form if trees[0] != trees[1] else None


def _after_move(folder: str, form: Work, old_tip: str, tip: str, how: str) -> Work | None:
    """The work's form after one move of its branch, if that move rewrote it."""
    assert form.start
    if how.startswith("commit (amend)"):
        return Work(tip, form.start) if old_tip == form.commit else None
    rebased = _REBASED.fullmatch(how)
    if not rebased:
        return None
    ours = {each.authored for each in _commits(folder, form.commit, form.start)}
    onto = rebased[1]
    others = {(each.authored, each.subject) for each in _commits(folder, old_tip, form.commit, onto)}
    new = _commits(folder, tip, onto, form.commit)
    return _span([each for each in new if each.authored in ours and (each.authored, each.subject) not in others])


def _span(commits: list[_Commit]) -> Work | None:
    """The work that these commits, newest first, make up."""
    return Work(commits[0].id, commits[-1].parents.split()[0]) if commits and commits[-1].parents else None


def _commits(folder: str, tip: str, *without: str) -> list[_Commit]:
    options = ["--topo-order", "--format=%P%x00%ae%x00%at%x00%ct%x00%s", tip, *(f"^{each}" for each in without), "--"]
    lines = objects.ask(folder, "rev-list", *options).split("\n")
    found = []
    for header, line in zip(lines[::2], lines[1::2], strict=False):
        parents, author, written, committed, subject = line.split("\0")
        found.append(_Commit(header.split()[1], parents, f"{author} {written}", subject, written != committed))
    return found
