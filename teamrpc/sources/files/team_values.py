"""The kinds of value in the team file.

Each is a type, annotated with the function that reads it from a node. A function raises ValueError with the rest of a
sentence that starts with the key's name.
"""

import posixpath
import re
from collections.abc import Sequence
from typing import Annotated

from teamrpc.protocol import card_fields, limits, times
from teamrpc.protocol.identity import NAME_RULE, is_name
from teamrpc.protocol.text import quoted
from teamrpc.sources.files.yaml_nodes import Node, fold
from teamrpc.workspace import branches


def _text(node: Node) -> str:
    if not isinstance(node.value, str):
        raise ValueError("must be text; put it in quotes")
    if fault := limits.text_fault(node.value):
        raise ValueError(fault)
    return node.value.strip()


def _label(node: Node) -> str:
    if not 0 < len(text := _text(node)) <= 200 or not text.isprintable():
        raise ValueError("must be one short line")
    return text


def _texts(node: Node) -> list[str]:
    """A YAML list, or one text with commas."""
    if isinstance(node.value, list):
        items = [_text(each) for each in node.value if not each.is_null]
    else:
        items = _text(node).split(",")
    return [item.strip() for item in items if item.strip()]


def _whole_texts(node: Node) -> list[str]:
    """A YAML list, or one text, of which a comma is a part."""
    items = node.value if isinstance(node.value, list) else [node]
    return [text for each in items if not each.is_null and (text := _text(each))]


def _branch_template(node: Node) -> str:
    template = _label(node).replace("{kind}", "cards")  # TeamCLI's files name a kind of task, and we have one kind.
    if fault := branches.template_fault(template):
        raise ValueError(fault)
    return template


def _name(node: Node) -> str:
    if not is_name(text := _text(node)):
        raise ValueError(f"cannot be {quoted(text)}: {NAME_RULE}, other than owner and all")
    return text


def _duration(node: Node) -> float:
    if not (length := _duration_or_zero(node)):
        raise ValueError("must be longer than 0s")
    return length


def _duration_or_zero(node: Node) -> float:
    return times.seconds(_text(node))


def _whole_number(node: Node) -> int:
    if not (found := re.fullmatch(r"\+?([0-9]{1,9})(\.0*)?", _text(node))):
        raise ValueError("must be a whole number")
    return int(found[1])


def one_of(choices: Sequence[str], node: Node) -> str:
    """How a `Literal` is read. Upper and lower case are the same."""
    if (word := _text(node).lower()) not in choices:
        raise ValueError(f"must be {' or '.join(choices)}, not {quoted(_text(node))}")
    return word


def _flag(node: Node) -> bool:
    return one_of(("true", "false", "yes", "no", "on", "off"), node) in ("true", "yes", "on")


def _path_in_checkout(node: Node) -> str:
    path = posixpath.normpath(_text(node).replace("\\", "/"))
    if path.startswith(("/", "~", "../")) or path in ("..", "."):
        raise ValueError("must stay inside the checkout")
    return path


def _field_names(node: Node) -> list[str]:
    known, names = {fold(field): field for field in card_fields.FIELDS}, _texts(node)
    for name in names:
        if fold(name) not in known:
            raise ValueError(f"names {quoted(name)}, which is no field; these are: {', '.join(card_fields.FIELDS)}")
    return [known[fold(name)] for name in names]


Text = Annotated[str, _text]
Label = Annotated[str, _label]
Texts = Annotated[list[str], _texts]
WholeTexts = Annotated[list[str], _whole_texts]
BranchTemplate = Annotated[str, _branch_template]
Name = Annotated[str, _name]
Duration = Annotated[float, _duration]
DurationOrZero = Annotated[float, _duration_or_zero]
WholeNumber = Annotated[int, _whole_number]
Flag = Annotated[bool, _flag]
PathInCheckout = Annotated[str, _path_in_checkout]
FieldNames = Annotated[list[str], _field_names]
