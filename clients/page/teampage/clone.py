"""What the page asks git about a card's work. It is plumbing, with no merge driver, external diff or textconv.

Every function here waits for git, so it is called in a thread.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from teamrpc.protocol.results import Card, CardWork
from teamrpc.workspace import git
from teamrpc.workspace.checkout import Checkout
from teamrpc.workspace.commits.diffs import SUBMODULE
from teamrpc.workspace.unfinished import card_changes
from teamshell import overlaps as trial_merges

Overlaps = trial_merges.Found

LARGEST_FILE = 8 << 20
"""Git neither counts nor compares the lines of a larger one."""
_COMPARE = ("diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none")


class Version(NamedTuple):
    path: str
    mode: str
    id: str
    """Of its blob; for a submodule, of its commit."""


class Change(NamedTuple):
    before: Version | None
    after: Version | None
    added: int | None
    """None for a binary file."""
    removed: int | None

    @property
    def path(self) -> str:
        version = self.after or self.before
        assert version
        return version.path

    @property
    def blobs(self) -> tuple[str, str]:
        """Before and after. Each is empty where there is no file."""
        old, new = (each.id if each and each.mode != SUBMODULE else "" for each in (self.before, self.after))
        return old, new


class Work(NamedTuple):
    old: str
    new: str
    changes: list[Change]
    warnings: list[str]


def work_of(root: str, card: Card) -> Work | str:
    """The card's own changes, or a line that says why it has none."""
    found = card_changes.of(Checkout.require(root), card["id"], card["work"])
    if isinstance(found, str):
        return found
    limit = ("-c", f"core.bigFileThreshold={LARGEST_FILE}")
    listed = git.output(root, *limit, *_COMPARE, "-z", "--raw", "--numstat", "--find-renames", found.old, found.new)
    return Work(found.old, found.new, [*_changes(listed.split("\0")[:-1])], found.warnings)


def _changes(fields: list[str]) -> Iterator[Change]:
    """Git lists every file's modes and ids first, and then every file's counts."""
    rest, versions = iter(fields), list[tuple[Version | None, Version | None]]()
    for field in rest:
        if field.startswith(":"):
            old_mode, new_mode, old_id, new_id, status = field[1:].split()
            old_path = next(rest)
            new_path = next(rest) if status.startswith("R") else old_path
            before, after = Version(old_path, old_mode, old_id), Version(new_path, new_mode, new_id)
            versions.append((None if status == "A" else before, None if status == "D" else after))
            continue
        added, removed, path = field.split("\t", 2)
        if not path:  # A rename's two paths follow.
            next(rest), next(rest)
        yield Change(*versions.pop(0), *((None, None) if added == "-" else (int(added), int(removed))))


def texts(root: str, blobs: Iterable[str]) -> dict[str, str]:
    listed = os.fsencode(git.run(root, "cat-file", "--batch", input=git.lines(filter(None, blobs))).stdout)
    found, start = {}, 0
    while header := re.compile(rb"(\w+) blob (\d+)\n").match(listed, start):
        end = header.end() + int(header[2])
        found[header[1].decode()], start = os.fsdecode(listed[header.end() : end]), end + 1
    return found


def marked_generated(root: str, paths: Iterable[str]) -> set[str]:
    """By this checkout's attributes and not the card's, so that work cannot fold itself away."""
    names = "".join(f"{path}\0" for path in paths)
    fields = git.output(root, "check-attr", "-z", "--stdin", "linguist-generated", input=names).split("\0")
    return {path for path, value in zip(fields[::3], fields[2::3], strict=False) if value in ("set", "true")}


def patches(root: str, pairs: Sequence[tuple[str, str]], context: int) -> list[str]:
    """The hunks between each pair of blobs, whatever those hold.

    They are compared as two trees of numbered files, so that no file's name or attributes bear on the result.
    """
    trees = []
    for side in (0, 1):
        entries = (f"100644 blob {pair[side]}\t{number}\n" for number, pair in enumerate(pairs) if pair[side])
        trees.append(git.output(root, "mktree", input="".join(entries)))
    listed = git.output(root, *_COMPARE, "--text", f"--unified={context}", *trees, env={"GIT_DIFF_OPTS": ""})
    _, *parts = re.split(r"\ndiff --git a/(\d+) .*", f"\n{listed}")
    found = dict(zip(map(int, parts[::2]), parts[1::2], strict=True))
    return [found.get(number, "") for number in range(len(pairs))]


def overlaps(root: str, cards: Sequence[CardWork]) -> Overlaps:
    return trial_merges.find(Checkout.require(root), cards, with_drivers=False)
