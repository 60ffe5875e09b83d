"""The links that a Markdown plan states in words: `(depends on T010)`, `Blocked by: steps 2-4`, or by title."""

import re
from collections.abc import Iterator

from teamrpc.protocol.backlogs import Record
from teamshell.adopt.outline import Node

_PHRASE = r"(?:depends on|dependent on|blocked by|(?:dependenc(?:y|ies)|depends|deps)(?=[*_]*:))[*_:\s]*"
_IN_BRACKETS = re.compile(rf"\s*[*_]?[(\[](?:{_PHRASE}|(after|requires|needs):? )([^)\]]+)[)\]][*_]?", re.I)
_IN_TITLE = re.compile(rf"\b{_PHRASE}([^()]+)", re.I)
_IN_TEXT = re.compile(rf"(?:^[-*_(\s]*|[.;] +){_PHRASE}([^()\n]+)", re.I | re.M)
_FENCED = re.compile(r"^ *(```|~~~).*?^ *\1", re.S | re.M)
_NOUN = r"(?:task|step|item|phase|stage|part|milestone)"
_NUMBER = r"\d{1,9}(?:\.\d{1,9})*[a-z]?"
_LABEL = re.compile(rf"\W*(?:({_NOUN}) +#?({_NUMBER})\b|({_NUMBER}(?=[.):] )|\d+(?:\.\d+)+(?= )))[-–—.:) *]*", re.I)
_MENTION = re.compile(rf"(?:({_NOUN})s? +)?#?({_NUMBER})", re.I)
_TASK_IDS = re.compile(r"\bT(\d{1,9})([a-z]?)(?:\s*(?:-|–|\.\.|to|through)\s*T(\d{1,9}))?\b", re.I)
_STATEMENT = re.compile(r"[-* ]*(T\d[-–,\w *]*?) (blocks?|depends? on) (\**T\d[-–,\w *]*)", re.I)
"""A line outside the tasks, such as `T008 blocks T009, T015`."""
_TAG = re.compile(r"\W*([A-Z]+-?\d+)\b")
_STORY = re.compile(r"(?:user story |\bUS)(\d+)", re.I)
_NOTHING = ("", "none", "nothing", "n/a", "-", "—")


def _plain(title: str) -> str:
    return " ".join(re.sub(r"[*_`\"'“”‘’]", "", title).casefold().split()).strip(" .")


def _task_key(digits: str, suffix: str = "") -> str:
    return f"t{int(digits)}{suffix.lower()}"


def link(found: dict[Node, Record], context: dict[Node, list[str]]) -> None:
    """Fill in each record's blockers. A name that fits no record is passed on as it is, so that it gets listed."""
    names = _Names(found)
    for record in found.values():
        title = record["title"]
        for clause in _IN_BRACKETS.finditer(title):
            refs = names.resolve(clause[2], record["parent"])
            if all(ref in names.refs for ref in refs):
                record["title"] = record["title"].replace(clause[0], "")
            elif clause[1]:  # "(requires Python 3.12)" is no link.
                refs = [ref for ref in refs if ref in names.refs]
            record["blocked_by"] += refs
        text = _FENCED.sub("", record["description"])
        for clause in (*_IN_TITLE.finditer(_IN_BRACKETS.sub("", title)), *_IN_TEXT.finditer(text)):
            record["blocked_by"] += names.resolve(clause[1], record["parent"])
    for line in (line for lines in context.values() for line in lines):
        if said := _STATEMENT.match(line):
            waiting, first = (said[3], said[1]) if said[2].lower().startswith("block") else (said[1], said[3])
            for ref in names.of_ids(waiting):
                if ref in names.refs:
                    names.refs[ref]["blocked_by"] += names.of_ids(first)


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

    @staticmethod
    def _names_of(node: Node, record: Record) -> Iterator[str]:
        title = _IN_TITLE.sub("", _IN_BRACKETS.sub("", record["title"])).rstrip(" ,;-—")
        yield _plain(title)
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

    def of_ids(self, clause: str) -> list[str]:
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

    def resolve(self, clause: str, parent: str) -> list[str]:
        clause = re.split(r"\.\s", clause)[0]
        if (whole := _plain(clause)) in _NOTHING:
            return []
        if ref := self._find(whole, parent):
            return [ref]
        if refs := self.of_ids(clause):
            return refs
        noun = ""
        for part in self._parts(clause, parent):
            if not (name := _plain(part)):
                continue
            start, _, stop = re.sub(r"(?<=\d) ?(–|-|to) ?(?=\d)", "\0", name).partition("\0")
            if not (mention := _MENTION.fullmatch(start)):
                refs.append(self._find(name, parent) or self._find(name.removeprefix("the "), parent) or part.strip())
                continue
            noun, numbers = mention[1] or noun, [mention[2]]
            if mention[2].isdecimal() and stop.isdecimal() and len(stop) < 4:
                numbers = [str(number) for number in range(int(mention[2]), int(stop) + 1)]
            refs += [
                self._find(f"{noun} {n}", parent) or self._find(n, parent) or f"{noun} {n}".strip() for n in numbers
            ]
        return refs
