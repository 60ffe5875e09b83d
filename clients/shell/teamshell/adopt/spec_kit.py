"""One feature's tasks.md from spec-kit. Each phase becomes a parent, and the order that the file implies, blockers."""

import re

from teamrpc.protocol.backlogs import Record
from teamshell.adopt import depends_on, plans
from teamshell.adopt.outline import Node, Outline
from teamshell.adopt.reading import BadSource, Reading, Source

_TASK = re.compile(r"[*`\[]*(T\d+(?:\.\d+)*[a-z]?)\b[*`\]:.]*(?:\s+[-–—](?=\s))?\s*")
_TAG = re.compile(r"[*`]*\[(P|US\d+(?:[,/ ]+US\d+)*)\][*`]*\s*")
_PHASE = re.compile(r"\W*phase +(\d+(?:\.\d+)*[a-z]?|N)\b", re.I)
_STORY = re.compile(r"user story|\bUS\d", re.I)
_PRIORITY = re.compile(r"\(Priority:? *(P\d)\)", re.I)


def read(source: Source) -> Reading:
    outline, reading = Outline(source.resolved_text()), Reading()
    # With no phases to tell tasks from a closing checklist, every checkbox is a task.
    cards = _cards(outline.root, in_phase=not any(_PHASE.match(node.title) for node in outline.root.below()))
    if not cards:
        raise BadSource("looks like Markdown, but has no task such as `- [ ] T001 …`")
    found = plans.records(source, outline, cards, reading)
    parallel = {record["ref"] for node, record in found.items() if _read_title(node, record)}
    depends_on.link(found, plans.context(outline, found))
    groups: dict[str, list[Record]] = {}
    for node, record in found.items():
        # Tasks that are written as headings have no [P] marks, so their order says nothing.
        if (node.is_item or _PHASE.match(node.title)) and record["state"] != "cancelled":
            groups.setdefault(record["parent"], []).append(record)
    for group in groups.values():
        _imply_order(group, parallel)
    priority = ""
    for phase in reversed(groups.get("", [])):  # What a story waits on is as urgent as the story.
        priority = phase["priority"] = phase.get("priority") or priority
    plans.share_context(source, outline, found, reading)
    number = re.match(r"\d+", source.folder_name)
    return reading.add("spec-kit", source, number[0] if number else source.folder_name, list(found.values()))


def _cards(above: Node, in_phase: bool) -> set[Node]:
    """The tasks, and the phases that have some. Under a task, a checkbox with no id is one of its criteria."""
    cards: set[Node] = set()
    for node in above.children:
        has_id = bool(_TASK.match(node.title.lstrip("~"))) and (node.box is not None or not node.is_item)
        if has_id or (in_phase and node.box is not None and not plans.is_criterion(node)):
            cards |= {node, *_cards(node, in_phase=False)}
        else:
            is_phase = not node.is_item and bool(_PHASE.match(node.title))
            below = _cards(node, in_phase or is_phase)
            cards |= below | ({node} if is_phase and below else set())
    return cards


def _read_title(node: Node, record: Record) -> bool:
    """Take the id, the stories and the priority out of the title. Returns whether it may run beside its neighbours."""
    title, tags = record["title"].replace("~~", ""), list[str]()
    if not node.is_item and (phase := _PHASE.match(title)):
        record["id"] = f"phase-{phase[1]}"
        record["priority"] = "".join(_PRIORITY.findall(title)[:1]).upper()
        return bool(_STORY.search(title))
    if task := _TASK.match(title):
        record["id"], title = task[1], title[task.end() :]
    while tag := _TAG.match(title):
        tags, title = [*tags, *re.findall(r"\w+", tag[1])], title[tag.end() :]
    record["title"], record["labels"] = title, [tag for tag in tags if tag != "P"]
    return "P" in tags


def _imply_order(siblings: list[Record], parallel: set[str]) -> None:
    """A serial task waits for all before it, and a parallel one for the last serial one.

    A task that names blockers among its siblings waits for just those.
    """
    places = {record["ref"]: place for place, record in enumerate(siblings)}
    last_serial: list[str] = []
    loose_ends: dict[str, None] = {}  # the tasks that nothing waits for yet
    for place, record in enumerate(siblings):
        ref, stated = record["ref"], [places[each] for each in record["blocked_by"] if each in places]
        if stated and max(stated) > place:
            continue  # If later ones waited for it, that would be a cycle.
        if not stated:
            record["blocked_by"] += list(last_serial if ref in parallel else loose_ends)
        for blocker in record["blocked_by"]:
            loose_ends.pop(blocker, None)
        loose_ends[ref] = None
        if ref not in parallel:
            last_serial = [ref]
