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
_NOTHING = ("", "none", "nothing", "n/a", "-", "—")


def _plain(title: str) -> str:
    return " ".join(re.sub(r"[*_`\"'“”‘’]", "", title).casefold().split()).strip(" .")


def _task_key(digits: str, suffix: str = "") -> str:
    return f"t{int(digits)}{suffix.lower()}"


def link(found: dict[Node, Record]) -> None:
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
        text = _FENCED.sub("", record["description"])
        for clause in (*_IN_TITLE.finditer(_IN_BRACKETS.sub("", title)), *_IN_TEXT.finditer(text)):
            record["blocked_by"] += names.resolve(clause[1], record)


class _Names:
    """Each way to name a record: its id, its number and its title."""

    def __init__(self, found: dict[Node, Record]) -> None:
        self.refs = {record["ref"] for record in found.values()}
        self._named: dict[str, list[Record]] = {}
        self._among_siblings: dict[tuple[str, str], Record] = {}
        for node, record in found.items():
            for name in set(self._names_of(node, record)):
                self._named.setdefault(name, []).append(record)
                self._among_siblings.setdefault((record["parent"], name), record)

    @staticmethod
    def _names_of(node: Node, record: Record) -> Iterator[str]:
        title = _IN_TITLE.sub("", _IN_BRACKETS.sub("", record["title"])).rstrip(" ,;-—")
        yield _plain(title)
        if id := _TASK_IDS.fullmatch(record["id"]):
            yield _task_key(id[1], id[2])
        if label := _LABEL.match(title):
            number = (label[2] or label[3]).lower()
            yield from (number, f"{label[1] or ''} {number}".lower(), _plain(title[label.end() :]))
        elif node.number:
            yield node.number

    def _find(self, name: str, asker: Record) -> str | None:
        """A name that several records have means the asker's sibling, or nothing."""
        named = self._named.get(name, [])
        found = named[0] if len(named) == 1 else self._among_siblings.get((asker["parent"], name))
        return found["ref"] if found else None

    def resolve(self, clause: str, asker: Record) -> list[str]:
        clause = re.split(r"\.\s", clause)[0]
        if (whole := _plain(clause)) in _NOTHING:
            return []
        if ref := self._find(whole, asker):
            return [ref]
        refs = []
        for ids in _TASK_IDS.finditer(clause):
            first, last = int(ids[1]), min(int(ids[3] or 0), int(ids[1]) + 1000)
            refs.append(self._find(_task_key(ids[1], ids[2]), asker) or f"T{ids[1]}{ids[2]}")
            refs += filter(None, (self._find(f"t{number}", asker) for number in range(first + 1, last + 1)))
        if refs:
            return refs
        noun = ""
        for part in re.findall(r'"[^"]+"|“[^”]+”|(?:(?! and | & )[^,;"“])+', re.sub(" and | & ", ", ", clause)):
            if not (name := _plain(part)):
                continue
            start, _, stop = re.sub(r"(?<=\d) ?(–|-|to) ?(?=\d)", "\0", name).partition("\0")
            if not (mention := _MENTION.fullmatch(start)):
                refs.append(self._find(name, asker) or self._find(name.removeprefix("the "), asker) or part.strip())
                continue
            noun, numbers = mention[1] or noun, [mention[2]]
            if mention[2].isdecimal() and stop.isdecimal() and len(stop) < 4:
                numbers = [str(number) for number in range(int(mention[2]), int(stop) + 1)]
            refs += [self._find(f"{noun} {n}", asker) or self._find(n, asker) or f"{noun} {n}".strip() for n in numbers]
        return refs
