"""Which backlogs a folder holds, and which reader a file needs."""

import os
import re
from collections.abc import Callable
from glob import glob

from teamrpc.workspace import git
from teamshell.adopt import backlog_md, beads, checklist, spec_kit, task_master
from teamshell.adopt.reading import BadSource, Reading, Source

Reader = Callable[[Source], Reading]

_USUAL_FILES = (
    *(".beads/issues.jsonl", "issues.jsonl"),
    *(".taskmaster/tasks/tasks.json", "tasks/tasks.json", "tasks.json"),
    *("specs/*/tasks.md", "[0-9]*/tasks.md", "tasks.md"),
)
_OPEN_TASK = re.compile(r"^(?:[ \t]*(?:[-*+]|\d+[.)]) +\[ \] |(?:#+ \**|\*\*)Task 1\b)", re.M)
_BOX = re.compile(r"^[ \t]*(?:[-*+]|\d+[.)])[ \t]+\[[ xX]\]\s", re.M)
_EXPORT = re.compile(r'\{"type": ?"board"')
_SPEC_KIT_TASK = re.compile(r"^(?:[ \t]*[-*+]\s+\[.?\]|#+)\s+[*`\[]*T\d{3}", re.M)
_OTHER_FORMATS = {
    r"%PDF": "a PDF",
    r"PK\x03\x04": "a zip archive or an office document",
    r"SQLite format": "a database; for one of beads, adopt what `bd export` writes",
    r"[^\0]{0,200}\0": "a binary file",
    _EXPORT.pattern: "an export of a board, which `team import` reads",
    r'\s*(\{|\[\s*[{"\d]|\[\])': "JSON, but is neither a beads export nor task-master's tasks.json",
    r"\s*<(?!!--|details|h\d|p\b|div|img|a\b)": "HTML or XML",
    r"(?:(?:#.*|---|tasks:)? *\n)* *- +(?:id|title):": "a task file, which the team file names as tasks.path",
    r"(?![-*+#]|\d+[.)] )[^\n,;\t]{1,30}([,;\t])(?! )[^\n]*\n[^\n]*\1": "a table, such as CSV",
}


def _is_backlog_md(folder: str) -> bool:
    has_config = os.path.isfile(f"{folder}/config.yml")
    names = [name for name in backlog_md.FOLDERS if os.path.isdir(f"{folder}/{name}")]
    return bool(names) and (has_config or os.path.basename(folder).lstrip(".") == "backlog")


def reader_of(source: Source) -> Reader:
    """Choose by what the file holds, since an export or a plan can have any name."""
    if os.path.isdir(source.path):
        return backlog_md.read
    text = source.text()
    if not text.strip():
        raise BadSource("is empty")
    is_json_lines = source.path.endswith(".jsonl")
    is_object = is_json_lines or text.lstrip().startswith("{")
    if is_object and not is_json_lines and re.search(r'"tasks"\s*:\s*\[', text):
        return task_master.read
    if is_object and re.search(r'^[ \t]*\{(?=.*"id"\s*:)(?=.*"title"\s*:)', text, re.M) and not _EXPORT.match(text):
        return beads.read
    if is_object or not _BOX.search(text):
        for pattern, looks in _OTHER_FORMATS.items():
            if re.match(pattern, text):
                raise BadSource(f"looks like {looks}")
    if source.folder_name in backlog_md.FOLDERS and _is_backlog_md(os.path.dirname(os.path.dirname(source.path))):
        raise BadSource("looks like one task of Backlog.md; name the whole backlog's folder")
    return spec_kit.read if _SPEC_KIT_TASK.search(text) else checklist.read


def in_folder(folder: Source) -> list[Source]:
    """The backlogs that lie where their tools keep them, in or below the folder."""
    above = Source(os.path.dirname(folder.path), os.path.dirname(folder.name) or ".")
    if os.path.basename(folder.path) in backlog_md.FOLDERS and _is_backlog_md(above.path):
        return [above]
    if _is_backlog_md(folder.path):
        return [folder]
    files = [folder / name for pattern in _USUAL_FILES for name in sorted(glob(pattern, root_dir=folder.path))]
    return files + [folder / name for name in ("backlog", ".backlog") if _is_backlog_md(f"{folder.path}/{name}")]


def in_repository(root: Source) -> list[Source]:
    """What `in_folder` finds, also in a monorepo's projects, and each Markdown file with an open box or a "Task 1"."""
    names = git.output(root.path, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
    projects = {found[1] for name in names if (found := re.match(r"(.+?)/(\.beads|\.taskmaster|backlog|specs)/", name))}
    usual = [source for folder in (root, *(root / name for name in sorted(projects))) for source in in_folder(folder)]
    covered = tuple(f"{source.name}/" for source in usual)
    # Hidden folders hold templates, such as those for pull requests, but agents keep their plans there too.
    markdown = [
        root / name
        for name in sorted(set(names))
        if name.lower().endswith(".md")
        and not f"{name}/".startswith(covered)
        and not re.search(r"template|(^|/)(checklists|commands|prompts|skills)/", name, re.I)
    ]
    return usual + [source for source in markdown if _has_open_task(source)]


def _has_open_task(source: Source) -> bool:
    try:
        return bool(_OPEN_TASK.search(source.text()))
    except BadSource:
        return False
