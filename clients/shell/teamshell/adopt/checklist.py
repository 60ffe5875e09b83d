"""Any Markdown checklist or plan: which of its headings and items are tasks, and in what order they come."""

import os
import re

from teamrpc.protocol.backlogs import Record
from teamshell.adopt import depends_on, plans
from teamshell.adopt.outline import Node, Outline
from teamshell.adopt.reading import BadSource, Reading, Source

_TASK = re.compile(r"\W*((?i:task) +\d|(T|[A-Z]+-)\d+\**( [-–—] |[:.)] ))")
"""`Task 1`, `T1:` or `API-1:`."""
_STEP = re.compile(r"\W*step +\d", re.I)
_PHASE = re.compile(r"\W*(phase|stage) +\d", re.I)
_NUMBER = re.compile(r"\W*\d+([.):]|(\.\d+)+\.?) ")
_LIST_OF_TASKS = re.compile(r"[\W\d]*(implementation )?(tasks|steps|task list|task breakdown)\W*", re.I)
_BACKGROUND = re.compile(
    r"[\W\d]*(context|background|overview|summary|goals?|requirements|assumptions|(design |key )?decisions|notes"
    r"|risks( (and|&) mitigations?)?|open questions|verification|references)\W*",
    re.I,
)
_STATES_AN_ORDER = re.compile(r"#.*(dependency (graph|diagram)|task dependencies)|\|.*\| *(depends|dependenc)", re.I)
_IN_SEQUENCE = re.compile(r"\W*(phase|stage|step) +\d", re.I)
_PRIORITY = re.compile(r"\s*[(\[](?:priority:? *(\w+)|(P\d))[)\]]", re.I)
_FIELD = re.compile(r"(?:^|[|·])[-* ]*(priority|labels)\**:\** *([^|·\n]*[^|·\s])", re.I | re.M)


def read(source: Source) -> Reading:
    outline, reading = Outline(source.resolved_text()), Reading()
    if not (tasks := _tasks(outline)):
        raise BadSource("looks like text or Markdown, but has no checkbox (`- [ ] …`) and no numbered step")
    found = plans.records(source, outline, plans.with_groups(tasks), reading)
    for record in found.values():
        _read_tags(record)
    depends_on.link(found, context := plans.context(outline, found))
    if not any(record["blocked_by"] for record in found.values()):
        _list_unread_order(source, context, reading)
    _chain_phases(found)
    plans.share_context(source, outline, found, reading)
    stem = os.path.splitext(os.path.basename(source.path))[0]
    return reading.add("checklist", source, stem.lower(), list(found.values()))


def _tasks(outline: Outline) -> list[Node]:
    """Checkboxes, and headings such as `Task 1`, `Step 1` or `Phase 1`. In a plan with none, whatever is numbered."""
    nodes = [node for node in outline.root.below() if not plans.is_criterion(node) and not _is_detail(node)]
    headings = [node for node in nodes if not node.is_item and not _is_title(node)]
    phases = [node for node in headings if _PHASE.match(node.title)]
    steps = [node for node in headings if _TASK.match(node.title) or _STEP.match(node.title)]
    if marked := [node for node in nodes if node.box is not None] + steps:
        return phases + marked
    numbered = [node for node in nodes if node.number or (not node.is_item and _NUMBER.match(node.title))]
    # A plan numbers its risks and its questions too.
    work = [
        node for node in numbered if not _BACKGROUND.fullmatch(node.title) and not plans.is_under(node, _BACKGROUND)
    ]
    sections = [node for node in headings if _LIST_OF_TASKS.fullmatch(node.title)]
    listed = set(sections[0].below()) if len(sections) == 1 else set()
    numbered = [node for node in work if node in listed] or work or numbered
    if numbered_headings := [node for node in numbered if not node.is_item]:
        return phases + numbered_headings
    outermost = [node for node in numbered if not (node.parent and node.parent.number)]
    return phases or outermost or [node for node in nodes if _is_title(node) and _TASK.match(node.title)]


def _is_detail(node: Node) -> bool:
    """What stands under a heading such as `Task 1` says how to do that task, unless it is called a task itself."""
    if _TASK.match(node.title):
        return False
    above = node.parent
    while above and (above.is_item or not _TASK.match(above.title)):
        above = above.parent
    return bool(above and not _is_title(above))


def _is_title(heading: Node) -> bool:
    """Whether it is a top heading over the whole file, as in `# Task 42: Move the till`."""
    return heading.level == 1 and heading.parent is not None and heading.parent.children == [heading]


def _list_unread_order(source: Source, context: dict[Node, list[str]], reading: Reading) -> None:
    """Say so if the plan gives its order only in a table or a diagram, since its cards would all start at once."""
    for node, lines in context.items():
        if any(map(_STATES_AN_ORDER.match, lines)):
            reason = (
                "no blocker is read from a table or a diagram; write `Depends on: Task 2` under each task that waits"
            )
            reading.skip(f"{source.name}:{node.start + 1}", reason)


def _chain_phases(found: dict[Node, Record]) -> None:
    """A phase, stage or step that names no blocker waits for the one before it."""
    previous: dict[str, str] = {}
    for node, record in found.items():
        if not node.is_item and _IN_SEQUENCE.match(node.title) and record["state"] in ("open", "done"):
            if not record["blocked_by"] and record["parent"] in previous:
                record["blocked_by"] = [previous[record["parent"]]]
            previous[record["parent"]] = record["ref"]


def _read_tags(record: Record) -> None:
    """`(P1)` or `(priority: high)` in the title, and lines such as `Labels: api, billing` in the text."""
    fields = {name.lower(): value for name, value in _FIELD.findall(record["description"])}
    record["priority"], record["labels"] = fields.get("priority", ""), [fields.get("labels", "")]
    if tag := _PRIORITY.search(record["title"]):
        record["priority"], record["title"] = tag[1] or tag[2], record["title"].replace(tag[0], "")
