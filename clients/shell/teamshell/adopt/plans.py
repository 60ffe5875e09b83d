"""From the nodes of a Markdown outline that are tasks, to records: their texts, their marks and their parents."""

import re
import textwrap
from collections.abc import Collection

from teamrpc.protocol.backlogs import Record, State
from teamrpc.protocol.text import quoted
from teamshell.adopt.outline import Node, Outline
from teamshell.adopt.reading import Reading, Source, state_of

_LONGEST_CONTEXT = 4000
_MOST_COPIED = 4_000_000
_BOXES: dict[str, State] = {**dict.fromkeys("xX✓✔☑☒✅", "done"), "-": "cancelled", ">": "deferred"}
_CRITERIA = re.compile(
    r"\W*((acceptance|success|exit) criteria|acceptance|definition of done|done when"
    r"|(testing|verification) checklist)\W*",
    re.I,
)
_PUT_OFF = re.compile(r"\W*(out of scope|non-goals|not doing|future( work)?)\W*", re.I)
_STATUS = re.compile(r"^[-* ]*status\W*:\W*([a-z' ]+)", re.I | re.M)


def is_criterion(node: Node) -> bool:
    """Whether it stands under a title such as "Acceptance criteria", and so says when a task is done."""
    return is_under(node, _CRITERIA)


def is_under(node: Node, title: re.Pattern[str]) -> bool:
    """Whether a heading, an item or a list's caption above the node has such a title."""
    above = node.parent
    return bool(above and (title.fullmatch(node.caption) or title.fullmatch(above.title) or is_under(above, title)))


def with_groups(tasks: Collection[Node]) -> set[Node]:
    """The tasks, and the headings and items above them. A heading above them all is only the plan's title."""
    counts: dict[Node, int] = {}
    for task in tasks:
        above = task.parent
        while above and above.parent:
            counts[above] = counts.get(above, 0) + 1
            above = above.parent
    return {*tasks, *(node for node, count in counts.items() if node.is_item or count < len(tasks))}


def records(source: Source, outline: Outline, cards: Collection[Node], reading: Reading) -> dict[Node, Record]:
    """A record for each of `cards`, in order. Every other line goes into a description, or is listed."""
    found: dict[Node, Record] = {}
    owners = _owners(outline, cards)
    texts: dict[Node, list[str]] = {}
    for owner, line in zip(owners, outline.lines, strict=True):
        if owner:
            texts.setdefault(owner, []).append(line.rstrip())
    for node in outline.root.below():
        if node in cards:
            above = node.parent
            while above and above not in cards:
                above = above.parent
            text = _tidy(texts.get(node, []))
            state, why = _mark(node, text)
            if above and found[above]["state"] == "done" and node.box is None and (state, why) == ("open", ""):
                state = "done"  # The mark on a phase stands for the tasks that have none.
            found[node] = {
                "where": f"{source.name}:{node.start + 1}",
                "ref": f"line {node.start + 1}",
                "id": "",
                "title": re.sub(r"^(\*\*|~~)((?:(?!\1).)+)\1", r"\2", node.title),
                "state": state,
                "why": why,
                "description": text,
                "parent": found[above]["ref"] if above else "",
                "blocked_by": [],
            }
        elif node.box is not None and owners[node.start] not in cards:
            reason = f"{quoted(node.title)} is a check of the whole plan, not a task, so it gets no card"
            reading.skip(f"{source.name}:{node.start + 1}", reason)
    _finish_groups(found)
    for number in outline.false_boxes():
        reason = f"Markdown reads no list item in {quoted(outline.lines[number].strip())}, so it is only text"
        reading.skip(f"{source.name}:{number + 1}", f"{reason}; start it with `- [ ] `, indented like its neighbours")
    return found


