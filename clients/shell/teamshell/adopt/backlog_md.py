"""A Backlog.md folder: a Markdown file for each task, with its fields in YAML front matter."""

import os
import re
from collections.abc import Iterator, Mapping

import yaml

from teamrpc.protocol.backlogs import Comment, Record, State
from teamshell.adopt.reading import BadSource, Reading, Source, description, notable, state_of, text_of, texts_of

FOLDERS = ("tasks", "completed", "drafts", "archive")
"""Where an id is used twice, links mean the task in the earlier folder."""
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)---[ \t]*(?:\n|\Z)", re.S)
_USED = {"id", "title", "priority", "labels", "milestone", "dependencies", "parent_task_id", "parent", "ordinal"}
_BOOKKEEPING = {"created_date", "updated_date", "completed_date"}
_COMMENTS = re.compile(r"(?:^## Comments\s*)?<!-- COMMENTS:BEGIN -->(.*?)<!-- COMMENTS:END -->", re.S | re.M)
_MARKER = re.compile(r"^<!-- [A-Z_:]+:(?:BEGIN|END) -->[ \t]*\n?", re.M)
_Fields = Mapping[str, object]


def read(source: Source) -> Reading:
    reading = Reading()
    config = _fields((source / "config.yml").text()) if os.path.isfile(f"{source.path}/config.yml") else {}
    prefix = text_of(config.get("task_prefix")).lower() or "task"
    last_status = "".join(texts_of(config.get("statuses"))[1:][-1:])
    milestones = {
        text_of(fields.get("id")): text_of(fields.get("title"))
        for _, fields, _ in _files(source / "milestones", Reading())
    }
    found = []
    for folder in FOLDERS:
        for file, fields, body in _files(source / folder, reading):
            id, status = text_of(fields.get("id")), text_of(fields.get("status"))
            if not id or file.folder_name == "milestones":
                reading.skip(file.name, "it is a milestone, not a task" if id else "its front matter has no id")
                continue
            blocked_by = [_ref(each, prefix) for each in _listed(fields.get("dependencies"))]
            state, why = _state(folder, status, last_status, bool(blocked_by))
            milestone, rest = (
                text_of(fields.get("milestone")),
                {**fields, "status": state == "open" and notable(status)},
            )
            text = re.sub(r"\A\s*## Description *$", "", _MARKER.sub("", _COMMENTS.sub("", body)), flags=re.M).strip()
            record: Record = {
                "where": file.name,
                "ref": _ref(id, prefix),
                "id": id,
                "title": text_of(fields.get("title")),
                "state": state,
                "why": why,
                "description": description(text, rest, _USED | _BOOKKEEPING),
                "priority": text_of(fields.get("priority")),
                "milestone": milestones.get(milestone, milestone),
                "labels": texts_of(fields.get("labels")),
                "parent": _ref(text_of(fields.get("parent_task_id") or fields.get("parent")), prefix),
                "blocked_by": blocked_by,
                "comments": [comment for block in _COMMENTS.findall(body) for comment in _comments(block)],
            }
            found.append((_order(folder, text_of(fields.get("ordinal")), record["ref"]), record))
    records = [record for _, record in sorted(found, key=lambda each: each[0])]
    return reading.add("Backlog.md", source, os.path.basename(source.path), records)


def _files(folder: Source, reading: Reading) -> Iterator[tuple[Source, _Fields, str]]:
    """Each Markdown file in or below the folder, with its front matter and its body."""

    def unlisted(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            reading.skip(folder.name + error.filename.removeprefix(folder.path), f"it cannot be read: {error.strerror}")

    for inner, _, names in sorted(os.walk(folder.path, onerror=unlisted)):
        for name in sorted(name for name in names if name.lower().endswith(".md")):
            file = folder / f"{inner}/{name}".removeprefix(f"{folder.path}/")
            try:
                if not (front := _FRONT_MATTER.match(text := file.resolved_text())):
                    raise BadSource("has no front matter, so it is not a task")
            except BadSource as fault:
                reading.skip(file.name, f"it {fault}")
            else:
                yield file, _fields(front[1]), text[front.end() :]


def _mapping(text: str) -> _Fields | None:
    try:
        found = yaml.load(text, yaml.CBaseLoader)  # Every scalar stays text, so `1.10` is not `1.1`.
    except (yaml.YAMLError, UnicodeError, RecursionError):
        return None
    if not isinstance(found, dict):
        return None
    return {key.lower(): value for key, value in found.items() if value not in ("null", "~")}


def _fields(text: str) -> _Fields:
    """Backlog.md accepts some invalid YAML, such as `assignee: @sam`. A key that YAML rejects is read as typed."""
    if (whole := _mapping(text)) is not None:
        return whole
    fields: dict[str, object] = {}
    for entry, key, value in re.findall(r"^(([\w-]+):(.*(?:\n[ \t-].*|\n(?=\n))*))", text, re.M):
        items = re.findall(r"^\s*- +(.*)", value, re.M)
        if flow := re.fullmatch(r"\s*\[([^]]*)\]\s*", value):
            items = flow[1].split(",")
        fields |= _mapping(entry) or {key.lower(): [item.strip(" '\"") for item in items] or value.strip()}
    return fields


def _listed(value: object) -> list[str]:
    return [word for text in texts_of(value) for word in text.replace(",", " ").split()]


def _ref(id: str, prefix: str) -> str:
    """`BACK-07`, `back-7`, `task-7` and `7` are one task: links keep their spelling when the prefix changes."""
    numbered = re.fullmatch(rf"(?:(?:task|{re.escape(prefix)})-)?([0-9.]+)", id.lower())
    return f"{prefix}-{re.sub(r'(?<![0-9])0+(?=[0-9])', '', numbered[1])}" if numbered else id.lower()


def _state(folder: str, status: str, last_status: str, has_blockers: bool) -> tuple[State, str]:
    """Statuses are free text. The last one in the configuration is the board's column for what is finished."""
    state = state_of(status, has_blockers)
    if state == "open" and last_status and status.lower() == last_status.lower() and notable(status):
        state = "done"
    if state in ("done", "cancelled"):
        return state, status
    by_folder: dict[str, tuple[State, str]] = {
        "completed": ("done", "completed"),
        "drafts": ("deferred", "a draft"),
        "archive": ("excluded", "archived"),
    }
    return by_folder.get(folder, (state, status))


def _order(folder: str, ordinal: str, ref: str) -> tuple[int, float, str]:
    place = float(ordinal) if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", ordinal) else float("inf")
    return FOLDERS.index(folder), place, re.sub("[0-9]+", lambda number: number[0].zfill(12), ref)


def _comments(block: str) -> Iterator[Comment]:
    """Each is a head of `key: value` lines, and then a text between two `---` lines."""
    pieces = re.split(r"^---[ \t]*$", _MARKER.sub("", block), flags=re.M)
    for head, text in zip(pieces[::2], pieces[1::2], strict=False):
        fields = dict(re.findall(r"^(\w+): *(.*?) *$", head, re.M))
        yield {"text": text.strip(), "author": fields.get("author", ""), "at": fields.get("created", "")}
    if len(pieces) % 2 and pieces[-1].strip():
        yield {"text": pieces[-1].strip(), "author": "", "at": ""}
