"""What the page asks git about a card's work. It is plumbing, with no merge driver, external diff or textconv.

Every function here waits for git, so it is called in a thread.
"""

import os
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from teamrpc.protocol.results import Card
from teamrpc.workspace import git
from teamrpc.workspace.checkout import Checkout
from teamrpc.workspace.commits import diffs
from teamrpc.workspace.unfinished import card_changes

LARGEST_FILE = 8 << 20
"""Git neither counts nor compares the lines of a larger one."""


class Work(NamedTuple):
    edits: list[diffs.Edit]
    warnings: list[str]


def work_of(root: str, card: Card) -> Work | str:
    """The card's own changes, or a line that says why it has none."""
    found = card_changes.of(Checkout.require(root), card["id"], card["work"])
    if isinstance(found, str):
        return found
    edits = diffs.edits(root, found.old, found.new, renames=True, largest_text=LARGEST_FILE)
    return Work(edits, found.warnings)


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
    listed = git.output(root, *diffs.COMPARE, "--text", f"--unified={context}", *trees, env={"GIT_DIFF_OPTS": ""})
    _, *parts = re.split(r"\ndiff --git a/(\d+) .*", f"\n{listed}")
    found = dict(zip(map(int, parts[::2]), parts[1::2], strict=True))
    return [found.get(number, "") for number in range(len(pairs))]
