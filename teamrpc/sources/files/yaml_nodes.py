"""YAML as it was typed: every scalar stays text and keeps its line and column, and nothing is silently dropped.

PyYAML's own loader turns `010` into 8 and `no` into false, and lets a repeated key win, so this reads its events.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import product
from typing import Protocol

import yaml
from yaml import (
    AliasEvent,
    CollectionEndEvent,
    CollectionStartEvent,
    DocumentStartEvent,
    MappingStartEvent,
    ScalarEvent,
)

from teamrpc.protocol.text import quoted
from teamrpc.workspace.file_stamp import LARGEST_FILE

DEEPEST = 32
_MOST_VALUES = 500_000
"""In a team file or in one record, each of which is held in memory whole."""
_QUOTE_IT = "put the text in quotes"
_TOO_DEEP = f"it is nested more than {DEEPEST} levels deep"
_ESCAPE = r"\\u([dD][89abAB][0-9a-fA-F]{2})\\u([dD][c-fC-F][0-9a-fA-F]{2})|\\."
_HINTS = {
    "mapping values are not allowed": f"if the text holds a colon, {_QUOTE_IT}",
    "cannot start any token": f"indent with spaces, not tabs; if a text starts with @, ` or %, {_QUOTE_IT}",
    "tab character": "indent with spaces, not tabs",
    "did not find expected key": f"check the indent; if a text starts with a bracket or a quote, {_QUOTE_IT}",
    "did not find expected '-'": "check the indent",
    "could not find expected ':'": "write `key: value`, with a space after the colon, and indent a text that runs on",
}
# Mistakes that come with pasted text. The parser fails only some lines later, with a misleading message.
_PASTE_MISTAKES = {
    rb"^```": "remove the ``` lines around the YAML",
    rb"^(?:<{7}|>{7}) ": "it holds a merge conflict; resolve that first",
    rb"^[ -]*(?:[\w-]+:)?\xc2\xa0": "it has a no-break space where YAML needs a plain one",
    rb"^[ -]*[\w-]+\xef\xbc\x9a": "it has a full-width colon where YAML needs a plain one",
    rb"^[ -]*[A-Za-z][\w-]*:[^\s/:\xc2]": "put a space after the colon",
}


class _Mark(Protocol):
    @property
    def line(self) -> int: ...

    @property
    def column(self) -> int: ...


Entries = dict[str, tuple["Node", "Node"]]
"""A mapping's contents: for each folded key, the key's node and the value's."""


class Node:
    """A text, a list or a mapping. Lines count from 0. `plain` means a text with no quotes, `|` or `>`."""

    __slots__ = ("column", "end_column", "end_line", "line", "plain", "uses_anchors", "value")
    uses_anchors: bool
    """Whether it holds an anchor or an alias. It is set only on the nodes that `items` yields."""

    def __init__(self, value: "str | list[Node] | Entries", start: _Mark, end: _Mark, plain: bool = False) -> None:
        self.value = value
        self.plain = plain
        self.line: int = start.line
        self.column: int = start.column
        self.end_line: int = end.line
        self.end_column: int = end.column

    @property
    def is_null(self) -> bool:
        return self.plain and self.value in ("", "~", "null", "Null", "NULL")


