"""Any Markdown checklist or plan. Its tasks are the items with a checkbox; failing those, its numbered steps."""

import os
import re

from teamrpc.protocol.backlogs import Record
from teamshell.adopt import depends_on, plans
from teamshell.adopt.outline import Outline
from teamshell.adopt.reading import BadSource, Reading, Source

_NUMBERED = re.compile(r"\W*(phase|stage|step|task) +\d", re.I)
_IN_SEQUENCE = re.compile(r"\W*(phase|stage|step) +\d", re.I)
_PRIORITY = re.compile(r"\s*[(\[](?:priority:? *(\w+)|(P\d))[)\]]", re.I)
_FIELD = re.compile(r"^[-* ]*(priority|labels)\**:\** *(.+)", re.I | re.M)


def read(source: Source) -> Reading:
    outline, reading = Outline(source.resolved_text()), Reading()
    nodes = [node for node in outline.root.below() if not plans.is_criterion(node)]
    boxes = [node for node in nodes if node.box is not None]
    steps = [node for node in nodes if not node.is_item and _NUMBERED.match(node.title)]
    tasks = boxes + steps or [node for node in nodes if node.number]
    if not tasks:
        raise BadSource("looks like text or Markdown, but has no checkbox (`- [ ] …`) and no numbered step")
    found = plans.records(source, outline, plans.with_groups(tasks), reading)
    for record in found.values():
        _read_tags(record)
    depends_on.link(found, plans.context(outline, found))
    previous: dict[str, str] = {}
    for node, record in found.items():
        if not node.is_item and _IN_SEQUENCE.match(node.title) and record["state"] in ("open", "done"):
            if not record["blocked_by"] and record["parent"] in previous:
                record["blocked_by"] = [previous[record["parent"]]]
            previous[record["parent"]] = record["ref"]
    plans.share_context(source, outline, found, reading)
    stem = os.path.splitext(os.path.basename(source.path))[0]
    return reading.add("checklist", source, stem.lower(), list(found.values()))


def _read_tags(record: Record) -> None:
    """`(P1)` or `(priority: high)` in the title, and lines such as `Labels: api, billing` in the text."""
    fields = {name.lower(): value for name, value in _FIELD.findall(record["description"])}
    record["priority"], record["labels"] = fields.get("priority", ""), [fields.get("labels", "")]
    if tag := _PRIORITY.search(record["title"]):
        record["priority"], record["title"] = tag[1] or tag[2], record["title"].replace(tag[0], "")
