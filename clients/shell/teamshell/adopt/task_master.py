"""task-master's tasks.json. Each tag is a backlog of its own, since ids start again in each."""

import json
from collections.abc import Iterator

from teamrpc.protocol.backlogs import Record
from teamrpc.protocol.text import quoted
from teamshell.adopt.reading import (
    BadSource,
    Reading,
    Source,
    description,
    list_of,
    notable,
    state_of,
    text_of,
    texts_of,
)

_USED = {"id", "title", "description", "priority", "labels", "dependencies", "subtasks"}
_BOOKKEEPING = {"createdAt", "updatedAt", "parentId", "parentTaskId", "parentTask", "isSubtask", "previousStatus"}


def read(source: Source) -> Reading:
    try:
        document = json.loads(source.text())
    except (ValueError, RecursionError) as error:
        raise BadSource(f"looks like JSON, but is not valid: {error}") from None
    tags = document if isinstance(document, dict) else {}
    if isinstance(tags.get("tasks"), list):  # from before there were tags
        tags = {"master": tags}
    reading = Reading()
    # `master` comes first, so that it is the one to keep its ids.
    for tag in sorted(tags, key=lambda tag: tag != "master"):
        where = f"{source.name}, tag {tag}"
        if isinstance(tags[tag], dict) and isinstance(tasks := tags[tag].get("tasks"), list):
            reading.add("task-master", source, tag, list(_records(tasks, "", where, reading)), part=tag)
        else:
            reading.skip(where, "it has no list of tasks")
    if not reading.backlogs:
        raise BadSource("looks like JSON, but has no list of `tasks`")
    return reading


def _records(tasks: list[object], parent: str, tag: str, reading: Reading, parent_ref: str = "") -> Iterator[Record]:
    siblings = {text_of(task.get("id")) for task in tasks if isinstance(task, dict)}
    seen: set[str] = set()
    for place, task in enumerate(tasks, 1):
        unnamed = f"{tag}, {f'task {parent}, ' if parent else ''}entry {place}"
        if not isinstance(task, dict):
            reading.skip(unnamed, f"it is not an object: {quoted(text_of(task))}")
            continue
        own = text_of(task.get("id"))
        id = f"{parent}.{own}" if parent and own and "." not in own else own
        # Subtasks need a name for their own parent, also where its id is missing or repeated.
        ref = id if id and id not in seen else unnamed
        seen.add(id)
        # In a subtask, a bare number is a sibling if there is one, and otherwise a task.
        blocked_by = [
            f"{parent}.{each}" if parent and each in siblings and each != own and "." not in each else each
            for each in texts_of(task.get("dependencies"))
        ]
        status = text_of(task.get("status"))
        rest = {**task, "status": notable(status)}
        yield {
            "where": f"{tag}, task {id}" if ref == id else unnamed,
            "ref": ref,
            "id": id,
            "title": text_of(task.get("title")),
            "state": state_of(status, bool(blocked_by)),
            "why": status,
            "description": description(text_of(task.get("description")), rest, _USED | _BOOKKEEPING),
            "priority": text_of(task.get("priority")),
            "labels": texts_of(task.get("labels")),
            "parent": parent_ref,
            "blocked_by": blocked_by,
        }
        yield from _records(list_of(task.get("subtasks")), id, tag, reading, ref)
