"""The links that a Markdown plan states in words: `(depends on T010)`, `Blocked by: steps 2-4`, or by title."""

import re
from collections.abc import Iterator
from itertools import takewhile

from teamrpc.protocol.backlogs import Record
from teamshell.adopt.outline import Node

_PHRASE = r"(?:depends on|dependent on|blocked by|(?:dependenc(?:y|ies)|depends|deps)(?=[*_]*:))[*_:\s]*"
_IN_BRACKETS = re.compile(rf"\s*[*_]?[(\[](?:{_PHRASE}|(after|requires|needs):? )([^)\]]+)[)\]][*_]?", re.I)
_IN_TITLE = re.compile(rf"\b{_PHRASE}([^()]+)", re.I)
_IN_TEXT = re.compile(
    r"(?:^(?P<margin>[-*+_(>#\t ]*)|[.;|·] +[*_]*)"
    r"(?:depends on|dependent on|blocked by|(?:dependenc(?:y|ies)|depends|deps|(?P<weak>requires|prerequisites?|after))"
    r"(?=[*_]*(?::|$)))[*_:\t ]*(?P<clause>(?:[^()|·\n]|\([^()\n]*\))*)",
    re.I | re.M,
)
_REMARK = re.compile(r"\([^()]*\)|[][]")
_FENCED = re.compile(r"^ *(```|~~~).*?^ *\1", re.S | re.M)
_NOUN = r"(?:task|step|item|phase|stage|part|milestone)"
_NUMBER = r"\d{1,9}(?:\.\d{1,9})*[a-z]?"
_LABEL = re.compile(rf"\W*(?:({_NOUN}) +#?({_NUMBER})\b|({_NUMBER}(?=[.):] )|\d+(?:\.\d+)+(?= )))[-–—.:) *]*", re.I)
_MENTION = re.compile(
    rf"(?:({_NOUN})s? +)?#?({_NUMBER})(?: ?(?:–|-|to|through) ?(?:{_NOUN} +)?#?({_NUMBER}))?(?(1)\b|(?:$|:| [-–—] ))"
)
"""`2`, `task 2` or `tasks 2-4`. Other words may follow a noun and its number, but "2 spades" names no task."""
_TASK_IDS = re.compile(r"\bT(\d{1,9})([a-z]?)(?:\s*(?:-|–|\.\.|to|through)\s*T(\d{1,9}))?\b", re.I)
_SUBJECT = r"(?:T|(?:task|step)s? +)\d[-–,.&\w *]*"
_STATEMENT = re.compile(rf"[-* ]*({_SUBJECT}?):? (blocks?|depends? on):? (\**{_SUBJECT})", re.I)
"""A line outside the tasks, such as `T008 blocks T009, T015` or `Task 4 depends on Task 3`."""
_TAG = re.compile(r"\W*([A-Z]+-?\d+)\b")
_STORY = re.compile(r"(?:user story |\bUS)(\d+)", re.I)
_NOTHING = re.compile(r"[-–—]?$|(none|nothing|n/a|no dependencies)\b")
_ALL_EARLIER = re.compile(rf"(all|everything)( of)?( the)?( {_NOUN}s)? (previous|prior|earlier|above)( {_NOUN}s)?")


def _plain(title: str) -> str:
    return " ".join(re.sub(r"[*_`\"'“”‘’]", "", title).casefold().split()).strip(" .")


def _task_key(digits: str, suffix: str = "") -> str:
    return f"t{int(digits)}{suffix.lower()}"


def _numbers(first: str, last: str | None) -> list[str]:
    """`2` to `4` is three numbers, and so is `1.2` to `1.4`. Of a range that cannot be counted, only the ends."""
    if not last:
        return [first]
    (stem, dot, start), (last_stem, _, stop) = first.rpartition("."), last.rpartition(".")
    if stem == last_stem and (start + stop).isdecimal() and 0 < int(stop) - int(start) < 1000:
        return [f"{stem}{dot}{number}" for number in range(int(start), int(stop) + 1)]
    return [first, last]


def link(found: dict[Node, Record], context: dict[Node, list[str]]) -> None:
    """Fill in each record's blockers. A name that fits no record is passed on as it is, so that it gets listed."""
    names = _Names(found)
    for record in found.values():
        title = record["title"]
        for clause in _IN_BRACKETS.finditer(title):
            refs = names.resolve(clause[2], record)
            if all(ref in names.refs for ref in refs):
                record["title"] = record["title"].replace(clause[0], "")
            elif clause[1]:  # "(requires Python 3.12)" is no link.
                refs = [ref for ref in refs if ref in names.refs]
            record["blocked_by"] += refs
        for clause in _IN_TITLE.finditer(_IN_BRACKETS.sub("", title)):
            record["blocked_by"] += names.resolve(clause[1], record)
        for field in _IN_TEXT.finditer(_FENCED.sub("", record["description"]).replace("\xa0", " ")):
            refs = [ref for value in _values(field) for ref in names.resolve(value, record)]
            # `Requires:`, or a section on dependencies, may well be about libraries, which need not be listed.
            is_about_tasks = not field["weak"] and "#" not in (field["margin"] or "")
            record["blocked_by"] += [ref for ref in refs if is_about_tasks or ref in names.refs]
    for line in (line for lines in context.values() for line in lines):
        if said := _STATEMENT.match(line):
            waiting, first = (said[3], said[1]) if said[2].lower().startswith("block") else (said[1], said[3])
            for record in filter(None, map(names.refs.get, names.resolve(waiting))):
                record["blocked_by"] += names.resolve(first, record)