class Problem(Exception):
    def __init__(self, message: str, node: Node, meant: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.node = node
        self.meant = meant
        """The word that the node is probably a misspelling of."""

    def located(self, path: str) -> str:
        return f"{self.message} ({path}, line {self.node.line + 1})"


class NotAList(Problem):
    """The file is valid YAML, but it is not a list."""

    def __init__(self, node: Node) -> None:
        super().__init__("each record starts with `- id:`", node)


@lru_cache(maxsize=256)
def fold(key: str) -> str:
    """`Blocked-By`, `blocked_by` and `blockedBy` are one key."""
    return re.sub(r"[-_\s]", "", key).lower()


def line_node(line: int = 0, column: int = 0) -> Node:
    mark = yaml.Mark("", 0, line, column, None, 0)
    return Node("", mark, mark)


class _Unclosed:
    """A list or mapping that is still being read."""

    __slots__ = ("anchor", "deepest", "key", "merged", "node", "size_before")

    def __init__(self, node: Node, anchor: str | None, size_before: int, depth: int) -> None:
        self.node, self.anchor, self.size_before, self.deepest = node, anchor, size_before, depth
        self.key: Node | None = None
        self.merged: list[Entries] = []
        """What its `<<` keys bring in."""


def load(data: bytes) -> Node | None:
    """The document, or None for an empty one."""
    return next(_nodes(data, by_item=False), None)


def items(data: bytes) -> Iterator[Node]:
    """Each item of a document that is a list, as soon as it is read. Any other document is a `Problem`."""
    return _nodes(data, by_item=True)


def _nodes(data: bytes, by_item: bool) -> Iterator[Node]:
    try:
        yield from _build(yaml.CSafeLoader(_join_surrogates(data)).get_event, by_item)
    except yaml.MarkedYAMLError as error:
        mark, cause = error.problem_mark, error.problem or "it is not YAML"
        if "nesting depth" in cause:  # The scanner looks ahead, and has a limit of its own.
            cause = _TOO_DEEP
        if error.context_mark and ("end of stream" in cause or "expected ':'" in cause):
            mark = error.context_mark
        last = max(mark.line, error.problem_mark.line) if mark and error.problem_mark else 0
        near = list(enumerate(data.split(b"\n", last + 1)[: last + 1]))[-3:]
        for (line, text), (sign, message) in product(near, _PASTE_MISTAKES.items()):
            if re.search(sign, text):
                raise Problem(message, line_node(line)) from None
        hint = "".join(f"; {hint}" for sign, hint in _HINTS.items() if sign in cause)
        raise Problem(cause + hint, line_node(mark.line, mark.column) if mark else line_node()) from None
    except yaml.reader.ReaderError as error:
        raise Problem(f"{error.reason}; save it as UTF-8", line_node(data.count(b"\n", 0, error.position))) from None


def _join_surrogates(data: bytes) -> bytes:
    """JSON escapes an emoji as two halves, which libyaml refuses. Respell each pair that stands in double quotes."""
    if not re.search(rb"\\u[dD][89abAB]", data):
        return data
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data

    def joined(escape: re.Match[str]) -> str:
        if not escape[1]:
            return escape[0]
        return f"\\U{ord(bytes.fromhex(escape[1] + escape[2]).decode('utf-16-be')):08x}"

    parts: list[str] = []
    done = 0
    # The scanner finds the quotes, in a copy of the same length whose halves it accepts.
    scanner = yaml.CSafeLoader(re.sub(r"\\u[dD]", r"\\u0", text))
    while token := scanner.get_token():
        if isinstance(token, yaml.ScalarToken) and token.style == '"':
            assert token.start_mark and token.end_mark
            start, end = token.start_mark.index, token.end_mark.index
            # The padding keeps the columns of what follows.
            parts += text[done:start], re.sub(_ESCAPE, joined, text[start:end]).ljust(end - start)
            done = end
    return "".join([*parts, text[done:]]).encode()


def _build(next_event: Callable[[], yaml.Event | None], by_item: bool) -> Iterator[Node]:
    root: Node | None = None
    stack: list[_Unclosed] = []
    anchors: dict[str, tuple[Node, int, int]] = {}
    size, values, uses_anchors = 0, 0, False
    while event := next_event():
        start, end = event.start_mark, event.end_mark
        assert start and end
        if type(event) is ScalarEvent:
            node = Node(event.value, start, end, not event.style)
            size += len(event.value) + 1
            if event.tag and not event.tag.startswith("tag:yaml.org,2002:"):
                raise Problem(f"{quoted(event.tag)} is read as a YAML tag; {_QUOTE_IT}", node)
            if event.anchor:
                anchors[event.anchor], uses_anchors = (node, len(event.value) + 1, 0), True
        elif isinstance(event, CollectionStartEvent):
            is_mapping = type(event) is MappingStartEvent
            node = Node({} if is_mapping else [], start, end)
            if by_item and not stack and not root and is_mapping:
                raise NotAList(node)
            stack.append(_Unclosed(node, event.anchor, size, len(stack) + 1))
            size += 1
            if len(stack) > DEEPEST:
                raise Problem(_TOO_DEEP, node)
            continue
        elif isinstance(event, CollectionEndEvent):
            closed = stack.pop()
            node = closed.node
            node.end_line, node.end_column = end.line, end.column
            for merged in closed.merged:
                assert isinstance(node.value, dict)
                node.value = merged | node.value
            if closed.anchor:
                anchors[closed.anchor], uses_anchors = (
                    (node, size - closed.size_before, closed.deepest - len(stack)),
                    True,
                )
            if stack and closed.deepest > stack[-1].deepest:
                stack[-1].deepest = closed.deepest
        elif type(event) is AliasEvent:
            here = Node("", start, end)
            if event.anchor not in anchors or not stack:
                raise Problem(f"*{event.anchor} names no anchor; if it is text, {_QUOTE_IT}", here)
            node, its_size, its_depth = anchors[event.anchor]
            size, uses_anchors = size + its_size, True
            stack[-1].deepest = max(stack[-1].deepest, len(stack) + its_depth)
            if size > LARGEST_FILE or stack[-1].deepest > DEEPEST:
                raise Problem(f"with its aliases expanded it is over 64 MiB, or over {DEEPEST} levels deep", here)
        else:
            if type(event) is DocumentStartEvent:
                anchors.clear()
            continue

        if not stack:
            if root and not node.is_null:
                raise Problem("a second document starts here; remove the `---` above it", node)
            root = root if node.is_null else node
            continue
        parent = stack[-1]
        if (values := values + 1) > _MOST_VALUES:
            raise Problem(f"it has more than {_MOST_VALUES:,} values in one place", node)
        if type(contents := parent.node.value) is list:
            if by_item and len(stack) == 1:
                node.uses_anchors, uses_anchors, values = uses_anchors, False, 0
                yield node
            else:
                contents.append(node)
        elif parent.key is None:
            parent.key = node
        elif type(contents) is dict:
            _add_entry(contents, parent.merged, parent.key, node)
            parent.key = None
    if root and not by_item:
        yield root
    elif root and type(root.value) is not list:
        raise NotAList(root)


def _add_entry(entries: Entries, merged: list[Entries], key: Node, value: Node) -> None:
    if type(key.value) is not str:
        raise Problem(f"a key must be a word; if this is text, {_QUOTE_IT}", key)
    if key.value == "<<":
        for each in value.value if type(value.value) is list else [value]:
            if type(each.value) is not dict:
                raise Problem("`<<` merges only mappings", key)
            merged.append(each.value)
        return
    first, _ = entries.setdefault(fold(key.value), (key, value))
    if first is not key:
        raise Problem(f"the key {quoted(key.value)} is repeated; it first stands on line {first.line + 1}", key)
