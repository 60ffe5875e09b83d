"""A beads export: JSON Lines, with an issue on each."""

import json
import time
from collections.abc import Mapping

from teamrpc.protocol import times
from teamrpc.protocol.backlogs import Comment, Record, State
from teamrpc.protocol.text import quoted
from teamshell.adopt.reading import Reading, Source, description, list_of, notable, state_of, text_of, texts_of

_BLOCKING = ("blocks", "conditional-blocks", "waits-for")
_NOT_WORK = ("message", "molecule", "gate", "event", "agent", "role", "rig", "convoy")
_USED = {"_type", "id", "title", "description", "priority", "labels", "parent", "dependencies", "comments"}
_BOOKKEEPING = {
    *("created_at", "created_by", "updated_at", "closed_at", "content_hash", "source_repo"),
    *("dependency_count", "dependent_count", "comment_count"),
}
_Issue = Mapping[str, object]


def read(source: Source) -> Reading:
    reading = Reading()
    issues: dict[str, tuple[str, _Issue]] = {}
    for number, line in enumerate(source.text().split("\n"), 1):
        where = f"{source.name}:{number}"
        try:
            issue = json.loads(line) if line.strip() else None
        except (ValueError, RecursionError):
            is_conflict = line.startswith(("<<<<<<<", "=======", ">>>>>>>"))
            reading.skip(where, "it is the marker of a merge conflict" if is_conflict else "it is not valid JSON")
            continue
        if not isinstance(issue, dict):
            if line.strip():
                reading.skip(where, "it is not a JSON object")
        elif issue.get("_type", "issue") != "issue":
            reading.skip(where, f"it is a {text_of(issue['_type'])}, not an issue: {quoted(text_of(issue.get('key')))}")
        elif not (id := text_of(issue.get("id"))):
            reading.skip(where, f"it has no id: {quoted(text_of(issue.get('title')))}")
        elif id in issues:
            # A merge leaves both sides' lines for one issue.
            older, issues[id] = sorted((issues[id], (where, issue)), key=lambda each: _time(each[1].get("updated_at")))
            reading.skip(older[0], f"{id} is repeated, and {issues[id][0]} is the later version")
        else:
            issues[id] = where, issue
    return reading.add("beads", source, "beads", [_record(id, *found, reading) for id, found in issues.items()])


def _time(value: object) -> float:
    try:
        return times.typed_moment(text_of(value))
    except (ValueError, OverflowError):
        return 0


def _record(id: str, where: str, issue: _Issue, reading: Reading) -> Record:
    links: dict[str, list[str]] = {"parent-child": texts_of(issue.get("parent"))}
    for link in list_of(issue.get("dependencies")):
        if isinstance(link, dict) and (target := text_of(link.get("depends_on_id"))):
            links.setdefault(text_of(link.get("type")) or "blocks", []).append(target)
        else:
            reading.skip(where, f"{id} has a dependency with no depends_on_id: {quoted(text_of(link))}")
    parent, *other_parents = dict.fromkeys(links.pop("parent-child")) or [""]
    for other in other_parents:
        reading.skip(where, f"{id} is also a child of {other}, and a card has one parent")
    blocked_by = [target for kind in _BLOCKING for target in links.pop(kind, ())]
    state, why = _state(issue, bool(blocked_by))
    priority, kind = text_of(issue.get("priority")), text_of(issue.get("issue_type")).lower()
    rest = {**issue, **links, "status": notable(text_of(issue.get("status"))), "issue_type": kind != "task" and kind}
    return {
        "where": where,
        "ref": id,
        "id": id,
        "title": text_of(issue.get("title")),
        "state": state,
        "why": why,
        "description": description(text_of(issue.get("description")), rest, _USED | _BOOKKEEPING),
        "priority": f"P{priority}" if priority.isdigit() else priority,
        "labels": texts_of(issue.get("labels")),
        "parent": parent,
        "blocked_by": blocked_by,
        "comments": [_comment(each) for each in list_of(issue.get("comments"))],
    }


def _state(issue: _Issue, has_blockers: bool) -> tuple[State, str]:
    status, kind = text_of(issue.get("status")), text_of(issue.get("issue_type"))
    if status.lower() == "tombstone":
        return "excluded", "deleted"
    if issue.get("ephemeral") or issue.get("wisp"):
        return "excluded", "ephemeral"
    if issue.get("is_template"):
        return "excluded", "a template"
    if kind.lower() in _NOT_WORK:
        return "excluded", f"of the type {kind}"
    state = state_of(status, has_blockers)
    if state == "open" and _time(issue.get("defer_until")) > time.time():
        return "deferred", f"deferred until {text_of(issue['defer_until'])[:10]}"
    return ("deferred", "pinned") if state == "open" and issue.get("pinned") else (state, status)


def _comment(given: object) -> Comment:
    fields = given if isinstance(given, dict) and "text" in given else {"text": given}
    return {
        "text": text_of(fields["text"]),
        "author": text_of(fields.get("author")),
        "at": text_of(fields.get("created_at")),
    }