def _values(field: re.Match[str]) -> list[str]:
    """What follows `Depends on:` on its line; or else the list, or the one line, below it."""
    if field["clause"].strip():
        return [field["clause"]]
    margin = field["margin"] or ""
    indent = re.match(r"( *)[-*+] ", margin)  # If it is an item itself, its list is indented further.
    item = rf"{indent[1]} +[-*+] .*" if indent else r" *[-*+] .*"
    below = re.compile(rf"\n+((?:{item}\n?)+|[^-*+#\n].*)").match(field.string, field.end())
    return [line.strip().lstrip("-*+ ") for line in below[1].splitlines()] if below else []


class _Names:
    """Each way to name a record: its id, its number and its title."""

    def __init__(self, found: dict[Node, Record]) -> None:
        self.refs = {record["ref"]: record for record in found.values()}
        self._named: dict[str, list[Record]] = {}
        self._among_siblings: dict[tuple[str | None, str], Record] = {}
        for node, record in found.items():
            for name in set(self._names_of(node, record)):
                self._named.setdefault(name, []).append(record)
                self._among_siblings.setdefault((record["parent"], name), record)
        # In a flat list that has no numbers or ids of its own, a number can only mean a place in the list.
        is_flat = not any(record["parent"] or record["id"] for record in found.values())
        if is_flat and not any(map(_MENTION.fullmatch, self._named)):
            self._named |= {str(place): [record] for place, record in enumerate(found.values(), 1)}

    @staticmethod
    def _names_of(node: Node, record: Record) -> Iterator[str]:
        title = _IN_TITLE.sub("", _IN_BRACKETS.sub("", record["title"])).rstrip(" ,;-—")
        yield _plain(title)
        if bold := re.match(r"\*\*(.+?)\*\*", node.title):
            yield _plain(bold[1].rstrip(":"))
        if tag := _TAG.match(record["id"] or title):
            id = _TASK_IDS.fullmatch(record["id"] or tag[1])
            yield _task_key(id[1], id[2]) if id else _plain(record["id"] or tag[1])
        if not node.is_item and (story := _STORY.search(title)):
            yield from (f"us{story[1]}", f"user story {story[1]}")
        if label := _LABEL.match(title):
            number = (label[2] or label[3]).lower()
            yield from (number, f"{label[1] or ''} {number}".lower(), _plain(title[label.end() :]))
        elif node.number:
            yield node.number

    def _find(self, name: str, parent: str | None = None) -> str | None:
        """A name that several records have means the one under `parent`, or nothing."""
        named = self._named.get(name, [])
        found = named[0] if len(named) == 1 else self._among_siblings.get((parent, name))
        return found["ref"] if found else None

    def _of_ids(self, clause: str) -> list[str]:
        """For ids such as T010, and ranges of them."""
        refs = []
        for ids in _TASK_IDS.finditer(clause):
            first, last = int(ids[1]), min(int(ids[3] or 0), int(ids[1]) + 1000)
            refs.append(self._find(_task_key(ids[1], ids[2])) or f"T{ids[1]}{ids[2]}")
            refs += filter(None, (self._find(f"t{number}") for number in range(first + 1, last + 1)))
        return refs

    def _parts(self, clause: str, parent: str) -> Iterator[str]:
        for part in re.findall(r'"[^"]+"|“[^”]+”|[^,;&"“]+', clause):
            is_one = part[0] in '"“' or self._find(_plain(part), parent)
            yield from [part] if is_one else re.split(r"\band\b", part)

    def _earlier(self, record: Record) -> list[str]:
        """The siblings before the record, and those before each of its ancestors."""
        before = takewhile(lambda other: other is not record, self.refs.values())
        above = self._earlier(self.refs[record["parent"]]) if record["parent"] else []
        return above + [other["ref"] for other in before if other["parent"] == record["parent"]]

    def resolve(self, clause: str, waiting: Record | None = None) -> list[str]:
        """The refs of the records that the words name, as read from the record `waiting`."""
        clause, parent = re.split(r"\.\s", clause)[0], waiting["parent"] if waiting else ""
        if _plain(clause) and (ref := self._find(_plain(clause), parent)):
            return [ref]
        whole = _plain(clause := _REMARK.sub("", clause))
        if _NOTHING.match(whole):
            return []
        if waiting and _ALL_EARLIER.fullmatch(whole):
            return self._earlier(waiting)
        if refs := self._of_ids(clause):
            return refs
        noun = ""
        for part in self._parts(clause, parent):
            if not (name := _plain(part)):
                continue
            if not (mention := _MENTION.match(name)):
                refs.append(self._find(name, parent) or self._find(name.removeprefix("the "), parent) or part.strip())
                continue
            noun, numbers = mention[1] or noun, _numbers(mention[2], mention[3])
            refs += [
                self._find(f"{noun} {n}", parent) or self._find(n, parent) or f"{noun} {n}".strip() for n in numbers
            ]
        return refs
