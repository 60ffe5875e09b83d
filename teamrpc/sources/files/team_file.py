"""Reading the team file: cattrs turns its YAML nodes into the classes of `team_schema`, and collects every mistake."""

from collections.abc import Callable, Iterator
from dataclasses import fields
from functools import cache, partial
from types import NoneType
from typing import Annotated, Literal, NamedTuple, get_args, get_origin

from cattrs import ClassValidationError, Converter
from cattrs.cols import list_structure_factory
from cattrs.gen import make_dict_structure_fn

from teamrpc.protocol.refusal import nearest
from teamrpc.protocol.text import quoted
from teamrpc.sources.files import team_settings, team_values, yaml_nodes
from teamrpc.sources.files.team_schema import Section, Team
from teamrpc.sources.files.yaml_nodes import Node, Problem, fold


class TeamFile:
    """`settings` is what the store keeps for `Settings`. It is empty if there are problems."""

    def __init__(self, data: bytes) -> None:
        self.problems: list[Problem] = []
        self.settings: dict[str, object] = {}
        self.root: Node | None = None
        try:
            self.root = yaml_nodes.load(data)
            whole = _Value("", self.root or yaml_nodes.line_node())
            team = _converter.structure(whole, Team) if self.root else Team()
            without_effect = list(dict.fromkeys(_keys_without_effect(whole, Team)))
            self.settings = team_settings.settings_of(team, without_effect).as_fact()
        except (Problem, ExceptionGroup) as error:
            self.problems = list(_problems_in(error))


def keys_at(path: tuple[str, ...]) -> list[str]:
    """The keys that have an effect under this path of folded keys."""
    return [key.spelling for key in _keys(_type_at(path)).values() if key.field]


def choices_at(path: tuple[str, ...]) -> tuple[str, ...]:
    """The words that the key at this path may have, if it takes only certain ones."""
    kind = _type_at(path)
    return get_args(kind) if get_origin(kind) is Literal else ()


class _Key(NamedTuple):
    spelling: str
    field: str | None = None
    """None for a key without effect."""
    type: object = None
    """The field's type, less any `| None` or `list[…]` around it."""


@cache
def _keys(kind: object) -> dict[str, _Key]:
    """A section's keys, by their folded names. Any other type has none."""
    if not (isinstance(kind, type) and issubclass(kind, Section)):
        return {}
    keys = [_Key(field.name.replace("_", "-"), field.name, _unwrapped(field.type)) for field in fields(kind)]
    return {fold(key.spelling): key for key in [*keys, *map(_Key, kind.WITHOUT_EFFECT.split())]}


def _is_leaf(kind: object) -> bool:
    return get_origin(kind) in (Annotated, Literal)


def _is_list(kind: object) -> bool:
    return get_origin(kind) is list


def _unwrapped(kind: object) -> object:
    return _unwrapped(get_args(kind)[0]) if _is_list(kind) or NoneType in get_args(kind) else kind


def _type_at(path: tuple[str, ...]) -> object:
    kind: object = Team
    for step in path:
        kind = key.type if (key := _keys(kind).get(step)) else None
    return kind


class _Value(NamedTuple):
    """What cattrs is given to structure: a node, and its dotted name for messages."""

    name: str
    node: Node

    def name_of(self, key: str) -> str:
        return f"{self.name}.{key}" if self.name else key


_Hook = Callable[[_Value, object], object]


def _keys_without_effect(value: _Value, kind: object) -> Iterator[str]:
    """Their dotted names, in the file's order. The value has been structured, so every key is known."""
    if isinstance(value.node.value, list) and _keys(kind):
        for item in value.node.value:
            yield from _keys_without_effect(_Value(value.name, item), kind)
    elif isinstance(value.node.value, dict):
        for folded, (_, node) in value.node.value.items():
            key = _keys(kind)[folded]
            if key.field:
                yield from _keys_without_effect(_Value(value.name_of(key.spelling), node), key.type)
            else:
                yield value.name_of(key.spelling)


def _problems_in(error: Exception) -> Iterator[Problem]:
    if isinstance(error, Problem):
        yield error
    elif isinstance(error, ExceptionGroup):
        for each in error.exceptions:
            yield from _problems_in(each)
    else:
        raise error


def _leaf_hook(kind: object) -> _Hook:
    """For a `Literal`, or one of the types in `team_values`."""
    read = partial(team_values.one_of, get_args(kind)) if get_origin(kind) is Literal else get_args(kind)[1]

    def structure(value: _Value, _: object) -> object:
        try:
            return read(value.node)
        except ValueError as error:
            raise Problem(f"{value.name} {error}", value.node) from None

    return structure


def _list_hook(kind: type) -> _Hook:
    structure_items = list_structure_factory(kind, _converter)

    def structure(value: _Value, _: object) -> object:
        if not isinstance(value.node.value, list):
            raise Problem(f"{value.name} must be a list, each item starting with `- name:`", value.node)
        return structure_items([_Value(value.name, item) for item in value.node.value if not item.is_null], kind)

    return structure


def _section_hook(kind: type) -> _Hook:
    keys = _keys(kind)
    structure_fields: Callable[[dict[str, _Value], type], Section] = make_dict_structure_fn(kind, _converter)

    def structure(value: _Value, _: object) -> Section:
        entries = value.node.value
        if not isinstance(entries, dict):
            raise Problem(f"{value.name or 'the team file'} must be a mapping of `key: value` lines", value.node)
        given: dict[str, _Value] = {}
        errors: dict[str, Exception] = {}
        for folded, (key_node, node) in entries.items():
            if not (key := keys.get(folded)):
                typed = str(key_node.value)
                [near] = nearest(typed, [each.spelling for each in keys.values()], cutoff=0)
                message = f"unknown key {quoted(value.name_of(typed))}; the nearest known key is {near}"
                errors[folded] = Problem(message, key_node, near)
            elif key.field and not node.is_null:
                given[key.field] = _Value(value.name_of(key.spelling), node)
        try:
            section = structure_fields(given, kind)
        except ClassValidationError as group:
            errors |= {fold(note.name): error for error, note in group.group_exceptions()[0]}
        if errors:  # cattrs lists them in the class's order, and a user reads in the file's.
            raise ExceptionGroup(value.name, [errors[folded] for folded in entries if folded in errors])
        section.node = value.node
        section.key_nodes = {folded: key_node for folded, (key_node, _) in entries.items()}
        return section

    return structure


_converter = Converter()
_converter.register_structure_hook_factory(_is_leaf, _leaf_hook)
_converter.register_structure_hook_factory(_is_list, _list_hook)
_converter.register_structure_hook_factory(lambda kind: bool(_keys(kind)), _section_hook)