def _owners(outline: Outline, cards: Collection[Node]) -> list[Node | None]:
    """For each line, the node whose text it is: a card, or else a heading outside all cards. Titles have none."""
    owners: list[Node | None] = [outline.root] * len(outline.lines)
    for node in outline.root.below():
        if node in cards:
            end = _end_of_item(outline, node, cards) if node.is_item else node.end
            owners[node.start : end] = [None] * (node.body - node.start) + [node] * (end - node.body)
        elif not node.is_item and owners[node.start] not in cards:
            owners[node.start : node.end] = [node] * (node.end - node.start)
    return owners


def _end_of_item(outline: Outline, item: Node, cards: Collection[Node]) -> int:
    """Unindented text up to the next task is the item's too. After a section's last task, only if it starts as code."""
    section = item.parent
    if not section or section.is_item:
        return item.end
    following = section.after(item)
    ends = next((node for node in following if node in cards or not node.is_item), None)
    end = ends.start if ends else section.end
    first = next((number for number in range(item.end, end) if outline.lines[number].strip()), end)
    return end if (ends and ends.is_item) or first in outline.quoted else item.end


def _tidy(lines: list[str]) -> str:
    text = re.sub(r"\A(\s*---+$)+|(^---+\s*)+\Z", "", textwrap.dedent("\n".join(lines)).rstrip(), flags=re.M)
    return text.strip("\n")


def _mark(node: Node, text: str) -> tuple[State, str]:
    state = _BOXES.get(node.box or "", "open")
    if state != "open":
        return state, f"marked [{node.box}]"
    if re.match(r"(T\d+ )?~~.*~~", node.title):
        return "cancelled", "struck out"
    if node.box is None and (status := _STATUS.search(text)):
        return state_of(status[1]), status[1].strip().lower()
    if not node.is_item and (_PUT_OFF.fullmatch(node.title) or state_of(node.title) in ("deferred", "cancelled")):
        return "deferred", f"under {quoted(node.title)}"
    return "done" if "✅" in node.title and node.box is None else "open", ""


def _finish_groups(found: dict[Node, Record]) -> None:
    """What has no checkbox of its own is done when all under it is, and not before."""
    states: dict[str, set[State]] = {}
    for node, record in reversed(found.items()):
        below = states.get(record["ref"], set())
        if node.box is None and not below:  # Its steps may be checkboxes in its own text.
            steps = {_BOXES.get(step.box, "open") for step in node.below() if step.box is not None}
            below = steps if steps == {"done"} else below
        if node.box is None and record["state"] == "done" and "open" in below:
            record["state"] = "open"
        elif node.box is None and below and below <= {"done", "cancelled"}:
            record["state"], record["why"] = "done" if "done" in below else "cancelled", "cancelled throughout"
        states.setdefault(record["parent"], set()).add(record["state"])


def context(outline: Outline, cards: Collection[Node]) -> dict[Node, list[str]]:
    """The lines that belong to no card, by their heading."""
    sections: dict[Node, list[str]] = {}
    for owner, line in zip(_owners(outline, cards), outline.lines, strict=True):
        if owner and owner not in cards:
            sections.setdefault(owner, []).append(line.rstrip())
    return sections


def share_context(source: Source, outline: Outline, found: dict[Node, Record], reading: Reading) -> None:
    """Give each top card the plan's text that belongs to no task, as far as it fits, and list the rest."""
    tops = [record for record in found.values() if not record["parent"]]
    shared, room = "", min(_LONGEST_CONTEXT, _MOST_COPIED // len(tops))
    for node, lines in context(outline, found).items():
        if not _tidy(lines[node.body - node.start :]):
            continue
        if len(shared) + len(text := _tidy(lines)) <= room:
            shared += f"\n\n{text}"
        else:
            what = f"the text under {quoted(node.title)}" if node.title else "the text at the top"
            reading.skip(f"{source.name}:{node.start + 1}", f"{what} is no task, and too long to copy to each card")
    for record in tops if shared else ():
        record["description"] = f"{record['description']}\n\nFrom {source.name}:{shared}".lstrip("\n")
