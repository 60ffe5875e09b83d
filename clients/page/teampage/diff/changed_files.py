"""The files of a card's work as they are shown: which are opened, which are summarised, and when they get colour."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from markupsafe import Markup

from teampage.diff import clone, code_html, hunks, syntax
from teampage.diff.hunks import Hunk
from teamrpc.protocol.refusal import Refusal
from teamrpc.workspace import git
from teamrpc.workspace.commits.diffs import KINDS, Edit

_MOST_LISTED = 2000
_CONTEXT = 3
# What is shown without being asked for.
_MOST_FILES, _MOST_LINES, _LARGEST, _LONGEST_LINE = 300, 6000, 1 << 20, 2000
_MOST_LINES_ASKED_FOR = 30_000
_MOST_LINES_COLOURED_AT_ONCE = 1000
"""A longer diff opens without colour, and the browser asks for each file's as it comes into sight."""
_GENERATED = re.compile(
    r"(\.lock|\.lockb|-lock\.json|-lock\.yaml|(^|/)go\.sum|\.min\.(js|css)|\.(js|css)\.map|\.pb\.go|_pb2\.py)\Z"
)


@dataclass
class File:
    path: str
    blobs: tuple[str, str]
    hunks: list[Hunk] = field(default_factory=list)
    html: Markup = field(default_factory=Markup)
    is_coloured: bool = False

    @property
    def last_lines(self) -> tuple[int, int]:
        """How far down the old and the new version lines are shown. An unchanged line counts as the new version's."""
        lines = [line for hunk in self.hunks for line in hunk.lines]
        old = max((line.old or 0 for line in lines if not line.new), default=0)
        return old, max((line.new or 0 for line in lines), default=0)


@dataclass
class Listed:
    edit: Edit
    file: File
    sizes: list[int]
    """In bytes, of the versions that it has."""
    folded: str = ""
    """Why its lines are not shown."""

    @property
    def facts(self) -> list[str]:
        """What has changed besides its lines."""
        before, after = self.edit.before, self.edit.after
        old, new = (KINDS.get(each.mode, each.mode) if each else "" for each in (before, after))
        if not (before and after):
            return [f"new {new}" if after else f"deleted {old}"]
        kind = [f"{old} → {new}"] if old != new else [] if new in ("file", "executable") else [new]
        return ["renamed", *kind] if self.edit.old_path != self.edit.path else kind

    @property
    def can_be_opened(self) -> bool:
        return max(self.sizes, default=0) <= clone.LARGEST_FILE

    @property
    def adds_hidden_characters(self) -> bool:
        return code_html.adds_hidden_characters(self.file.hunks)


def listed(root: str, edits: Sequence[Edit]) -> list[Listed]:
    edits = edits[:_MOST_LISTED]
    sizes = git.blob_sizes(root, {id for edit in edits for id in edit.blobs})
    generated = clone.marked_generated(root, (edit.path for edit in edits))
    found = [
        Listed(each, File(each.path, each.blobs), [sizes[id] for id in each.blobs if id in sizes]) for each in edits
    ]
    opened: list[Listed] = []
    room = _MOST_LINES
    for each in found:
        if each.file.blobs[0] == each.file.blobs[1]:
            continue
        length = (each.edit.added or 0) + (each.edit.removed or 0)
        each.folded = _why_folded(each, length, each.file.path in generated)
        if not each.folded and (length > room or len(opened) == _MOST_FILES):
            each.folded = "Left closed, since the diff is long"
        if not each.folded:
            opened.append(each)
            room -= length
    _read(root, [each.file for each in opened], _CONTEXT)
    for each in opened:
        if _has_long_lines(each.file):
            each.folded, each.file.hunks = "It has very long lines", []
    files = [each.file for each in opened if each.file.hunks]
    _render(root, files, with_colour=sum(max(file.last_lines) for file in files) <= _MOST_LINES_COLOURED_AT_ONCE)
    return found


def opened(root: str, path: str, blobs: tuple[str, str], whole: bool) -> Markup:
    """One file's lines, in colour."""
    sizes = git.blob_sizes(root, blobs)
    if any(id and id not in sizes for id in blobs):
        raise Refusal("diff.unseen", "this clone no longer has that version of the file", "reload the page")
    file, largest = File(path, blobs), max(sizes.values(), default=0)
    if largest <= clone.LARGEST_FILE:
        _read(root, [file], clone.LARGEST_FILE if whole else _CONTEXT)
    if largest > clone.LARGEST_FILE or sum(len(hunk.lines) for hunk in file.hunks) > _MOST_LINES_ASKED_FOR:
        raise Refusal("page.action", "that is too much to show here", "read it with team diff")
    _render(root, [file], with_colour=largest <= _LARGEST and not _has_long_lines(file))
    return file.html


def _why_folded(each: Listed, length: int, is_marked_generated: bool) -> str:
    if max(each.sizes, default=0) > clone.LARGEST_FILE:
        return "Too large to show here"
    if each.edit.added is None:
        return "A binary file"
    if is_marked_generated or _GENERATED.search(each.file.path):
        return "A generated file"
    return "A large file" if length > _MOST_LINES or max(each.sizes, default=0) > _LARGEST else ""


def _has_long_lines(file: File) -> bool:
    return any(len(line.text) > _LONGEST_LINE for hunk in file.hunks for line in hunk.lines)


def _read(root: str, files: Sequence[File], context: int) -> None:
    for file, patch in zip(files, clone.patches(root, [file.blobs for file in files], context), strict=True):
        file.hunks = hunks.read(patch)


def _render(root: str, files: Sequence[File], with_colour: bool) -> None:
    colours = iter(_colours(root, files) if with_colour and files else ())
    for file in files:
        file.html, file.is_coloured = code_html.lines(file.hunks, next(colours, ()), next(colours, ())), with_colour


def _colours(root: str, files: Sequence[File]) -> list[list[syntax.Spans]]:
    """Of each file's old and new version. A lexer starts at the top, since a hunk may begin inside a string."""
    texts = clone.texts(root, {id for file in files for id in file.blobs})
    sides = [(file.path, id, last) for file in files for id, last in zip(file.blobs, file.last_lines, strict=True)]
    return syntax.colours([(path, texts.get(id, ""), last) for path, id, last in sides])
