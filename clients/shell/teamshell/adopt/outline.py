"""A Markdown file as a tree of headings and list items, each with the lines that it spans."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field

from markdown_it import MarkdownIt

_BOX = re.compile(r"\[([^\]\w]?|[xX]| ?[xX ] ?)\](?![(\[])\s*|([☐☑☒✅⬜])\ufe0f?\s*")
_LIKE_A_BOX = re.compile(r"[\s>]*(?:[-*+•–—]|\d+[.)])?\s*\[[ xX]\](?![(\[])")
_BOLD_TITLE = re.compile(r"\*\*(phase|stage|step|task) +\d[\d.]*(?:\*\*)? ?[-–—:.] ?", re.I)
_BELOW_HEADINGS = 7


@dataclass(eq=False)
class Node:
    start: int
    """Lines count from 0."""
    body: int
    """The first line after its title."""
    end: int
    title: str = ""
    level: int = 0
    """A heading's level. It is 0 for the document, and for an item."""
    indent: int | None = None
    """The column of an item's marker; None for a heading."""
    box: str | None = None
    """What an item's checkbox holds."""
    number: str = ""
    """An item's number in a numbered list."""
    caption: str = ""
    """The line of text just above an item's list, such as `**Acceptance criteria:**`."""
    parent: "Node | None" = None
    children: "list[Node]" = field(default_factory=list)

    @property
    def is_item(self) -> bool:
        return self.indent is not None

    def after(self, child: "Node") -> "Iterator[Node]":
        """The children that follow this one."""
        first = bisect_right(self.children, child.start, key=lambda node: node.start)
        return (self.children[index] for index in range(first, len(self.children)))

    def below(self) -> "Iterator[Node]":
        """In the file's order."""
        pending = self.children[::-1]
        while pending:
            yield (node := pending.pop())
            pending += node.children[::-1]


class Outline:
    def __init__(self, text: str) -> None:
        # Pasted text often has no-break spaces in its indents and markers, which Markdown takes for letters.
        text = re.sub(r"(?m)^[-*+#.\d \t\xa0]+", lambda start: start[0].replace("\xa0", " "), text)
        self.lines = text.split("\n")
        self.root = Node(0, 0, len(self.lines))
        self.quoted: set[int] = set()
        """The lines of fenced code and of HTML, comments included."""
        self._open = [self.root]
        front_matter = re.match(r"---\n(?:[\w-]+:.*\n|[ \t].*\n)+---\n", text)
        if front_matter:  # Markdown would read it as a heading.
            text = "\n" * front_matter[0].count("\n") + text[front_matter.end() :]
        tokens = MarkdownIt("commonmark", {"maxNesting": 200}).disable(["inline", "text_join"]).parse(text)
        headings = [tokens[index + 1].content for index, token in enumerate(tokens) if token.type == "heading_open"]
        nouns = {found[1].lower() for each in headings if (found := re.match(r"\W*(\w+) +\d", each))}
        captions: dict[int, str] = {}  # of the list that is open at each depth
        for index, token in enumerate(tokens):
            start, end = token.map or (0, 0)
            if token.type == "heading_open" and not token.level:
                title = " ".join(tokens[index + 1].content.split())
                self._add_heading(Node(start, end, len(self.lines), title, int(token.tag[1])))
            elif token.type == "paragraph_open":
                self._add_bold_titles(start, end, nouns)
            elif token.type in ("bullet_list_open", "ordered_list_open"):
                above = tokens[index - 2].content if index and tokens[index - 1].type == "paragraph_close" else ""
                captions[token.level + 1] = above.rpartition("\n")[2]
            elif token.type == "list_item_open":
                has_text = tokens[index + 1].type in ("paragraph_open", "heading_open")
                paragraph = tokens[index + 2].content if has_text else ""
                self._add_item(start, end, token.info, paragraph, captions[token.level])
            elif token.type in ("fence", "html_block"):
                self.quoted.update(range(start, end))

    def _add_bold_titles(self, start: int, end: int, nouns: set[str]) -> None:
        """A line such as `**Task 1: Dig**` counts as a heading, unless real headings start with that noun too."""
        for number in range(start, end):
            if (bold := _BOLD_TITLE.match(self.lines[number])) and (noun := bold[1].lower()) not in nouns:
                level = _BELOW_HEADINGS + ["phase", "stage", "task", "step"].index(noun)
                self._add_heading(Node(number, number + 1, len(self.lines), self.lines[number].strip(), level))

    def _add_heading(self, node: Node) -> None:
        while self._open[-1].is_item or self._open[-1].level >= node.level:
            closed = self._open.pop()
            closed.end = min(closed.end, node.start)
        self._attach(node)

    def _add_item(self, start: int, end: int, number: str, paragraph: str, caption: str) -> None:
        line = self.lines[start].expandtabs(4)
        indent = len(line) - len(line.lstrip(" >"))
        first, *more = paragraph.split("\n")
        box = _BOX.match(first)
        words = [first[box.end() :] if box else first]
        # A sentence that was wrapped goes on in lower case. Any other line starts the item's text.
        for following in map(str.strip, more):
            if not following[:1].islower() or re.match(r"depends on|blocked by|\w+:", following):
                break
            words.append(following)
        node = Node(start, start + len(words), end, " ".join(" ".join(words).split()), indent=indent, number=number)
        node.box, node.caption = (box[2] or box[1].strip()) if box else None, caption
        # Nesting goes by the indent that a person sees: under `1.`, Markdown would want three spaces and not two.
        while (above := self._open[-1]).indent is not None and (above.indent + 2 > indent or above.end < start - 1):
            self._open.pop()
        for above in self._open:
            above.end = max(above.end, end)
        self._attach(node)

    def _attach(self, node: Node) -> None:
        node.parent = self._open[-1]
        node.parent.children.append(node)
        self._open.append(node)

    def false_boxes(self) -> list[int]:
        """The lines that look like an item with a checkbox, but to Markdown are none."""
        items = {node.start for node in self.root.below() if node.box is not None}
        unseen = (number for number, line in enumerate(self.lines) if _LIKE_A_BOX.match(line))
        return [number for number in unseen if number not in items and number not in self.quoted]
